"""The report for people: a verdict on each task first, then each leak, then how it was measured."""

import shlex
from collections.abc import Iterator, Sequence

from schemalint.model.finding import Action, Finding
from schemalint.model.report import Report, TaskReport
from schemalint.model.route import Sight
from schemalint.model.schema import Location, Schema
from schemalint.model.task import TableLabel, Task
from schemalint.reports import measurements
from schemalint.reports.evidence import write_evidence
from schemalint.reports.page import INDENT, LABEL_WIDTH, Page, Span
from schemalint.reports.schema import inferred, schema_size, write_inferences, write_skipped
from schemalint.reports.scoreboard import scoreboards
from schemalint.reports.summary import (
    SEVERITY_STYLES,
    caveats,
    dialect_note,
    has_objects,
    headline,
    patch_advice,
    shown_hidden,
    subject,
)
from schemalint.reports.survey import write_survey
from schemalint.reports.text import counted, listed, printable

SUMMARY_LEAKS = 14
SUMMARY_COLUMNS = 2
EXCERPT_WIDTH = 80  # on each side of the column; a dump may be one long line

SIGHTS = {
    Sight.PREDICTED: "the predicted row",
    Sight.UNFILTERED: "every linked row, whenever written",
    Sight.EARLIER: "rows dated up to the prediction time",
    Sight.TIES_ONLY: "rows dated at the prediction time",
}


def render_report(report: Report, page: Page, *, show_sql: bool = False) -> str:
    findings: dict[str | None, list[Finding]] = {each.task.name: [] for each in report.tasks}
    for finding in report.findings:
        findings.setdefault(finding.task, []).append(finding)

    page.line(*_verdict(report))
    page.line(
        (f"{listed(report.sources)}: {schema_size(report.schema)}. {dialect_note(report)}", "dim")
    )
    for result in report.tasks:
        _write_summary(page, report.schema, result, findings[result.task.name])
    if report.survey:
        write_survey(page, report.survey, _command(report))
    else:
        for name, found in findings.items():
            _write_findings(page, name or "the schema", found, show_sql)
    for result in report.tasks:
        _write_measurements(page, result)

    reached = {table for result in report.tasks for table in result.tables}
    write_inferences(page, report.schema, reached or report.schema.tables)
    write_skipped(page, "Not checked", report.skipped)
    _write_triage(page, report)
    _write_scoreboards(page, report)
    page.line()
    page.line(*_verdict(report))
    for hint in _hints(report, show_sql):
        page.line((hint, "dim"))
    if report.patch:
        page.line(patch_advice(report.patch))
        page.line()
        for line in report.patch.lines:
            page.verbatim(line)
    return page.text()


def _hints(report: Report, show_sql: bool) -> Iterator[str]:
    in_python = has_objects(report.sources)
    if report.leaks:
        yield f"To read about a rule: schemalint explain {report.leaks[0].rule}"
        yield "If a column is known at prediction time, list it under known in the config."
    if any(leak.remedy.action != Action.FIX_LABEL for leak in report.leaks):
        call = "schemalint.fix(..., output=DIR)" if in_python else "schemalint fix ... --output DIR"
        yield f"To write a repair, with the same sources and tasks: {call}"
    if not show_sql and any(item.sql for f in report.findings for item in f.evidence):
        how = "Evidence.sql holds" if in_python else "Add --show-sql for"
        yield f"{how} the queries that reproduce the counts."


def _command(report: Report) -> str | None:
    if has_objects(report.sources):
        return None
    schema = report.schema
    is_given = schema.dialect and not schema.dialect_inferred and "://" not in report.sources[0]
    dialect = ["--dialect", str(schema.dialect)] if is_given else []
    return shlex.join(["schemalint", "check", *report.sources, *dialect])


def _verdict(report: Report) -> list[Span]:
    style = "bold green" if report.tasks else "bold yellow"
    if report.leaks:
        style = SEVERITY_STYLES[max(leak.severity for leak in report.leaks)]
    return [(headline(report), style), caveats(report)]


def _write_scoreboards(page: Page, report: Report) -> None:
    for board in scoreboards(report):
        page.heading(board.title)
        page.table(board.headers, board.rows)
        if board.legend:
            page.line((board.legend, "dim"), indent=INDENT)


def _write_triage(page: Page, report: Report) -> None:
    if shown_hidden(report):
        page.heading("Hidden")
    for finding, by, reason in shown_hidden(report):
        _write_note(page, finding)
        page.line((f"{by}: {reason}", "dim"), indent=2 * INDENT)
    if report.stale:
        page.heading("Stale")
    for stale in report.stale:
        page.line(f"{stale.location or stale.by}: {stale.message}", indent=INDENT)


