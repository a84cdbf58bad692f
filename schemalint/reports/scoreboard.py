"""One row for each task of a run, as plain data and as the table that ends a report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from schemalint.model.finding import Finding, Severity
from schemalint.model.measurement import Change, ModelResult
from schemalint.model.report import Report, TaskReport
from schemalint.reports import measurements
from schemalint.reports.page import Span
from schemalint.reports.summary import SEVERITY_STYLES, subject

_ARMS = {"clean": "Clean", "matched": "Matched", "support_only": "Support-only"}


class Verdict(StrEnum):
    LEAKS = "leaks"  # an error
    LIKELY = "likely leaks"  # warnings only
    NONE_FOUND = "none found"


@dataclass(frozen=True)
class TaskRow:
    task: str
    errors: int
    warnings: int
    notes: int
    worst: Finding | None  # of the most severe leaks, the one that does a model most harm
    model: ModelResult | None

    @property
    def verdict(self) -> Verdict:
        if self.worst is None:
            return Verdict.NONE_FOUND
        return Verdict.LEAKS if self.errors else Verdict.LIKELY

    @property
    def inflation(self) -> Change | None:
        """Of all the task's leaks together."""
        return self.model.effect.inflation if self.model and self.model.effect else None


@dataclass(frozen=True)
class Scoreboard:
    title: str
    headers: list[str]  # one that starts with > is aligned right
    rows: list[list[Span]]
    legend: str = ""


def task_rows(report: Report) -> list[TaskRow]:
    return [
        _row(result, [f for f in report.findings if f.task == result.task.name])
        for result in report.tasks
    ]


def scoreboards(report: Report) -> list[Scoreboard]:
    """The findings, then any scores: one table of both would not fit a terminal."""
    rows = task_rows(report)
    if len(rows) < 2:
        return []
    headers = ["Task", "Verdict", ">Errors", ">Warnings", ">Notes", "Worst leak"]
    boards = [Scoreboard("Findings by task", headers, [_finding_cells(row) for row in rows])]
    if scored := [_score_cells(row, row.model) for row in rows if row.model]:
        headers = ["Task", "Metric", *(f">{name}" for name in _ARMS.values()), ">Inflation"]
        legend = "Inflation is matched minus clean"
        if any(row.inflation and not row.inflation.is_clear for row in rows):
            legend += "; ~ marks one within sampling noise"
        boards.append(Scoreboard("Scores by task", headers, scored, f"{legend}."))
    return boards


def _row(result: TaskReport, findings: Sequence[Finding]) -> TaskRow:
    counts = Counter(finding.severity for finding in findings)
    worst = max(
        (finding for finding in findings if finding.is_leak),
        key=lambda leak: (leak.severity, leak.effect.size if leak.effect else 0),
        default=None,
    )
    errors, warnings, notes = (counts[level] for level in sorted(Severity, reverse=True))
    return TaskRow(result.task.name, errors, warnings, notes, worst, result.model)


def _finding_cells(row: TaskRow) -> list[Span]:
    return [
        row.task,
        (row.verdict, SEVERITY_STYLES[row.worst.severity] if row.worst else "bold green"),
        *(f"{count:,}" for count in (row.errors, row.warnings, row.notes)),
        subject(row.worst, 1) if row.worst else "",
    ]


def _score_cells(row: TaskRow, model: ModelResult) -> list[Span]:
    arms = _ARMS if model.effect else ["clean"]  # with nothing flagged, the arms are one model
    return [
        row.task,
        measurements.metric_name(model),
        *(f"{model.scores[arm]:z.3f}" if arm in arms else "" for arm in _ARMS),
        measurements.change_span(row.inflation),
    ]
