"""Aggregates of child rows, as SQL."""

from collections.abc import Iterator

import numpy as np

from schemalint.engines.engine import Engine
from schemalint.engines.sql import count_if, literal, quote
from schemalint.model.aggregate import Aggregate, Fold, Value
from schemalint.model.schema import Column, ForeignKey, Table
from schemalint.probes.cells import text_of
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.tally import constant

_MOST_CATEGORIES = 16
_MOST_COLUMNS = 60  # of one child table
_FUNCTIONS = {Fold.SUM: "SUM", Fold.MEAN: "AVG", Fold.MIN: "MIN", Fold.MAX: "MAX"}


def candidates(case: Case, key: ForeignKey) -> Iterator[Aggregate]:
    """The aggregates that an engine computes; existence and differences follow from the counts."""
    child = case.schema.tables[key.table]
    yield Aggregate(key, Fold.COUNT)
    measures = [(r, c) for r, c in case.glance(child).items() if r.column not in child.key_columns]
    for ref, cells in measures[:_MOST_COLUMNS]:
        distinct = np.unique(cells.values[~np.isnan(cells.values)])
        if 1 < len(distinct) <= _MOST_CATEGORIES and not cells.kind.is_time:
            for value in distinct.tolist():
                category = value if cells.texts is None else cells.texts[int(value)]
                yield Aggregate(key, Fold.COUNT, ref.column, category)
        if cells.texts is None and len(distinct):
            folds = (Fold.MIN, Fold.MAX) if cells.kind.is_time else _FUNCTIONS
            yield from (Aggregate(key, fold, ref.column) for fold in folds)


def folded(engine: Engine, child: Table, aggregate: Aggregate, among: str = "TRUE") -> str:
    """The aggregate over a group of children `c`, counting only those for which `among` holds."""
    if aggregate.fold in _FUNCTIONS:
        value = _cell(engine, child.columns[aggregate.column or ""])
        return f"{_FUNCTIONS[aggregate.fold]}(CASE WHEN {among} THEN {value} END)"
    count = count_if(f"{among} AND {_is(engine, child, aggregate, aggregate.category)}")
    if aggregate.minus is not None:
        count += f" - {count_if(f'{among} AND {_is(engine, child, aggregate, aggregate.minus)}')}"
    return count if aggregate.fold == Fold.COUNT else f"CASE WHEN {count} > 0 THEN 1 ELSE 0 END"


def totals(engine: Engine, child: Table, aggregate: Aggregate) -> str:
    """A relation: each parent's key, its `__value`, and when that was `__complete`."""
    key, time = aggregate.key, engine.time_of(child, "c") or "0"
    keys = ", ".join(f"c.{quote(column)}" for column in key.columns)
    rows = f"{engine.table(child.name)} AS c"
    if key.discriminator:
        rows += f" WHERE {text_of(key.discriminator[0], 'c')} = {literal(key.discriminator[1])}"
    value = folded(engine, child, aggregate)
    if aggregate.fold in (Fold.MIN, Fold.MAX):  # complete once a child has the extreme
        own = _cell(engine, child.columns[aggregate.column or ""])
        rows = f"(SELECT c.*, {value} OVER (PARTITION BY {keys}) AS __extreme FROM {rows}) AS c"
        complete = f"MIN(CASE WHEN {own} = c.__extreme THEN {time} END)"
    else:
        when = "MIN" if aggregate.fold == Fold.EXISTS else "MAX"
        complete = f"{when}(CASE WHEN {_counts(engine, child, aggregate)} THEN {time} END)"
    return (
        f"(SELECT {keys}, {value} AS __value, {complete} AS __complete FROM {rows} GROUP BY {keys})"
    )


def _counts(engine: Engine, child: Table, aggregate: Aggregate) -> str:
    """Whether a child changes the aggregate."""
    if aggregate.fold in _FUNCTIONS:
        value = _cell(engine, child.columns[aggregate.column or ""])
        return f"{value} <> 0" if aggregate.fold == Fold.SUM else f"{value} IS NOT NULL"
    values = [aggregate.category, *([] if aggregate.minus is None else [aggregate.minus])]
    return " OR ".join(_is(engine, child, aggregate, value) for value in values)


def _is(engine: Engine, child: Table, aggregate: Aggregate, value: Value | None) -> str:
    if value is None:
        return "TRUE"
    return f"{_cell(engine, child.columns[aggregate.column or ''])} = {constant(value)}"


def _cell(engine: Engine, column: Column) -> str:
    return engine.number(column, "c") or text_of(column.name, "c")