def _write_summary(
    page: Page, schema: Schema, result: TaskReport, findings: Sequence[Finding]
) -> None:
    task = result.task
    leaks = [finding for finding in findings if finding.is_leak]
    page.line()
    page.line((task.name, "bold"), f": {counted(len(leaks), 'leak') if leaks else 'no leak found'}")
    kind = result.type or task.type
    page.field(
        "Predicts",
        task.label_text,
        f", {kind}{inferred(task.type is None)}" if kind else "",
        f", {prediction_time(schema, task)}",
        f", where {task.row_filter}" if task.row_filter else "",
    )
    reach = f"{counted(len(result.tables), 'table')}, within {counted(task.hops, 'hop')}"
    page.field("Checked", f"{counted(result.columns_checked, 'column')} in {reach}")
    if result.model:
        page.field("Score", measurements.impact_text(result.model))
    if leaks:
        page.line()
        _write_leak_table(page, leaks)


def prediction_time(schema: Schema, task: Task) -> str:
    entity = schema.tables[task.entity]
    if isinstance(task.label, TableLabel):
        if task.label.time_column:
            return "at each label's own time"
    elif task.prediction_time:
        return f"at {task.prediction_time}"
    elif entity.time_column:
        return f"at {entity.name}.{entity.time_column}{inferred(entity.time_inferred)}"
    return "with no prediction time"


def _write_leak_table(page: Page, leaks: Sequence[Finding]) -> None:
    measured = any(leak.effect for leak in leaks)
    rows = [
        [
            str(number),
            (str(leak.severity), SEVERITY_STYLES[leak.severity]),
            subject(leak, SUMMARY_COLUMNS),
            str(leak.route.hops),
            leak.rule,
            *([_inflation(leak)] if measured else []),
            leak.remedy.action,
        ]
        for number, leak in enumerate(leaks[:SUMMARY_LEAKS], 1)
    ]
    headers = [">#", "Severity", "Where", ">Hops", "Rule", *([">Inflates"] * measured), "Fix"]
    page.table(headers, rows)
    if len(leaks) > SUMMARY_LEAKS:
        page.line((f"and {len(leaks) - SUMMARY_LEAKS} more below", "dim"), indent=INDENT)
    if any(leak.effect and not leak.effect.inflation.is_clear for leak in leaks[:SUMMARY_LEAKS]):
        page.line(("~ within sampling noise", "dim"), indent=INDENT)


def _inflation(leak: Finding) -> Span:
    return measurements.change_span(leak.effect.inflation if leak.effect else None)


def _write_findings(page: Page, name: str, findings: Sequence[Finding], show_sql: bool) -> None:
    leaks = [finding for finding in findings if finding.is_leak]
    cleared = [finding for finding in findings if finding.is_cleared]
    notes = [finding for finding in findings if not (finding.is_leak or finding.is_cleared)]
    if leaks:
        page.heading(f"Leaks in {name}")
    if any(leak.effect for leak in leaks):
        legend = (
            "An effect is the change in score from the clean model, with its 95% interval. On a "
            "benchmark the column is always there; in production it is missing when predicting."
        )
        page.line((legend, "dim"))
    for number, leak in enumerate(leaks, 1):
        _write_leak(page, number, leak, show_sql)
    for title, group in ((f"Cleared by the rows in {name}", cleared), (f"Notes on {name}", notes)):
        if group:
            page.heading(title)
        for note in group:
            _write_note(page, note)
            if not note.is_guess:
                write_evidence(page, note.evidence, show_sql=show_sql)


def _write_note(page: Page, note: Finding) -> None:
    place = f" {note.location}" if note.location else ""
    page.line(note.message, (f" [{note.rule}]{place}", "dim"), indent=INDENT)


def excerpt(location: Location) -> tuple[str, str]:
    """The line before the place, and from it on."""
    before = location.excerpt[: location.column - 1].expandtabs(1).lstrip()[-EXCERPT_WIDTH:]
    return before, location.excerpt[location.column - 1 :].expandtabs(1)[:EXCERPT_WIDTH]


def _write_excerpt(page: Page, location: Location) -> None:
    page.field("Defined", str(location))
    before, rest = excerpt(location)
    if rest.strip():
        margin = f"{location.line:>{INDENT + LABEL_WIDTH - 3}} | "
        marks = " " * len(printable(before)) + "^" * len(rest.split()[0])
        page.verbatim((margin, "dim"), before + rest)
        page.verbatim(("| ".rjust(len(margin)), "dim"), (marks, "bold"))


def _write_leak(page: Page, number: int, leak: Finding, show_sql: bool) -> None:
    page.line()
    page.line(
        (f"{number}. {leak.severity} ", SEVERITY_STYLES[leak.severity]),
        (subject(leak), "bold"),
        (f" [{leak.rule}]", "dim"),
    )
    page.line(leak.message, indent=INDENT)
    page.field("Path", str(leak.route), (f": {SIGHTS[leak.route.sight]}", "dim"))
    if leak.location:
        _write_excerpt(page, leak.location)
    write_evidence(page, leak.evidence, show_sql=show_sql)
    if leak.effect:
        measurements.write_effect(page, "Effect", leak.effect)
    page.field("Fix", (leak.remedy.text, "green"))


def _write_measurements(page: Page, result: TaskReport) -> None:
    if result.labels or result.model:
        page.heading(f"Measurements for {result.task.name}")
    if result.labels:
        measurements.write_labels(page, result.labels)
    if result.model:
        measurements.write_model(page, result.model)
