"""What a config file says, before any name in it is resolved."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from schemalint.model.finding import Severity
from schemalint.model.report import Stage
from schemalint.model.schema import Location
from schemalint.model.task import TaskType
from schemalint.sources.files.settings import FileSettings

GLOB_KEYS = ("known", "not_known", "unread", "not_followed")


@dataclass(frozen=True)
class Assumptions:
    """What may be said for all tasks at the top level, and again for one task."""

    hops: int | None = None
    ties: bool | None = None
    as_of: datetime | None = None
    entered_together: tuple[tuple[str, ...], ...] = ()
    known: tuple[str, ...] = ()
    not_known: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    not_followed: tuple[str, ...] = ()


@dataclass(frozen=True)
class KeySettings:
    columns: tuple[str, ...]
    references: str | Literal[False]  # False: these columns are no key
    referenced_columns: tuple[str, ...] = ()  # empty: the primary key


@dataclass(frozen=True)
class TableSettings:
    primary_key: tuple[str, ...] = ()
    time: str | Literal[False] | None = None  # False: the table has none
    foreign_keys: tuple[KeySettings, ...] = ()


@dataclass(frozen=True)
class QuerySettings:
    sql: str
    horizon: timedelta
    entity_columns: tuple[str, ...]  # empty: named as the entity's primary key
    time_column: str
    label_column: str


@dataclass(frozen=True)
class TaskSettings:
    target: str | None = None
    table: str | None = None
    label: str | None = None
    query: QuerySettings | None = None
    description: str | None = None
    type: TaskType | None = None
    filter: str | None = None
    prediction_time: str | None = None
    label_known_at: str | None = None
    split_times: tuple[datetime, datetime] | None = None
    assumptions: Assumptions = Assumptions()


@dataclass(frozen=True)
class SuppressionSettings:
    rules: tuple[str, ...]
    columns: tuple[str, ...]  # globs; empty: any
    tasks: tuple[str, ...]  # empty: any
    reason: str
    stage: Stage | None
    location: Location | None


@dataclass(frozen=True)
class TriageSettings:
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: Severity = Severity.WARNING
    exit_zero: bool = False
    baseline: Path | None = None
    suppressions: tuple[SuppressionSettings, ...] = ()


@dataclass(frozen=True)
class Config:
    path: Path | None = None  # None where there is no file
    sources: tuple[str, ...] = ()
    dialect: str | None = None
    files: FileSettings = field(default_factory=FileSettings)
    assumptions: Assumptions = Assumptions()
    tables: dict[str, TableSettings] = field(default_factory=dict)
    tasks: dict[str, TaskSettings] = field(default_factory=dict)
    task_locations: dict[str, Location] = field(default_factory=dict)
    vocabulary: dict[str, tuple[str, ...]] = field(default_factory=dict)  # meaning -> words
    triage: TriageSettings = TriageSettings()
