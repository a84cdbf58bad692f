"""The result of a run, ready for any format to render."""

from dataclasses import dataclass

from schemalint.model.finding import Finding
from schemalint.model.measurement import LabelCounts, ModelResult
from schemalint.model.schema import ColumnRef, Schema, Skipped
from schemalint.model.task import Task, TaskType


@dataclass(frozen=True)
class TaskReport:
    task: Task
    tables: tuple[str, ...]  # within reach of the task
    columns_checked: int
    # The rest is filled by an audit.
    type: TaskType | None = None  # inferred where task.type is None
    labels: LabelCounts | None = None
    model: ModelResult | None = None
    ranking: tuple[ColumnRef, ...] = ()  # most suspect first, from all evidence


@dataclass(frozen=True)
class Report:
    command: str  # "check" or "audit"
    sources: tuple[str, ...]  # safe to show: no passwords
    schema: Schema
    tasks: tuple[TaskReport, ...]
    findings: tuple[Finding, ...]  # by task, worst first
    skipped: tuple[Skipped, ...]
    seed: int | None = None

    @property
    def leaks(self) -> tuple[Finding, ...]:
        """The findings at warning or above."""
        return tuple(finding for finding in self.findings if finding.is_leak)
