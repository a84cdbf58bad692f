import json
from dataclasses import replace

import pytest

from schemalint import verdict
from schemalint.model.finding import Action, Basis, Clearance, Evidence, Finding, Remedy, Severity
from schemalint.model.measurement import Change, Effect, LabelCounts, ModelResult, RemovalStep
from schemalint.model.report import Report, TaskReport
from schemalint.model.route import Route, Sight, Step
from schemalint.model.schema import Column, ColumnRef, ForeignKey, Schema, Skipped, Table
from schemalint.model.task import ColumnLabel, Task, TaskType
from schemalint.reports.full import render_report
from schemalint.reports.json import report_json
from schemalint.reports.page import Page
from schemalint.reports.schema import render_schema


def make_report(column="returns", message="It counts later rows."):
    key = ForeignKey("orders", ("customer_id",), "customers", ("id",), inferred=True)
    orders = Table("orders", {name: Column(name) for name in ("at", "customer_id", "returned")})
    orders = replace(orders, foreign_keys=[key], time_column="at", time_inferred=True)
    customers = Table("customers", {name: Column(name) for name in ("id", column)})
    leak = (ColumnRef("customers", column),)
    effect = Effect(Change(0.2, 0.1, 0.3), Change(-0.1, -0.2, float("nan")), 0.25)
    finding = Finding(
        task="returns",
        rule="whole-history-aggregate",
        severity=Severity.ERROR,
        columns=leak,
        route=Route("orders", (Step(key, False),), Sight.UNFILTERED),
        message=message,
        remedy=Remedy(Action.RECOMPUTE, "Recompute it."),
        evidence=(Evidence("recomputed", Basis.ROWS, "It is a count.", {"test": (9, 10)}, "id 7"),),
        effect=effect,
    )
    model = ModelResult(
        encoder="columns",
        head="ridge",
        metric="macro_f1",
        support_rows=80,
        query_rows=20,
        scores={"clean": 0.6, "support_only": 0.5, "matched": 0.8, "after_removal": 0.6},
        auroc={},
        effect=effect,
        rankings={"ridge-ig": leak, "mi": leak, "loco": leak},
        removal=(RemovalStep(leak, 0.6, 0.2, 0.2),),
        ranking_after_removal=(),
    )
    labels = LabelCounts("by time", {"train": 60, "validation": 20, "test": 20}, 3, 4, 0, 0)
    task = Task("returns", "orders", ColumnLabel("returned"))
    result = TaskReport(task, ("orders", "customers"), 4, TaskType.BINARY, labels, model, leak)
    schema = Schema({"orders": orders, "customers": customers})
    skipped = (Skipped("the view v", "it could not be parsed"),)
    return Report("audit", ("shop",), schema, (result,), (finding,), skipped, seed=0)


def test_the_first_screen_says_whether_where_how_much_and_what_to_do():
    screen = "\n".join(render_report(make_report(), Page(width=100)).splitlines()[:12])
    for answer in ("Found 1 leak", "customers.returns", "+0.200", "0.800 with", "recompute"):
        assert answer in screen


@pytest.mark.parametrize(
    "fact",
    [
        "orders -(customer_id)-> customers",
        "test 9 of 10",
        "for example id 7",
        "+0.200 [+0.100, +0.300]",
        "Recompute it.",
        "binary (inferred)",
        "orders.at (inferred)",
        "orders(customer_id) -> customers",
        "3 rows with no label, 4 rows whose label is not yet known",
        "the view v: it could not be parsed",
    ],
)
def test_the_full_report_holds(fact):
    assert fact in render_report(make_report(), Page())


def test_no_task_is_no_all_clear():
    text = render_report(replace(make_report(), tasks=(), findings=()), Page())
    assert text.startswith("No task was checked.")
    assert "no leak" not in text.lower()


def test_names_are_neither_markup_nor_terminal_codes():
    report = make_report(column="[/red]:smile:\x1b[2J\n")
    for text in (render_report(report, Page()), render_schema(report.schema, Page())):
        assert r"[/red]:smile:\x1b[2J\n" in text
        assert "\x1b" not in text


def test_only_a_terminal_wraps():
    column, message = "c" * 300, "word " * 100 + "end"
    report = make_report(column, message)
    piped = render_report(report, Page())
    assert message in piped
    assert f"customers.{column} " in piped
    wrapped = render_report(report, Page(width=60))
    assert max(map(len, wrapped.splitlines())) <= 60
    assert "…" not in wrapped


def test_json_keeps_the_contract_and_holds_no_nan():
    result = json.loads(report_json(make_report()), parse_constant=pytest.fail)
    (finding,) = result["findings"]
    assert result["version"] == 1
    assert (finding["severity"], finding["remedy"]) == ("error", "Recompute it.")
    assert (finding["hops"], finding["path"]) == (1, ["orders", "customers"])
    assert finding["effect"]["production"]["high"] is None
    assert result["skipped"] == [{"what": "the view v", "why": "it could not be parsed"}]
    task = result["tasks"]["returns"]
    assert task["ranking"] == task["removed"] == task["rankings"]["loco"] == finding["columns"]
    assert (task["metric"], task["scores"]["matched"]) == ("macro_f1", 0.8)


def test_a_cleared_suspicion_has_its_own_section():
    report = make_report()
    guess = replace(report.findings[0], evidence=(Evidence("a", Basis.NAME, "Named so."),))
    answer = Evidence("b", Basis.ROWS, "It never changes.")
    merged = verdict.merge([guess], [Clearance(column, answer) for column in guess.columns])
    text = render_report(replace(report, findings=tuple(merged)), Page())
    assert "It never changes." in text.partition("Cleared by the rows in")[2]
