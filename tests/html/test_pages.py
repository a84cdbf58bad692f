"""The HTML reports, as Chromium shows and prints them."""

import shlex
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import pypdfium2
import pytest
from click.testing import CliRunner

from schemalint import api
from schemalint.cli import main
from schemalint.model.finding import Evidence
from schemalint.model.measurement import Change
from schemalint.model.study import Reversal
from schemalint.reports.html import report_fragment, report_html, study_html
from schemalint.reports.html.templating import score, signed
from tests.html.schemas import AWKWARD, awkward_ddl, wide_ddl

FAULTS = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const edges = element => element.getBoundingClientRect();
  const ids = all('[id]').map(element => element.id), boxes = all('.box rect').map(edges);
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const spills = (text, frame) =>
    edges(text).right > edges(frame).right + 1 || edges(text).left < edges(frame).left - 1;
  return [
    ...ids.filter((id, place) => ids.indexOf(id) != place).map(id => `twice: ${id}`),
    ...all('a').map(link => link.getAttribute('href')).filter(to => !ids.includes(to.slice(1))),
    ...all('.box text').filter(text => spills(text, text.closest('.box').querySelector('rect')))
      .map(text => `spills: ${text.textContent}`),
    ...all('.chart text').filter(text => spills(text, text.closest('svg')))
      .map(text => `cut: ${text.textContent}`),
    ...boxes.filter(a => boxes.some(b => a != b && meet(a, b))).map(() => 'boxes overlap'),
    ...all('script, img').map(element => element.tagName),
    ...(document.documentElement.scrollWidth > innerWidth ? ['the page scrolls sideways'] : []),
  ];
}"""


def texts(page, selector):
    return page.locator(selector).all_text_contents()


@pytest.fixture(scope="module")
def study(shop):
    return api.stress(
        config=shop,
        tasks=["order-returned"],
        conditions=["0-hop", "1-hop", "none"],
        known_leaks=["orders.returned_at", "refunds.order_id"],
        resume=False,
    )


@pytest.mark.parametrize("width", [1100, 390])
def test_an_audit_shows_its_figures(audit, visit, width):
    page = visit(report_html(audit), width)
    first, model = audit.tasks[0], audit.tasks[0].model
    leaks = [leak for leak in audit.leaks if leak.task == first.task.name]

    assert page.evaluate(FAULTS) == []
    assert texts(page, "#summary tbody th") == ["order-returned", "invoice-late"]
    assert texts(page, "#task-1 .finding > p") == [leak.message for leak in leaks]
    assert {score(model.scores[arm]) for arm in ("clean", "matched", "support_only")} | {
        score(step.score) for step in model.removal
    } <= set(texts(page, "#task-1 .chart text"))
    assert texts(page, "#task-1 .keys .target") == ["◎ target: returned"]
    assert {text.split()[0] for text in texts(page, "#task-1 .edge.leak title")} == {
        "refunds(order_id)",
        "orders(customer_id)",
        "invoices(customer_id)",
    }
    assert texts(page, "#task-1 .box.clean .name") == ["products"]
    assert "changed-cell" in page.inner_text("#not-checked")
    assert "orders.created_at" in page.inner_text("#inferred")
    assert audit.fingerprint.data in page.inner_text("#reproduce")


def test_an_effect_is_drawn_where_its_figure_says(audit, visit):
    page, effect = visit(report_html(audit)), audit.leaks[0].effect
    scale = float(texts(page, "#task-1-1 .ticks span")[-1])
    for name, change in (("inflation", effect.inflation), ("production", effect.production)):
        axis, bar = (page.locator(f"#task-1-1 .{name} {x}").bounding_box() for x in ("", "i"))
        ends = [(x - axis["x"]) / axis["width"] for x in (bar["x"], bar["x"] + bar["width"])]
        drawn = [(2 * end - 1) * scale for end in ends]
        assert drawn == pytest.approx([change.low, change.high], abs=0.003)


def test_the_printed_report_keeps_its_text_on_the_paper(audit, visit):
    sheets = pypdfium2.PdfDocument(visit(report_html(audit)).pdf(format="A4"))
    printed = "".join("".join(s.get_textpage().get_text_bounded().split()) for s in sheets)
    assert all("".join(finding.message.split()) in printed for finding in audit.findings)
    assert "findingsremoved" in printed  # a chart's label is text too
    assert audit.fingerprint.data in printed


def test_the_command_in_a_report_gives_the_same_report(audit, visit):
    page = report_html(audit)
    _, *arguments = shlex.split(visit(page).inner_text(".command"))
    result = CliRunner().invoke(main, [*arguments, "--format", "html"])
    assert (result.exit_code, result.stdout) == (1, page)


def test_200_tables_fold_into_a_page(check, visit):
    report = check(wide_ddl())
    page = visit(report_html(report))
    assert len(report.leaks) > 30
    assert page.evaluate(FAULTS) == []
    assert page.locator(".keys").bounding_box()["height"] < 1500
    drawn = set(texts(page, ".box:not(.folded) .name"))
    folded = sum(int(text.split()[0]) for text in texts(page, ".box.folded .name"))
    assert len(drawn) + folded == 200
    assert report.leaks[0].route.table in drawn
    assert page.locator(".finding").count() == len(report.leaks)
    assert page.locator(".finding:visible").count() == 20


@pytest.mark.parametrize("render", [report_html, report_fragment])
def test_names_stay_text(check, visit, render):
    page = visit(
        '<meta charset="utf-8">' * (render is report_fragment) + render(check(awkward_ddl()))
    )
    assert page.evaluate(FAULTS) == []
    assert {f"{name}.returned_at" for name in AWKWARD} <= set(texts(page, "td code"))


def test_a_fragment_leaves_the_rest_of_the_notebook_alone(audit, visit):
    page = visit(report_fragment(audit))
    selectors = page.evaluate("[...document.styleSheets[0].cssRules].map(r => r.selectorText)")
    assert {selector.split()[0] for selector in selectors} == {".schemalint"}


def test_a_study_shows_effects_reversals_and_detectors(study, visit):
    [task], rival = study.tasks, "$x$+<b>注文"
    reversal = Reversal(Change(0.1, 0.05, 0.2), Change(-0.1, -0.2, -0.05))
    conditions = {}
    for name, result in task.conditions.items():
        other = replace(result.baseline, is_compared=True, reversal=None)
        other = replace(other, reversal=reversal) if name == "0-hop" else other
        conditions[name] = replace(result, models={**result.models, rival: other})
    task = replace(task, conditions=conditions)
    twin = replace(task, task=replace(task.task, name=AWKWARD[2]))
    page = visit(study_html(replace(study, tasks=(task, twin), models=(*study.models, rival))))

    def cells(title):
        return set(texts(page, f"figure:has(h4:text-is('{title}')) text"))

    result = conditions["0-hop"]
    assert page.evaluate(FAULTS) == []
    assert signed(result.baseline.effect.production.value) in cells("Change in production")
    assert signed(result.baseline.effect.inflation.value) in cells("Inflation")
    assert cells("Reversals") == {"0-hop", "1-hop", "$x$", "+ <b>注文", "reversed", "same order"}
    assert AWKWARD[2] in cells("Change in macro-F1")
    assert f"{result.quality['random'].auprc:.2f}" in cells("Average precision")
    assert "changed places in 2 of 4 comparisons" in page.inner_text(".verdict")
    assert "known_leaks=['orders.returned_at'" in page.inner_text(".command")


def test_sql_is_shown_only_on_request(audit):
    first = audit.findings[0]
    evidence = Evidence("check", first.evidence[0].basis, "So.", sql="SELECT 1\nWHERE a < 'cell'")
    report = replace(audit, findings=(replace(first, evidence=(evidence,)),))
    assert "WHERE a" not in report_html(report)
    assert "SELECT 1\nWHERE a &lt; &#39;cell&#39;;" in report_html(report, show_sql=True)


def test_what_was_suppressed_is_always_listed(check, visit):
    report = check(
        "CREATE TABLE orders (id int PRIMARY KEY, created_at timestamp, returned boolean,\n"
        "returned_at timestamp -- schemalint: ignore[post-timestamp, target-designated] A plan\n);"
    )
    page = visit(report_html(report))
    assert "No new leak found" in page.inner_text(".verdict.clean")
    assert {"orders.returned_at", "A plan"} <= set(texts(page, "#suppressed td"))


def test_a_schema_with_no_task_is_no_all_clear(check):
    page = report_html(check(wide_ddl(4), target=None))
    assert "No task was checked." in page
    assert 'class="verdict note"' in page


@pytest.mark.parametrize("command", ["audit", "stress"])
def test_a_missing_chart_library_is_reported_before_any_work(command, check, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = CliRunner().invoke(main, [command, "absent.csv", "--format", "html"])
    assert result.exit_code == 2
    assert "needs the package matplotlib" in result.stderr
    assert "orders.returned_at" in report_html(check(wide_ddl(4)))


def test_a_url_in_the_title_and_the_command_has_no_password(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as connection:
        connection.executescript(wide_ddl(4))
    url = f"sqlite:///{path}?password=hunter2"
    page = report_html(api.check(url, target="orders.returned", isolated=True))
    assert "<h1>shop.db</h1>" in page
    assert "?password=***" in page
    assert "hunter2" not in page
