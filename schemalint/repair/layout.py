"""The tables that a plan gives, and what each task may not read of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from schemalint.graph import Reach
from schemalint.model.schema import (
    KNOWN_AT,
    VISIBLE,
    Column,
    ColumnRef,
    ForeignKey,
    Schema,
    Table,
    TableKind,
    ValueKind,
)
from schemalint.model.task import Task
from schemalint.repair.keys import Origin, key_origins
from schemalint.repair.naming import link_name, plain, unique
from schemalint.repair.needs import label_needs
from schemalint.repair.plan import Addition, History, OtherColumn, Plan

_VIEW_PREFIX = "pit_"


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
    def __init__(self, plan: Plan, schema: Schema, tasks: Sequence[Task], form: Form) -> None:
        """`tasks` are all that the output serves, repaired or not."""
        self.plan, self.source, self.form, self.tasks = plan, schema, form, tasks
        self.shapes: dict[str, Shape] = {}
        self.names: dict[str | Addition, str] = {}  # of the source's tables and the additions
        self.renumbered = self._renumbered()
        self.barred = {task.name: self._barred(task) for task in tasks}

        tables, columns = self._kept()
        for table in tables:
            is_renamed = form == Form.VIEWS and not self._is_sound_view(table, columns)
            self.names[table.name] = self._fresh(table.name) if is_renamed else table.name
        for table in tables:
            self._add_table(
                table, [c for c in table.columns if ColumnRef(table.name, c) in columns]
            )
        moved: dict[Addition, dict[str, None]] = {}
        for own in plan.tasks.values():
            for ref, addition in own.moved():
                moved.setdefault(addition, {})[ref.column] = None
        for addition, names in moved.items():
            self._add_addition(addition, names)
        self._unlink()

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
            if shape.origin.name in dropped or shape.addition in own.refused
        ]

    def column(self, ref: ColumnRef) -> ColumnRef | None:
        """Where a column of the source is, if it stays on its table."""
        shape = self.shapes.get(self.names.get(ref.table, ""))
        return (
            ColumnRef(shape.table.name, ref.column) if shape and ref.column in shape.cells else None
        )

    def renumbered_origins(self, ref: ColumnRef) -> list[Origin]:
        """The renumbered keys whose values the source's column holds."""
        return [
            origin
            for origin in (key_origins(ref, self.source) if self.renumbered else ())
            if origin.column.table in self.renumbered
            and self.source.tables[origin.column.table].primary_key == (origin.column.column,)
        ]

    def _renumbered(self) -> set[str]:
        """RelBench's keys must count up in the order of time, so a new clock means new keys."""
        redated = self.plan.clocks if self.form == Form.DATASET else ()
        keyed = {name for name in redated if len(self.source.tables[name].primary_key) == 1}
        return self.plan.renumbered | keyed

    def _barred(self, task: Task) -> set[ColumnRef]:
        own = self.plan.tasks[task.name]
        barred = {*task.unread, *own.hidden}
        if self.form == Form.DATASET:  # which has no way to remove a table but to empty it
            for table in (self.source.tables[name] for name in own.dropped_tables):
                spared = (*table.primary_key, self.plan.clock_column(table))
                barred.update(ref for ref in table.refs if ref.column not in spared)
        return barred

    def _kept(self) -> tuple[list[Table], set[ColumnRef]]:
        """A leak leaves its table, unless a task reads it fairly or makes its label from it."""
        tables = list(self.source.tables.values())
        columns = {ref for table in tables for ref in table.refs}
        if self.form == Form.DATASET:
            return tables, columns
        used: set[ColumnRef] = set()
        for task in self.tasks:
            own = self.plan.tasks[task.name]
            for name in Reach(self.source, task).routes.keys() - own.dropped_tables.keys():
                used.update(ref for ref in self.source.tables[name].refs if ref not in own.hidden)
            used |= label_needs(task, self.source)
        plans = self.plan.tasks.values()
        dropped = {name for own in plans for name in own.dropped_tables}
        spare = set(self.source.tables) if self.form == Form.VIEWS else dropped
        spare -= {ref.table for ref in used} | {
            ref.table for own in plans for ref, _ in own.moved()
        }
        clocks = {(table.name, self.plan.clock_column(table)) for table in tables}
        leaks = {ref for own in plans for ref in own.hidden} - used - clocks
        tables = [
            t for t in tables if t.name not in spare and (t.has_rows or self.form == Form.VIEWS)
        ]
        return tables, columns - leaks

    def _is_sound_view(self, table: Table, columns: set[ColumnRef]) -> bool:
        """Whether it is an earlier repair's view, with nothing left to change."""
        return (
            table.kind == TableKind.VIEW
            and table.name.startswith(_VIEW_PREFIX)
            and table.name not in self.plan.clocks
            and all(ref in columns and not self.renumbered_origins(ref) for ref in table.refs)
        )

    def _add_table(self, origin: Table, columns: list[str]) -> None:
        cells = {name: name for name in columns}
        table = self._table(self.names[origin.name], origin, cells)
        if set(origin.primary_key) <= cells.keys():
            table.primary_key = origin.primary_key
        table.time_column = origin.time_column
        match self.plan.clocks.get(origin.name):
            case OtherColumn(name):
                table.time_column = name
            case None:
                pass
            case _:
                name = unique(origin.time_column or "time", table.columns, VISIBLE)
                self._add_clock(table, name, origin)
        self.shapes[table.name] = Shape(table, origin, cells)

    def _add_addition(self, addition: Addition, moved: Collection[str]) -> None:
        if isinstance(addition, History):
            origin = self.source.tables[addition.column.table]
            name, link = (
                f"{addition.column.column}_history",
                addition.aggregate.key.referenced_columns,
            )
            dated, keys = self.source.tables[addition.aggregate.key.table], []
        else:
            origin = dated = self.source.tables[addition.table]
            stamp, link = addition.moment.stamp, origin.primary_key
            name = stamp if isinstance(stamp, str) else "outcome"
            # With its table's keys, a part lies as few hops from their parents as the table does.
            barred = set().union(*self.barred.values(), *(t.not_followed for t in self.tasks))
            barred.update(task.target for task in self.tasks if task.target)
            keys = [key for key in origin.foreign_keys if barred.isdisjoint(key.refs)]
        carried = [c for key in keys for c in _key_cells(key) if c not in link]
        carried += [column for column in origin.columns if column in moved]
        links: dict[str, str] = {}
        for column in link:
            links[unique(link_name(origin, column, self.source), [*carried, *links])] = column
        cells = links | {column: column for column in carried}
        table = self._table(self._fresh(f"{origin.name}_{name}"), origin, cells)
        if isinstance(addition, History):
            figure = table.columns[addition.column.column]
            figure.kind = self._figure_kind(addition, figure.kind)
        if links:
            parent = self.names[origin.name]
            table.foreign_keys.insert(0, ForeignKey(table.name, tuple(links), parent, link))
        self._add_clock(table, unique(KNOWN_AT, table.columns), dated)
        self.names[addition] = table.name
        self.shapes[table.name] = Shape(table, origin, cells, addition)

    def _figure_kind(self, history: History, stored: ValueKind) -> ValueKind:
        aggregate = history.aggregate
        if aggregate.column and aggregate.category is None:
            folded = self.source.column(ColumnRef(aggregate.key.table, aggregate.column)).kind
            if folded.is_time != stored.is_time:
                return ValueKind.TIMESTAMP if folded.is_time else ValueKind.DECIMAL
        is_flag = stored == ValueKind.BOOLEAN and self.form == Form.VIEWS
        return ValueKind.INTEGER if is_flag else stored

    def _table(self, name: str, origin: Table, cells: dict[str, str]) -> Table:
        columns = {
            own: Column(own, origin.columns[cell].kind, origin.columns[cell].declared_type)
            for own, cell in cells.items()
        }
        for own, cell in cells.items():
            if self.renumbered_origins(ColumnRef(origin.name, cell)):
                columns[own] = Column(own, ValueKind.INTEGER)
        keys = [
            replace(key, table=name, references=self.names[key.references], inferred=False)
            for key in origin.foreign_keys
            if key.references in self.names and set(_key_cells(key)) <= cells.keys()
        ]
        return Table(name, columns, foreign_keys=keys)

    def _add_clock(self, table: Table, name: str, dated: Table) -> None:
        is_number = self.plan.counts_time(dated, self.source)
        table.time_column = name
        table.columns[name] = Column(name, ValueKind.DECIMAL if is_number else ValueKind.TIMESTAMP)

    def _unlink(self) -> None:
        """A key goes with the column it points at. In RelBench it holds for all tasks or none."""
        removed: set[ColumnRef] = set()
        closed: set[str] = set()
        for task in self.tasks if self.form == Form.DATASET else ():
            removed.update(self.unread(task))
            closed.update(self.unread_tables(task))
        for shape in self.shapes.values():
            shape.table.foreign_keys = [
                key
                for key in shape.table.foreign_keys
                if removed.isdisjoint(key.refs)
                and closed.isdisjoint((key.table, key.references))
                and set(key.referenced_columns) <= self.shapes[key.references].cells.keys()
            ]

    def _fresh(self, name: str) -> str:
        prefix = _VIEW_PREFIX if self.form == Form.VIEWS else ""
        return unique(prefix + plain(name), [*self.source.tables, *self.names.values()])


def _key_cells(key: ForeignKey) -> tuple[str, ...]:
    return (*key.columns, *(key.discriminator or ())[:1])
