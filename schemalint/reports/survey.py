"""The map of a schema that has no task, and the commands that would give it one."""

import shlex
from collections import defaultdict

from schemalint.model.survey import Survey
from schemalint.reports.page import INDENT, Page

_MOST_TARGETS = 5
_LABELS = {
    "post-timestamp": "written later",
    "overwritten-state": "overwritten",
    "history-aggregate": "aggregates",
    "forward-key": "forward keys",
    "undated-event-table": "undated events",
}


def write_survey(page: Page, survey: Survey, command: str | None) -> None:
    """`command` is the call that was made, ready for a shell; None if only Python can make it."""
    by_table: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    widespread = []
    for finding in survey.findings:
        tables = {ref.table for ref in finding.columns}
        if len(tables) == 1:
            label = _LABELS.get(finding.rule, finding.rule)
            by_table[tables.pop()][label] += [ref.column for ref in finding.columns]
        else:
            widespread.append(finding)

    page.heading("What a filter by time does not hide")
    if not survey.findings:
        page.line("Nothing that names or structure show.", indent=INDENT)
    for table, groups in by_table.items():
        page.line((table, "bold"), indent=INDENT)
        for label, columns in groups.items():
            page.line((f"{label}: ", "dim"), ", ".join(columns), indent=2 * INDENT)
    if widespread:
        page.heading("Across tables")
    for finding in widespread:
        page.line(finding.message, " ", (finding.remedy.text, "dim"), indent=INDENT)

    page.heading("Name a target to check it")
    for target in list(map(str, survey.targets[:_MOST_TARGETS])) or ["TABLE.COLUMN"]:
        line = f"{command} --target {shlex.quote(target)}" if command else f"target={target!r}"
        page.verbatim(" " * INDENT + line)
