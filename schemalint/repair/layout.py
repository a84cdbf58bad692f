"""The tables of a repair, and what each task may not read of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from schemalint.model.schema import ColumnRef, Schema, Table
from schemalint.model.task import Task
from schemalint.repair.keys import Origin, key_origins
from schemalint.repair.plan import Addition, History, Plan


class Form(Enum):
    DATASET = auto()  # RelBench, where each task lists the columns that it removes
    FILES = auto()
    VIEWS = auto()


@dataclass
class Shape:
    """One table of the repair."""

    table: Table
    origin: Table  # in the source
    cells: dict[str, str]  # the origin's column behind each column that is carried over
    addition: Addition | None = None


class Layout:
    """`shaping.lay_out` fills in the tables."""

    def __init__(self, plan: Plan, schema: Schema, tasks: Sequence[Task], form: Form) -> None:
        """`tasks` are all that the output serves, repaired or not."""
        self.plan, self.source, self.form, self.tasks = plan, schema, form, tasks
        self.shapes: dict[str, Shape] = {}
        self.names: dict[str | Addition, str] = {}  # of the source's tables and the additions
        self.barred = {task.name: self._barred(task) for task in tasks}  # in the source's names
        self._renumbered = self._renumbered_keys()

    def unread(self, task: Task) -> list[ColumnRef]:
        """The columns of the repair that the task's model must not read."""
        own, barred = self.plan.tasks[task.name], self.barred[task.name] | {task.target}
        found = []
        for shape in self.shapes.values():
            for name, cell in shape.cells.items():
                ref, is_key = ColumnRef(shape.origin.name, cell), name in shape.table.key_columns
                if shape.addition is None:
                    is_unread = ref in self.barred[task.name]
                elif own.hidden.get(ref) == shape.addition:
                    is_unread = False
                else:  # moved here for another task
                    is_unread = ref in barred or (self.column(ref) is not None and not is_key)
                if is_unread and name != shape.table.time_column:
                    found.append(ColumnRef(shape.table.name, name))
        return found

    def unread_tables(self, task: Task) -> list[str]:
        own = self.plan.tasks[task.name]
        dropped = own.dropped_tables.keys() | task.unread_tables
        return [
            name
            for name, shape in self.shapes.items()
            if shape.origin.name in dropped
            or shape.addition in own.refused
            or self._tells_of_unread(shape, task)
        ]

    def _tells_of_unread(self, shape: Shape, task: Task) -> bool:
        """Another task's history has a row for each change, so its rows alone count the children.

        A RelBench folder could close it only for all tasks.
        """
        history, own = shape.addition, self.plan.tasks[task.name]
        if self.form == Form.DATASET or not isinstance(history, History):
            return False
        return (
            history.column in self.barred[task.name] and own.hidden.get(history.column) != history
        )

    def column(self, ref: ColumnRef) -> ColumnRef | None:
        """Where a column of the source is, if it stays on its table."""
        shape = self.shapes.get(self.names.get(ref.table, ""))
        return (
            ColumnRef(shape.table.name, ref.column) if shape and ref.column in shape.cells else None
        )

    def renumbered_origins(self, ref: ColumnRef) -> list[Origin]:
        """The renumbered keys whose values the source's column holds."""
        origins = key_origins(ref, self.source) if self._renumbered else ()
        return [origin for origin in origins if origin.column in self._renumbered]

    def _renumbered_keys(self) -> set[ColumnRef]:
        """RelBench's keys must count up in the order of time, so a new clock means new keys."""
        redated = self.plan.clocks if self.form == Form.DATASET else ()
        tables = (self.source.tables[name] for name in (*self.plan.renumbered, *redated))
        return {ColumnRef(t.name, *t.primary_key) for t in tables if len(t.primary_key) == 1}

    def _barred(self, task: Task) -> set[ColumnRef]:
        own = self.plan.tasks[task.name]
        barred = {*task.unread, *own.hidden}
        if self.form == Form.DATASET:  # which has no way to remove a table but to empty it
            for table in (self.source.tables[name] for name in own.dropped_tables):
                spared = (*table.primary_key, self.plan.clock_column(table))
                barred.update(ref for ref in table.refs if ref.column not in spared)
        return barred
