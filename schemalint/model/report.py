"""The result of a run, ready for any format to render."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from schemalint.model.finding import Basis, Finding, Severity
from schemalint.model.fingerprint import Fingerprint
from schemalint.model.measurement import LabelCounts, ModelResult
from schemalint.model.schema import ColumnRef, Location, Schema, Skipped
from schemalint.model.survey import Survey
from schemalint.model.task import Task, TaskType


class Stage(StrEnum):
    """What a run must read or fit to make a finding."""

    SCHEMA = "schema"
    ROWS = "rows"
    MODEL = "model"

    @staticmethod
    def of(finding: Finding) -> "Stage":
        """The first stage that gave evidence for a finding."""
        bases = {evidence.basis for evidence in finding.evidence}
        if not bases or bases - {Basis.ROWS, Basis.MODEL}:
            return Stage.SCHEMA
        return Stage.ROWS if Basis.ROWS in bases else Stage.MODEL


class HiddenBy(StrEnum):
    COMMENT = "comment"
    CONFIG = "config"
    BASELINE = "baseline"
    SINCE = "since"


class HiddenFinding(NamedTuple):
    finding: Finding
    by: HiddenBy
    reason: str


class Stale(NamedTuple):
    """A suppression or a baseline entry that no longer hides anything."""

    by: HiddenBy
    message: str
    location: Location | None


class ConfigPatch(NamedTuple):
    """Lines for the end of a config file."""

    path: str
    lines: tuple[str, ...]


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
    hidden: tuple[HiddenFinding, ...] = ()
    show_hidden: bool = False
    stale: tuple[Stale, ...] = ()
    rules_left_out: tuple[str, ...] = ()
    survey: Survey | None = None  # where there is no task
    since: str | None = None
    fail_on: Severity = Severity.WARNING
    exit_zero: bool = False
    patch: ConfigPatch | None = None  # keeps the failing columns from the model
    recorded: str | None = None  # the baseline file that this run wrote
    fingerprint: Fingerprint | None = None
    options: Mapping[str, object] = field(default_factory=dict)  # as given; no passwords

    @property
    def failures(self) -> tuple[Finding, ...]:
        """The findings at the failing severity or above."""
        return tuple(finding for finding in self.findings if finding.severity >= self.fail_on)

    @property
    def fails(self) -> bool:
        return bool(self.failures) and not self.exit_zero

    @property
    def leaks(self) -> tuple[Finding, ...]:
        """The findings at warning or above."""
        return tuple(finding for finding in self.findings if finding.is_leak)
