"""The tables that end a report of several tasks."""

from markdown_it import MarkdownIt

from schemalint import api
from schemalint.reports.full import render_report
from schemalint.reports.markdown import report_markdown
from schemalint.reports.page import Page
from schemalint.reports.scoreboard import Verdict, task_rows
from tests.databases import Database

TASKS = '[tasks.leaky]\ntarget = "t.y"\n[tasks."a|<b>"]\ntarget = "u.y"\n'


def database(folder):
    tables = {
        "t": [{"x": i % 7, "echo": "ny"[i % 2], "y": i % 2} for i in range(300)],
        "u": [{"x": i % 7, "y": i % 2} for i in range(300)],
    }
    return Database.write(folder, tables, TASKS)


def table_under(title, text):
    lines = text.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()
    return [line.split() for line in lines]


def test_an_audit_ends_with_each_tasks_findings_and_scores(tmp_path):
    report = database(tmp_path).audit()
    leaky, clean = task_rows(report)
    assert (leaky.verdict, clean.verdict) == (Verdict.LEAKS, Verdict.NONE_FOUND)

    text = render_report(report, Page())
    assert table_under("Findings by task", text)[1:] == [
        ["leaky", "leaks", "1", "0", "0", "t.echo"],
        ["a|<b>", "none", "found", "0", "0", "0"],
    ]
    scores = leaky.model.scores
    assert table_under("Scores by task", text)[1:3] == [
        [
            "leaky",
            "macro-F1",
            *(f"{scores[arm]:.3f}" for arm in ("clean", "matched", "support_only")),
            f"{scores['matched'] - scores['clean']:+.3f}",
        ],
        ["a|<b>", "macro-F1", f"{clean.model.scores['clean']:.3f}"],
    ]


def test_check_has_no_scores_and_a_name_stays_text_in_its_markdown_cell(tmp_path):
    markdown = report_markdown(api.check(config=database(tmp_path).config))
    html = MarkdownIt().enable("table").render(markdown)
    assert html.count("<table>") == 1
    assert "<td><code>a|&lt;b&gt;</code></td>\n<td>none found</td>" in html


def test_one_task_needs_no_table(tmp_path):
    report = api.check(config=database(tmp_path).config, tasks=["leaky"])
    assert "by task" not in render_report(report, Page()) + report_markdown(report)
