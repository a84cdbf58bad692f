"""The repairs that were chosen, in the source's own names."""

from collections import defaultdict
from dataclasses import dataclass, field

from schemalint.model.aggregate import Aggregate
from schemalint.model.schema import ColumnRef, ForeignKey


@dataclass(frozen=True)
class Moment:
    """When something about a row is known: at its `stamp`, and not before the row's own time."""

    stamp: str | None = None  # a column of the row; while it is empty, nothing is known
    just_after: bool = False  # not yet to a prediction made at the row's own time
    whole_days: bool = False  # a midnight stands for its whole day, so wait until that ends


@dataclass(frozen=True)
class OtherColumn:
    name: str


@dataclass(frozen=True)
class ByParent:
    key: ForeignKey
    moment: Moment  # of the parent


@dataclass(frozen=True)
class NextPeriod:
    """A row that sums up a period is complete when the next one of its series begins."""

    series: tuple[str, ...]  # the columns that tell one series from another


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


@dataclass
class TaskPlan:
    # The columns that the model must not read, each with the table that holds its signal instead.
    hidden: dict[ColumnRef, Addition | None] = field(default_factory=dict)
    dropped_tables: set[str] = field(default_factory=set)
    renumbered: set[str] = field(default_factory=set)
    redated: set[str] = field(default_factory=set)
    refused: set[Addition] = field(default_factory=set)  # those that leaked themselves


@dataclass
class Plan:
    tasks: dict[str, TaskPlan] = field(default_factory=lambda: defaultdict(TaskPlan))
    clocks: dict[str, Clock] = field(default_factory=dict)  # a table has one for all tasks

    @property
    def renumbered(self) -> set[str]:
        return {table for own in self.tasks.values() for table in own.renumbered}
