"""A cell that differs under the same key in an older export.

## What it finds

With `audit --previous SOURCE`, an error for each column that the model reads and that changed on
any compared row. Such a column holds today's value, not that of the prediction time. Of each table,
the older export's 2,000 newest rows and 1,000 others are compared.

## What passes

Added and deleted rows, a number written with fewer digits, and a time in another spelling or zone.
Null, NaN and empty text count as one value. A table that has no primary key, or whose keys were
renumbered, is listed as not checked, and so are the keys that point to a renumbered table.

## Remedy

Rebuild the column as of the prediction time, or drop it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from schemalint.engines.sql import literal, quote, time_text
from schemalint.model.finding import Basis, Evidence, Severity
from schemalint.model.schema import ColumnRef, Skipped, Table
from schemalint.model.task import SPLITS
from schemalint.probes.evidence.case import Case, Result, Snapshot
from schemalint.probes.evidence.tools.exports import Paired, key_parts, pair_rows
from schemalint.probes.evidence.tools.sameness import changed
from schemalint.rules.reasoning import remedies

NAME = "changed-cell"

_RENUMBERED = "its keys name other rows in the older export"
_FEWEST_MOVED = 5  # rows, before their changes can show a renumbering


@dataclass(frozen=True)
class Comparison:
    rows: Paired
    changes: dict[str, NDArray[np.bool_]]


def check(case: Case) -> Iterator[Result]:
    if case.previous is None:
        yield Skipped(NAME, "it needs an older export; give --previous SOURCE")
        return
    parents = [key.references for table in case.seen_tables for key in table.foreign_keys]
    compared = {
        name: _compare(case, case.previous, case.schema.tables[name])
        for name in dict.fromkeys([*case.tables, *parents])
    }
    for table in case.seen_tables:
        found = compared[table.name]
        if isinstance(found, str):
            yield Skipped(f"changed cells of {table.name}", found)
            continue
        loose = {
            ref
            for key in table.foreign_keys
            if compared[key.references] == _RENUMBERED
            for ref in key.refs
        }
        for ref in table.refs:
            if ref not in case.names.suspects or ref.column in table.primary_key:
                continue
            if ref.column not in found.changes:
                yield Skipped(f"changed cells of {ref}", "the older export lacks the column")
            elif ref in loose:
                yield Skipped(f"changed cells of {ref}", "it points to a renumbered table")
            elif found.changes[ref.column].any():
                yield case.finding(
                    Severity.ERROR,
                    [ref],
                    f"{ref} changes after its row is written.",
                    remedies.recompute(ref),
                    _evidence(case, table, ref, found),
                )


def _compare(case: Case, previous: Snapshot, table: Table) -> Comparison | str:
    """The changes in each column, or why they cannot be told."""
    name = previous.schema.match_table(table.name)
    if name is None or not (previous.schema.tables[name].has_rows and table.has_rows):
        return "one of the exports lacks the table"
    if not table.primary_key:
        return "it has no primary key to match rows by"
    rows = pair_rows(previous, previous.schema.tables[name], case.engine, table)
    if rows is None or not rows.sampled:
        return "the older export has no rows with its key"
    if not rows.keys:
        return _RENUMBERED
    changes = {
        name: np.array(changed(rows.old[name], rows.new[name], {old.kind, new.kind}))
        for name, (old, new) in rows.columns.items()
    }
    found = Comparison(rows, changes)
    return _RENUMBERED if _is_renumbered(table, found) else found


def _is_renumbered(table: Table, found: Comparison) -> bool:
    """Whether the changed rows are other rows: found again elsewhere, or alike only by chance."""
    rows, changes = found.rows, found.changes
    if len(changes) < 2:
        return False
    moved = np.any(list(changes.values()), axis=0)
    old, new = (list(zip(*side.values(), strict=True)) for side in (rows.old, rows.new))
    uses, present = Counter(old), set(new)
    again = sum(uses[old[row]] == 1 and old[row] in present for row in np.flatnonzero(moved))
    if again >= max(_FEWEST_MOVED, moved.sum() / 2):
        return True
    if table.time_column in changes:
        moved = changes[table.time_column]
    if moved.sum() < _FEWEST_MOVED:
        return False
    kept = []
    for name, change in changes.items():
        chance = sum((n / len(old)) ** 2 for n in Counter(rows.old[name]).values())
        if chance < 0.5:  # the column tells rows apart
            kept.append(change[moved].mean() < (1 - chance) / 2)
    return len(kept) >= 2 and not any(kept)


def _evidence(case: Case, table: Table, ref: ColumnRef, found: Comparison) -> Evidence:
    rows, change = found.rows, found.changes[ref.column]
    parts = np.full(len(change), "all", object)
    if case.labels.starts and table.time_column in rows.new:
        column = table.columns[table.time_column]
        if column.kind.is_time:
            times = np.array(rows.new[column.name], float)
            dated = ~np.isnan(times)
            parts[dated] = np.array(SPLITS)[np.digitize(times[dated], case.labels.starts)]
    counts = {
        part: (int(change[among].sum()), int(among.sum()))
        for part in (*SPLITS, "all")
        if (among := parts == part).any()
    }
    row = int(np.flatnonzero(change)[-1])
    key = [table.columns[name] for name in table.primary_key]
    named = ", ".join(
        f"{table.name}.{column.name} = {time_text(int(value)) if column.kind.is_time else value}"
        for column, value in zip(key, rows.keys[row], strict=False)
    )
    cells = key_parts(case.engine, [(column, column) for column in key])
    where = " AND ".join(f"{c} = {literal(v)}" for c, v in zip(cells, rows.keys[row], strict=False))
    return Evidence(
        NAME,
        Basis.ROWS,
        f"{ref} differs from the older export in {change.sum():,} of {len(change):,} compared "
        "rows.",
        counts,
        named,
        case.engine.standalone(
            f"SELECT r.{quote(ref.column)} FROM {quote(table.name)} AS r WHERE {where}"
        ),
        shows_overwrite=len(set(map(str, compress(rows.old[ref.column], change)))) > 1,
    )
