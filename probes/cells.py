"""The cells of the sampled rows, fetched once for each table."""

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
_COLUMNS_PER_QUERY = 500  # below every engine's limit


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
        return np.searchsorted(self.rows, neighbours.row)


def fetch_cells(engine: Engine, reach: Reach, sample: Neighbourhoods) -> dict[str, SampledTable]:
    """Every column that a model reads. The target is fetched only if it has a known-at time."""
    reached: dict[str, list[Integers]] = {}
    for neighbours in sample.routes:
        reached.setdefault(neighbours.route.table, []).append(neighbours.row)
    return {
        name: _fetch(engine, reach, reach.schema.tables[name], np.unique(np.concatenate(rows)))
        for name, rows in reached.items()
    }


def _fetch(engine: Engine, reach: Reach, table: Table, rows: Integers) -> SampledTable:
    task, refs = reach.task, reach.columns(table.name)
    alias = quote(table.name.rpartition(".")[2])
    known = []
    if task.target and task.label_known_at and table.name == task.entity and reach.is_timed:
        refs.append(task.target)
        known = [entity_time(engine, task, table, task.label_known_at)]
    columns = [table.columns[ref.column] for ref in refs]
    wanted = [
        engine.number(column, alias)
        or f"SUBSTRING(CAST({alias}.{quote(column.name)} AS TEXT), 1, {_TEXT_CHARACTERS})"
        for column in columns
    ] + known

    numbered, chosen = engine.numbered(table), engine.values({"id": rows.tolist()})
    arrays = []
    for start in range(0, len(wanted), _COLUMNS_PER_QUERY):
        batch = wanted[start : start + _COLUMNS_PER_QUERY]
        ids, *fetched = engine.arrays(
            f"SELECT {numbered.row}, {', '.join(f'{sql} AS c{i}' for i, sql in enumerate(batch))} "
            f"FROM {numbered.relation} AS {alias} "
            f"WHERE {numbered.row} IN (SELECT chosen.id FROM {chosen} AS chosen)"
        )
        order = np.argsort(ids.data)
        arrays += [array[order] for array in fetched]
    cells = {
        ref: Cells(column.kind, _floats(array)) if engine.number(column, alias) else _text(array)
        for ref, column, array in zip(refs, columns, arrays, strict=False)
    }
    return SampledTable(rows, cells, _floats(arrays[-1]) if known else None)


def _floats(array: np.ma.MaskedArray[Any, Any]) -> Floats:
    values = np.ma.filled(array.astype(np.float64), np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _text(array: np.ma.MaskedArray[Any, Any]) -> Cells:
    cells = array.tolist()
    texts = sorted(set(cells) - {None})
    index = {None: np.nan, **{text: place for place, text in enumerate(texts)}}
    return Cells(ValueKind.TEXT, np.array([index[cell] for cell in cells], np.float64), texts)
