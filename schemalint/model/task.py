"""A prediction task: which rows, which label, at what time, and what the user declared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from schemalint.model.schema import ColumnRef

DEFAULT_HOPS = 2
SPLITS = ("train", "validation", "test")


class TaskType(StrEnum):
    BINARY = "binary"
    MULTICLASS = "multiclass"
    REGRESSION = "regression"
    MULTILABEL = "multilabel"
    RECOMMENDATION = "recommendation"


@dataclass(frozen=True)
class ColumnLabel:
    """The label is a column of the entity table."""

    column: str


@dataclass(frozen=True)
class ExpressionLabel:
    """The label is a SQL expression over the entity table's columns."""

    sql: str


@dataclass(frozen=True)
class TableLabel:
    """Labels are rows of (entity key, time, label), stored or made by a query.

    The query sees every table and `timestamps(timestamp)`; `{timedelta}` stands for the horizon.
    """

    entity_columns: tuple[str, ...]
    time_column: str | None
    label_column: str
    sql: str | None = None
    horizon: timedelta | None = None
    evaluation_windows: int = 1
    stored: Mapping[str, str] = field(default_factory=dict)  # split -> the engine's relation

    @property
    def query(self) -> str | None:
        """The query with its horizon written in."""
        if self.sql is None or self.horizon is None:
            return self.sql
        return self.sql.replace("{timedelta}", f"{int(self.horizon.total_seconds())} seconds")


Label = ColumnLabel | ExpressionLabel | TableLabel


@dataclass(frozen=True)
class Task:
    name: str
    entity: str
    label: Label
    type: TaskType | None = None  # None: to be inferred from the labels
    description: str = ""
    hops: int = DEFAULT_HOPS
    ties_visible: bool = True  # whether a row dated exactly at the prediction time is seen

    # SQL over the entity table's columns, in `dialect`.
    row_filter: str | None = None
    prediction_time: str | None = None  # None: the entity row's own time
    label_known_at: str | None = None
    dialect: str | None = None

    split_times: tuple[datetime, datetime] | None = None  # the ends of train and of validation
    as_of: datetime | None = None  # when the data was exported

    # Declarations, which beat every inference.
    co_targets: frozenset[ColumnRef] = frozenset()
    known: frozenset[ColumnRef] = frozenset()
    not_known: frozenset[ColumnRef] = frozenset()
    unread: frozenset[ColumnRef] = frozenset()
    unread_tables: frozenset[str] = frozenset()
    not_followed: frozenset[ColumnRef] = frozenset()  # keys that are read as values only

    @property
    def target(self) -> ColumnRef | None:
        """The column that is the label, where one is."""
        if isinstance(self.label, ColumnLabel):
            return ColumnRef(self.entity, self.label.column)
        return None

    @property
    def label_text(self) -> str:
        """The label as a report names it."""
        match self.label:
            case ColumnLabel():
                return str(self.target)
            case ExpressionLabel(sql):
                return f"{sql} on {self.entity}"
            case TableLabel():
                return f"{self.label.label_column} for each row of {self.entity}"
