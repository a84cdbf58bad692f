"""The repairs that were chosen, in the source's own names."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from schemalint.model.aggregate import Aggregate
from schemalint.model.schema import ColumnRef, ForeignKey, Schema, Table


class Grain(Enum):
    """What a column's times stand for. A day is known only when it ends."""

    INSTANTS = auto()
    DAYS = auto()
    MIXED = auto()  # a midnight stands for its day


class Formula(NamedTuple):
    """A user's expression over one row."""

    sql: str
    dialect: str | None

    def __str__(self) -> str:
        return self.sql


@dataclass(frozen=True)
class Moment:
    """When something about a row is known: at its `stamp`, and not before the row's own time."""

    stamp: str | Formula | None = None  # a column of the row; while it is empty, nothing is known
    wait: int = 0  # seconds after the row's own time; 1 hides it from a prediction at that time
    grain: Grain = Grain.INSTANTS  # of the stamp, or else of the row's own time


@dataclass(frozen=True)
class OtherColumn:
    name: str


@dataclass(frozen=True)
class ByParent:
    key: ForeignKey
    moment: Moment  # of the parent


@dataclass(frozen=True)
class NextPeriod:
    """A row that sums up a period is complete when the next period begins."""

    series: tuple[str, ...]  # what tells series apart; empty if all share their periods


Clock = Moment | OtherColumn | ByParent | NextPeriod


@dataclass(frozen=True)
class Part:
    """A table of the cells that become known at one moment, with a row for each row of `table`."""

    table: str
    moment: Moment


@dataclass(frozen=True)
class History:
    """A table of an aggregate's values, with a row for each time that it changed."""

    column: ColumnRef
    aggregate: Aggregate
    moment: Moment  # at which a child starts to count


Addition = Part | History


class Loss(StrEnum):
    """Why signal could not be kept, in the words of a report."""

    UNTIMED = "the task has no prediction time to hold it back by"
    NO_STAMP = "nothing says when it was written"
    OVERWRITTEN = "it is overwritten, and its earlier values are gone"
    SLOW_LABEL = "it gives a label away, and nothing says when that is known; set label_known_at"
    LATE_CHILDREN = "nothing says when the cells that it sums up were written"
    NO_FORMULA = "it sums up other rows, and no formula was found that reproduces it"
    UNLINKED = "no key leads from a prediction to its earlier rows"
    STILL_LEAKS = "it still leaked in dated rows of its own"
    NO_CLOCK = "nothing says when its rows were written"
    SHARED_CLOCK = "a table has one clock, and another task needs it as it is"
    NEEDED_KEY = "its key leaks, and new keys would change a label or break a link"


@dataclass
class TaskPlan:
    # The columns that the model must not read, each with the table that holds its signal instead.
    hidden: dict[ColumnRef, Addition | Loss] = field(default_factory=dict)
    dropped_tables: dict[str, Loss] = field(default_factory=dict)
    renumbered: set[str] = field(default_factory=set)
    redated: set[str] = field(default_factory=set)
    refused: set[Addition] = field(default_factory=set)  # those that leaked themselves

    def moved(self) -> Iterator[tuple[ColumnRef, Addition]]:
        for ref, home in self.hidden.items():
            if not isinstance(home, Loss) and ref.table not in self.dropped_tables:
                yield ref, home


@dataclass
class Plan:
    tasks: dict[str, TaskPlan] = field(default_factory=lambda: defaultdict(TaskPlan))
    clocks: dict[str, Clock] = field(default_factory=dict)  # a table has one for all tasks

    @property
    def renumbered(self) -> set[str]:
        return {table for own in self.tasks.values() for table in own.renumbered}

    def clock_column(self, table: Table) -> str | None:
        """The table's own column that its time is taken from."""
        clock = self.clocks.get(table.name)
        return clock.name if isinstance(clock, OtherColumn) else table.time_column

    def counts_time(self, table: Table, schema: Schema) -> bool:
        """Whether its time after the repair is a plain number."""
        clock = self.clocks.get(table.name)
        if isinstance(clock, ByParent):
            return self.counts_time(schema.tables[clock.key.references], schema)
        column = self.clock_column(table)
        return column is not None and table.columns[column].kind.is_number
