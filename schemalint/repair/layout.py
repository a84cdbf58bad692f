"""The tables that a plan gives, and what each task may not read of them."""

from collections.abc import Collection, Iterable, Sequence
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
    ValueKind,
)
from schemalint.model.task import Task
from schemalint.repair.needs import label_needs
from schemalint.repair.plan import Addition, History, OtherColumn, Plan
from schemalint.repair.timing import counts_time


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
        self._taken = {name.casefold() for name in schema.tables}
        self.barred = {task.name: self._barred(task) for task in tasks}

        tables, columns = self._kept()
        for table in tables:
            self.names[table.name] = self._fresh(table.name) if form == Form.VIEWS else table.name
        for table in tables:
            self._add_table(
                table, [c for c in table.columns if ColumnRef(table.name, c) in columns]
            )
        moved: dict[Addition, dict[str, None]] = {}
        for own in plan.tasks.values():
            for ref, addition in own.hidden.items():
                if addition and ref.table in self.names:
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
        dropped = own.dropped_tables | task.unread_tables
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

    def _barred(self, task: Task) -> set[ColumnRef]:
        own = self.plan.tasks[task.name]
        barred = {*task.unread, *own.hidden}
        if self.form == Form.DATASET:  # which has no way to remove a table but to empty it
            for table in (self.source.tables[name] for name in own.dropped_tables):
                spared = (*table.primary_key, table.time_column)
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
            for name in Reach(self.source, task).routes.keys() - own.dropped_tables:
                used.update(ref for ref in self.source.tables[name].refs if ref not in own.hidden)
            used |= label_needs(task, self.source)
        plans = self.plan.tasks.values()
        dropped = {name for own in plans for name in own.dropped_tables}
        spare = set(self.source.tables) if self.form == Form.VIEWS else dropped
        spare -= {ref.table for ref in used}
        leaks = {ref for own in plans for ref in own.hidden} - used
        tables = [
            t for t in tables if t.name not in spare and (t.has_rows or self.form == Form.VIEWS)
        ]
        return tables, columns - leaks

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
                self._add_clock(table, f"{origin.time_column or 'time'}{VISIBLE}", origin)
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
            name, link = addition.moment.stamp or "outcome", origin.primary_key
            # With its table's keys, a part lies as few hops from their parents as the table does.
            barred = set().union(*self.barred.values(), *(t.not_followed for t in self.tasks))
            barred.update(task.target for task in self.tasks if task.target)
            keys = [key for key in origin.foreign_keys if barred.isdisjoint(key.refs)]
        carried = [c for key in keys for c in _key_cells(key) if c not in link]
        carried += [column for column in origin.columns if column in moved]
        links = {unique(self._link_name(origin, c), carried): c for c in link}
        cells = links | {column: column for column in carried}
        table = self._table(self._fresh(f"{origin.name}_{name}"), origin, cells)
        if links:
            parent = self.names[origin.name]
            table.foreign_keys.insert(0, ForeignKey(table.name, tuple(links), parent, link))
        self._add_clock(table, KNOWN_AT, dated)
        self.names[addition] = table.name
        self.shapes[table.name] = Shape(table, origin, cells, addition)

    def _link_name(self, parent: Table, column: str) -> str:
        """A bare id would read as the child's own, so it takes the name that other keys give it."""
        if column.lower() != "id":
            return column
        own = parent.name.rpartition(".")[2]
        keys = (key for table in self.source.tables.values() for key in table.foreign_keys)
        names = (key.columns[0] for key in keys if key.references == parent.name)
        start = own[:-1].casefold()  # without a plural's ending
        return next(
            (name for name in names if name.casefold().startswith(start)), f"{own}_{column}"
        )

    def _table(self, name: str, origin: Table, cells: dict[str, str]) -> Table:
        columns = {
            own: Column(own, origin.columns[cell].kind, origin.columns[cell].declared_type)
            for own, cell in cells.items()
        }
        keys = [
            replace(key, table=name, references=self.names[key.references], inferred=False)
            for key in origin.foreign_keys
            if key.references in self.names and set(_key_cells(key)) <= cells.keys()
        ]
        return Table(name, columns, foreign_keys=keys)

    def _add_clock(self, table: Table, name: str, dated: Table) -> None:
        clock = self.plan.clocks.get(dated.name)
        parent = getattr(clock, "key", None)
        is_number = counts_time(self.source.tables[parent.references] if parent else dated)
        table.time_column = unique(name, table.columns)
        kind = ValueKind.DECIMAL if is_number else ValueKind.TIMESTAMP
        table.columns[table.time_column] = Column(table.time_column, kind)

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
        prefix = "pit_" if self.form == Form.VIEWS else ""
        name = unique(prefix + "".join(c if c.isalnum() else "_" for c in name), self._taken)
        self._taken.add(name.casefold())
        return name


def unique(name: str, taken: Iterable[str]) -> str:
    folded = {each.casefold() for each in taken}
    while name.casefold() in folded:
        name += "_"
    return name


def _key_cells(key: ForeignKey) -> tuple[str, ...]:
    return (*key.columns, *(key.discriminator or ())[:1])
