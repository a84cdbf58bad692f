"""What `fix` prints: the changes, the audits before and after, and what is left to do."""

from dataclasses import asdict

from schemalint.model.repair import Change, Repair, Treatment
from schemalint.model.report import Report
from schemalint.reports.json import column_names, dump, report_fields
from schemalint.reports.measurements import metric_name
from schemalint.reports.page import INDENT, Page, Span
from schemalint.reports.schema import write_skipped
from schemalint.reports.scoreboard import TaskRow, task_rows
from schemalint.reports.summary import SEVERITY_STYLES, subject
from schemalint.reports.text import counted, listed

_MOST_NAMES = 8


def repair_headline(repair: Repair) -> str:
    found, left = len(repair.before.leaks), len(repair.after.leaks)
    before = f"{counted(found, 'leak')} before" if found else "No leak found before"
    return f"Wrote {repair.output}. {before}, and {f'{left:,}' if left else 'none found'} after."


def render_repair(repair: Repair, page: Page) -> str:
    headline = (repair_headline(repair), "bold red" if repair.fails else "bold green")
    page.line(headline)
    for result in repair.before.tasks:
        if changes := [change for change in repair.changes if change.task == result.task.name]:
            page.heading(f"Changes for {result.task.name}")
            for change in sorted(changes, key=lambda c: list(Treatment).index(c.treatment)):
                _write_change(page, change)
    _write_comparison(page, repair.before, repair.after)
    if repair.after.failures:
        page.heading("Left for you")
        for finding in repair.after.failures:
            severity = (str(finding.severity), SEVERITY_STYLES[finding.severity])
            page.line(severity, f" {finding.task}: {subject(finding, _MOST_NAMES)}", indent=INDENT)
            page.line(f"{finding.message} {finding.remedy.text}", indent=2 * INDENT)
    write_skipped(page, "Not checked", repair.before.skipped)
    page.heading("Written")
    page.line(listed(repair.files, 3 * _MOST_NAMES), indent=INDENT)
    for note in repair.notes:
        page.line(note, indent=INDENT)
    page.line()
    page.line(headline, " Only what was found is repaired. To look again:")
    page.verbatim(" " * INDENT + repair.command)
    return page.text()


def repair_json(repair: Repair) -> str:
    return dump(
        command="fix",
        output=str(repair.output),
        files=repair.files,
        changes=[asdict(c) | {"columns": column_names(c.columns)} for c in repair.changes],
        notes=repair.notes,
        before=report_fields(repair.before),
        after=report_fields(repair.after),
    )


def _write_change(page: Page, change: Change) -> None:
    names = listed((ref.column for ref in change.columns), _MOST_NAMES)
    several = len(change.columns) > 1
    what = (
        f"{change.table}{': ' if several else '.'}{names}" if names else f"the table {change.table}"
    )
    page.field(change.treatment, (what, "bold"))
    assumed = f"; assumed {change.assumption}" if change.assumption else ""
    page.field("", (change.detail + assumed, "dim"))


def _write_comparison(page: Page, before: Report, after: Report) -> None:
    pairs = list(zip(task_rows(before), task_rows(after), strict=True))
    page.heading("Before and after")
    headers, scored = ["Task", ">Leaks", ">After"], any(old.model for old, _ in pairs)
    if scored:
        headers += ["Metric", ">With leaks", ">All dropped", ">Repaired"]
    page.table(headers, [_comparison(old, new)[: len(headers)] for old, new in pairs])


def _comparison(old: TaskRow, new: TaskRow) -> list[Span]:
    cells: list[Span] = [old.task, *(f"{row.errors + row.warnings:,}" for row in (old, new))]
    if old.model is None or new.model is None:
        return [*cells, "", "", "", ""]
    scores = (old.model.scores["matched"], old.model.scores["clean"], new.model.scores["matched"])
    return [*cells, metric_name(old.model), *(f"{score:z.3f}" for score in scores)]
