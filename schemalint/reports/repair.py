"""What `fix` prints: the changes, the audits before and after, and what is left to do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import NamedTuple

from schemalint.model.repair import Change, Repair, Treatment
from schemalint.reports.json import column_names, dump, report_fields
from schemalint.reports.measurements import metric_name
from schemalint.reports.page import INDENT, Page
from schemalint.reports.schema import write_skipped
from schemalint.reports.scoreboard import TaskRow, task_rows
from schemalint.reports.summary import SEVERITY_STYLES, subject
from schemalint.reports.text import counted, listed

_MOST_NAMES = 8


class Table(NamedTuple):
    headers: list[str]  # one that starts with > is aligned right
    rows: list[list[str]]


def repair_headline(repair: Repair) -> str:
    found, left = len(repair.before.leaks), len(repair.after.leaks)
    before = f"{counted(found, 'leak')} before" if found else "No leak found before"
    after = f"{left:,}" if left else "none found"
    return f"Wrote the repair to {repair.output}. {before}, and {after} after."


def render_repair(repair: Repair, page: Page) -> str:
    headline = (repair_headline(repair), "bold red" if repair.fails else "bold green")
    page.line(headline)
    for task, changes in changes_by_task(repair).items():
        page.heading(f"Changes for {task}")
        for change in changes:
            page.field(change.treatment, (changed(change), "bold"))
            page.field("", (change.detail, "dim"))
            if change.assumption:
                page.field("", (f"Assumed: {change.assumption}", "dim"))
    page.heading("Before and after")
    headers, rows = comparison(repair)
    page.table(headers, rows)
    if repair.after.leaks:
        page.heading("Left for you")
        for finding in repair.after.leaks:
            severity = (str(finding.severity), SEVERITY_STYLES[finding.severity])
            page.line(severity, f" {finding.task}: {subject(finding, _MOST_NAMES)}", indent=INDENT)
            page.line(f"{finding.message} {finding.remedy.text}", indent=2 * INDENT)
    write_skipped(page, "Not checked", repair.before.skipped)
    page.heading("Written")
    page.line(listed(_by_folder(repair.files), 3 * _MOST_NAMES), indent=INDENT)
    if repair.notes:
        page.heading("To know")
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


def changes_by_task(repair: Repair) -> dict[str, list[Change]]:
    """Those that keep the most signal come first."""
    found: dict[str, list[Change]] = {result.task.name: [] for result in repair.before.tasks}
    for change in sorted(repair.changes, key=lambda c: list(Treatment).index(c.treatment)):
        found[change.task].append(change)
    return {task: changes for task, changes in found.items() if changes}


def changed(change: Change) -> str:
    names = listed((ref.column for ref in change.columns), _MOST_NAMES)
    if not names:
        return f"the table {change.table}"
    return f"{change.table}{': ' if len(change.columns) > 1 else '.'}{names}"


def comparison(repair: Repair) -> Table:
    pairs = list(zip(task_rows(repair.before), task_rows(repair.after), strict=True))
    headers = ["Task", ">Leaks", ">After"]
    if any(old.model for old, _ in pairs):
        headers += ["Metric", ">With leaks", ">All dropped", ">Repaired"]
    return Table(headers, [_compared(old, new)[: len(headers)] for old, new in pairs])


def _compared(old: TaskRow, new: TaskRow) -> list[str]:
    cells = [old.task, *(f"{row.errors + row.warnings:,}" for row in (old, new))]
    if old.model is None or new.model is None:
        return [*cells, "", "", "", ""]
    scores = (old.model.scores["matched"], old.model.scores["clean"], new.model.scores["matched"])
    return [*cells, metric_name(old.model), *(f"{score:z.3f}" for score in scores)]


def _by_folder(files: tuple[str, ...]) -> Iterator[str]:
    parts = [PurePosixPath(file).parts for file in files]
    yield from (name for name, *below in parts if not below)
    for folder, count in Counter(name for name, *below in parts if below).items():
        yield f"{counted(count, 'file')} in {folder}/"
