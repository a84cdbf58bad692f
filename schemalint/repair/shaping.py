"""Lay out the tables that a plan gives: their names, columns, keys and clocks."""

from collections.abc import Collection, Sequence
from dataclasses import replace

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
from schemalint.repair.layout import Form, Layout, Shape
from schemalint.repair.naming import link_name, plain, unique
from schemalint.repair.needs import label_needs
from schemalint.repair.plan import Addition, History, OtherColumn, Plan

_VIEW_PREFIX = "pit_"


def lay_out(plan: Plan, schema: Schema, tasks: Sequence[Task], form: Form) -> Layout:
    layout = Layout(plan, schema, tasks, form)
    tables, columns = _kept(layout)
    for table in tables:
        is_renamed = form == Form.VIEWS and not _is_sound_view(layout, table, columns)
        layout.names[table.name] = _fresh(layout, table.name) if is_renamed else table.name
    for table in tables:
        _add_table(layout, table, [ref.column for ref in table.refs if ref in columns])
    moved: dict[Addition, set[str]] = {}
    for own in plan.tasks.values():
        for ref, addition in own.moved():
            moved.setdefault(addition, set()).add(ref.column)
    for addition, names in moved.items():
        _add_addition(layout, addition, names)
    _unlink(layout)
    return layout


def _kept(layout: Layout) -> tuple[list[Table], set[ColumnRef]]:
    """A leak leaves its table, unless a task reads it fairly or makes its label from it."""
    tables = list(layout.source.tables.values())
    columns = {ref for table in tables for ref in table.refs}
    if layout.form == Form.DATASET:
        return tables, columns
    used: set[ColumnRef] = set()
    for task in layout.tasks:
        own = layout.plan.tasks[task.name]
        for name in Reach(layout.source, task).routes.keys() - own.dropped_tables.keys():
            used.update(ref for ref in layout.source.tables[name].refs if ref not in own.hidden)
        used |= label_needs(task, layout.source)
    plans = layout.plan.tasks.values()
    dropped = {name for own in plans for name in own.dropped_tables}
    spare = set(layout.source.tables) if layout.form == Form.VIEWS else dropped
    spare -= {ref.table for ref in used} | {ref.table for own in plans for ref, _ in own.moved()}
    clocks = {(table.name, layout.plan.clock_column(table)) for table in tables}
    leaks = {ref for own in plans for ref in own.hidden} - used - clocks
    tables = [
        t for t in tables if t.name not in spare and (t.has_rows or layout.form == Form.VIEWS)
    ]
    return tables, columns - leaks


def _is_sound_view(layout: Layout, table: Table, columns: set[ColumnRef]) -> bool:
    """Whether it is an earlier repair's view, with nothing left to change."""
    return (
        table.kind == TableKind.VIEW
        and table.name.startswith(_VIEW_PREFIX)
        and table.name not in layout.plan.clocks
        and all(ref in columns and not layout.renumbered_origins(ref) for ref in table.refs)
    )


def _add_table(layout: Layout, origin: Table, columns: list[str]) -> None:
    cells = {name: name for name in columns}
    table = _table(layout, layout.names[origin.name], origin, cells)
    if set(origin.primary_key) <= cells.keys():
        table.primary_key = origin.primary_key
    table.time_column = origin.time_column
    match layout.plan.clocks.get(origin.name):
        case OtherColumn(name):
            table.time_column = name
        case None:
            pass
        case _:
            name = unique(origin.time_column or "time", table.columns, VISIBLE)
            _add_clock(layout, table, name, origin)
    layout.shapes[table.name] = Shape(table, origin, cells)


