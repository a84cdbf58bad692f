"""A finding may name several columns, and each of them is hidden or shown on its own."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from schemalint.model.finding import Finding
from schemalint.model.report import HiddenBy, HiddenFinding
from schemalint.model.schema import ColumnRef, Schema


class Subject(NamedTuple):
    table: str
    column: str | None  # None for a finding that names no column

    def __str__(self) -> str:
        return self.table if self.column is None else f"{self.table}.{self.column}"


Excuse = tuple[HiddenBy, str]
Judge = Callable[[Finding, Subject], Excuse | None]


def subjects(finding: Finding) -> list[Subject]:
    return [Subject(*ref) for ref in finding.columns] or [Subject(finding.route.table, None)]


def divide(
    findings: Iterable[Finding], schema: Schema, judge: Judge
) -> tuple[list[Finding], list[HiddenFinding]]:
    """The findings that stay, and those for which the judge has an excuse."""
    shown, hidden = [], []
    for finding in findings:
        groups: dict[Excuse | None, list[Subject]] = {}
        for subject in subjects(finding):
            groups.setdefault(judge(finding, subject), []).append(subject)
        for excuse, group in groups.items():
            part = finding if len(groups) == 1 else _narrowed(finding, group, schema)
            if excuse is None:
                shown.append(part)
            else:
                hidden.append(HiddenFinding(part, *excuse))
    return shown, hidden


def _narrowed(finding: Finding, group: list[Subject], schema: Schema) -> Finding:
    columns = tuple(ColumnRef(table, column) for table, column in group if column is not None)
    return replace(
        finding,
        columns=columns,
        message=f"{', '.join(map(str, columns))}, as part of a group: {finding.message}",
        location=schema.column(columns[0]).location or finding.location,
    )
