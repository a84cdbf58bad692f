"""The cells of the sampled rows, fetched once for each table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from schemalint.engines.engine import Engine
from schemalint.engines.sql import quote
from schemalint.graph import Reach
from schemalint.model.schema import ColumnRef, Table, ValueKind
from schemalint.probes.labels.candidates import entity_time
from schemalint.probes.sampling import Integers, Neighbourhoods, Neighbours

Floats = NDArray[np.float64]

_TEXT_CHARACTERS = 200  # fetched from each cell
COLUMNS_PER_QUERY = 500  # below every engine's limit


@dataclass(frozen=True)
class Cells:
    """One column. Text is held as indexes into `texts`, which is sorted."""

    kind: ValueKind
    values: Floats  # NaN where null; times in seconds
    texts: list[str] | None = None

    def take(self, positions: Integers) -> "Cells":
        values = self.values[positions]
        if self.texts is None:
            return Cells(self.kind, values)
        present = ~np.isnan(values)
        used, values[present] = np.unique(values[present], return_inverse=True)
        return Cells(self.kind, values, [self.texts[code] for code in used.astype(int)])


@dataclass(frozen=True)
class SampledTable:
    rows: Integers  # sorted
    columns: dict[ColumnRef, Cells]
    # For a target whose rows say when their label is known: that time, in microseconds.
    label_known: Floats | None = None

    def positions(self, neighbours: Neighbours) -> Integers:
        rows, row_of = neighbours.distinct
        return np.searchsorted(self.rows, rows)[row_of]


def fetch_cells(engine: Engine, reach: Reach, sample: Neighbourhoods) -> dict[str, SampledTable]:
    """Every column that a model reads. The target is fetched only if it has a known-at time."""
    reached: dict[str, list[Integers]] = {}
    for neighbours in sample.routes:
        reached.setdefault(neighbours.route.table, []).append(neighbours.distinct[0])
    return {
        name: _fetch(engine, reach, reach.schema.tables[name], np.unique(np.concatenate(rows)))
        for name, rows in reached.items()
    }


def _fetch(engine: Engine, reach: Reach, table: Table, rows: Integers) -> SampledTable:
    task, refs = reach.task, reach.columns(table.name)
    if not (task.target and task.label_known_at and table.name == task.entity and reach.is_timed):
        return SampledTable(rows, fetch_rows(engine, table, refs, rows))
    known = entity_time(engine, task, table, task.label_known_at)
    [times] = _select(engine, table, [known], rows)
    return SampledTable(rows, fetch_rows(engine, table, [*refs, task.target], rows), floats(times))


def fetch_rows(
    engine: Engine, table: Table, refs: Sequence[ColumnRef], rows: Integers
) -> dict[ColumnRef, Cells]:
    """The given columns on the given rows, which are sorted."""
    columns, alias = [table.columns[ref.column] for ref in refs], _alias(table)
    wanted = [engine.number(column, alias) or text_of(column.name, alias) for column in columns]
    arrays = _select(engine, table, wanted, rows)
    return {
        ref: Cells(column.kind, floats(array)) if engine.number(column, alias) else _text(array)
        for ref, column, array in zip(refs, columns, arrays, strict=True)
    }


def text_of(column: str, alias: str) -> str:
    """SQL for a text cell as it is fetched."""
    return f"SUBSTRING(CAST({alias}.{quote(column)} AS TEXT), 1, {_TEXT_CHARACTERS})"


def _alias(table: Table) -> str:
    return quote(table.name.rpartition(".")[2])  # as a user's expression would qualify a column


def _select(
    engine: Engine, table: Table, wanted: Sequence[str], rows: Integers
) -> list[np.ma.MaskedArray[Any, Any]]:
    numbered, chosen = engine.numbered(table), engine.values({"id": rows.tolist()})
    arrays = []
    for start in range(0, len(wanted), COLUMNS_PER_QUERY):
        batch = wanted[start : start + COLUMNS_PER_QUERY]
        ids, *fetched = engine.arrays(
            f"SELECT {numbered.row}, {', '.join(f'{sql} AS c{i}' for i, sql in enumerate(batch))} "
            f"FROM {numbered.relation} AS {_alias(table)} "
            f"WHERE {numbered.row} IN (SELECT chosen.id FROM {chosen} AS chosen)"
        )
        order = np.argsort(ids.data)
        arrays += [array[order] for array in fetched]
    return arrays


def floats(array: np.ma.MaskedArray[Any, Any]) -> Floats:
    values = np.ma.filled(array.astype(np.float64), np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _text(array: np.ma.MaskedArray[Any, Any]) -> Cells:
    cells = array.tolist()
    texts = sorted(set(cells) - {None})
    index = {None: np.nan, **{text: place for place, text in enumerate(texts)}}
    return Cells(ValueKind.TEXT, np.array([index[cell] for cell in cells], np.float64), texts)