def _add_addition(layout: Layout, addition: Addition, moved: Collection[str]) -> None:
    if isinstance(addition, History):
        origin = layout.source.tables[addition.column.table]
        name, link = f"{addition.column.column}_history", addition.aggregate.key.referenced_columns
        dated, keys = layout.source.tables[addition.aggregate.key.table], []
    else:
        origin = dated = layout.source.tables[addition.table]
        stamp, link = addition.moment.stamp, origin.primary_key
        name = stamp if isinstance(stamp, str) else "outcome"
        keys = _fair_keys(layout, origin)
    carried = [c for key in keys for c in _key_cells(key) if c not in link]
    carried += [column for column in origin.columns if column in moved]
    links: dict[str, str] = {}
    for column in link:
        links[unique(link_name(origin, column, layout.source), [*carried, *links])] = column
    cells = links | {column: column for column in carried}
    table = _table(layout, _fresh(layout, f"{origin.name}_{name}"), origin, cells)
    if isinstance(addition, History):
        figure = table.columns[addition.column.column]
        figure.kind = _figure_kind(layout, addition, figure.kind)
    if links:
        parent = layout.names[origin.name]
        table.foreign_keys.insert(0, ForeignKey(table.name, tuple(links), parent, link))
    _add_clock(layout, table, unique(KNOWN_AT, table.columns), dated)
    layout.names[addition] = table.name
    layout.shapes[table.name] = Shape(table, origin, cells, addition)


def _fair_keys(layout: Layout, table: Table) -> list[ForeignKey]:
    """With its table's keys, a part lies as few hops from their parents as the table does."""
    barred = set().union(*layout.barred.values(), *(task.not_followed for task in layout.tasks))
    barred.update(task.target for task in layout.tasks if task.target)
    return [key for key in table.foreign_keys if barred.isdisjoint(key.refs)]


def _figure_kind(layout: Layout, history: History, stored: ValueKind) -> ValueKind:
    aggregate = history.aggregate
    if aggregate.column and aggregate.category is None:
        folded = layout.source.column(ColumnRef(aggregate.key.table, aggregate.column)).kind
        if folded.is_time != stored.is_time:
            return ValueKind.TIMESTAMP if folded.is_time else ValueKind.DECIMAL
    is_flag = stored == ValueKind.BOOLEAN and layout.form == Form.VIEWS
    return ValueKind.INTEGER if is_flag else stored


def _table(layout: Layout, name: str, origin: Table, cells: dict[str, str]) -> Table:
    columns = {}
    for own, cell in cells.items():
        was = origin.columns[cell]
        is_new = layout.renumbered_origins(ColumnRef(origin.name, cell))
        columns[own] = (
            Column(own, ValueKind.INTEGER) if is_new else Column(own, was.kind, was.declared_type)
        )
    keys = [
        replace(key, table=name, references=layout.names[key.references], inferred=False)
        for key in origin.foreign_keys
        if key.references in layout.names and set(_key_cells(key)) <= cells.keys()
    ]
    return Table(name, columns, foreign_keys=keys)


def _add_clock(layout: Layout, table: Table, name: str, dated: Table) -> None:
    is_number = layout.plan.counts_time(dated, layout.source)
    table.time_column = name
    table.columns[name] = Column(name, ValueKind.DECIMAL if is_number else ValueKind.TIMESTAMP)


def _unlink(layout: Layout) -> None:
    """A key goes with the column it points at. In RelBench it holds for all tasks or none."""
    removed: set[ColumnRef] = set()
    closed: set[str] = set()
    for task in layout.tasks if layout.form == Form.DATASET else ():
        removed.update(layout.unread(task))
        closed.update(layout.unread_tables(task))
    for shape in layout.shapes.values():
        shape.table.foreign_keys = [
            key
            for key in shape.table.foreign_keys
            if removed.isdisjoint(key.refs)
            and closed.isdisjoint((key.table, key.references))
            and set(key.referenced_columns) <= layout.shapes[key.references].cells.keys()
        ]


def _fresh(layout: Layout, name: str) -> str:
    prefix = _VIEW_PREFIX if layout.form == Form.VIEWS else ""
    return unique(prefix + plain(name), [*layout.source.tables, *layout.names.values()])


def _key_cells(key: ForeignKey) -> tuple[str, ...]:
    return (*key.columns, *(key.discriminator or ())[:1])
