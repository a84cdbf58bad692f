"""Figures that two tables both hold about the same parents at the same time."""

from collections.abc import Iterator, Sequence

import numpy as np

from schemalint.engines.sql import quote
from schemalint.model.schema import ColumnRef, ForeignKey, Table
from schemalint.probes.cells import floats
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.statistics import at_least
from schemalint.probes.evidence.tools.tally import Tally, cell, key_of, split_at, tally

_GROUPS = 3000  # the newest, for the screen
_MOST_COLUMNS = 40
_MATCHING, _HONEST = 0.8, 0.5


def shared_keys(one: Table, other: Table) -> list[tuple[ForeignKey, ForeignKey]]:
    """For each parent that both refer to by one plain key, those two keys."""

    def by_parent(table: Table) -> dict[str, ForeignKey]:
        parents = [key.references for key in table.foreign_keys]
        plain = [
            key for key in table.foreign_keys if len(key.columns) == 1 and not key.discriminator
        ]
        return {key.references: key for key in plain if parents.count(key.references) == 1}

    theirs = by_parent(other)
    return [(key, theirs[parent]) for parent, key in by_parent(one).items() if parent in theirs]


def restated(
    case: Case, leaks: Sequence[ColumnRef], table: Table, alpha: float
) -> Iterator[tuple[ColumnRef, ColumnRef, bool, Tally]]:
    """The table's columns that equal a leak, summed over the shared parents, or grow by it.

    Gives the column, the leak, whether it is a running total, and the rows that match.
    """
    source = case.schema.tables[leaks[0].table]
    pairs = shared_keys(source, table)
    own = [ref for ref in case.suspects(table) if case.cells(ref).kind.is_number][:_MOST_COLUMNS]
    leaks = [ref for ref in leaks if case.schema.column(ref).kind.is_number][:_MOST_COLUMNS]
    if not (pairs and own and leaks):
        return
    keys = [f"k{index}" for index in range(len(pairs))]
    subjects = [
        k
        for k, (key, _) in zip(keys, pairs, strict=True)
        if not case.schema.tables[key.references].time_column
    ]
    window = f"OVER ({'PARTITION BY ' + ', '.join(subjects) if subjects else ''} ORDER BY t)"
    steps = ", ".join(f"v{i} - LAG(v{i}) {window} AS d{i}" for i in range(len(own)))
    # Staged, or SQLite would take both for a few groups and try every pair of them.
    leaked = case.engine.stage(_sums(case, source, [a for a, _ in pairs], leaks))
    sums = _sums(case, table, [b for _, b in pairs], own)
    stepped = case.engine.stage(f"SELECT sums.*, {steps} FROM ({sums}) AS sums")
    same = " AND ".join(f"a.{key} = b.{key}" for key in [*keys, "t"])
    joined = f"{leaked} AS a JOIN {stepped} AS b ON {same}"
    theirs = [f"a.v{i}" for i in range(len(leaks))]
    figures = [f"b.{kind}{i}" for kind in "vd" for i in range(len(own))]
    select = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate([*theirs, *figures]))
    order = ", ".join(f"a.{key}" for key in keys)
    arrays = case.engine.arrays(
        f"SELECT {select} FROM {joined} ORDER BY a.t DESC, {order} LIMIT {_GROUPS}"
    )
    values, found = np.array([floats(array) for array in arrays]), set()
    for index, figure in enumerate(figures):
        ref, mine = own[index % len(own)], values[len(leaks) + index]
        for leak, their_sql, their in zip(leaks, theirs, values, strict=False):
            both = ~(np.isnan(mine) | np.isnan(their))
            distinct, counts = np.unique(their[both], return_counts=True)
            if ref in found or len(distinct) < 5:
                continue
            usual = distinct[counts.argmax()]
            telling = both & ((their != usual) | (mine != usual))
            hits, size = int((np.abs(mine - their)[telling] < 1e-6).sum()), int(telling.sum())
            tests = len(figures) * len(leaks)
            if hits >= _MATCHING * size and at_least(hits, size, _HONEST) < alpha / tests:
                found.add(ref)
                split = split_at(case, "a.t")
                rows = f"{joined} WHERE {figure} - {their_sql} IS NOT NULL"
                counted = tally(
                    case, table, rows, split, f"ABS({figure} - {their_sql}) < 0.000001", "b.id"
                )
                yield ref, leak, index >= len(own), counted


def _sums(case: Case, table: Table, keys: Sequence[ForeignKey], refs: Sequence[ColumnRef]) -> str:
    groups = [f"r.{quote(key.columns[0])}" for key in keys] + [str(case.engine.time_of(table, "r"))]
    named = [f"{sql} AS k{i}" for i, sql in enumerate(groups[:-1])] + [f"{groups[-1]} AS t"]
    sums = [f"SUM({cell(case, ref)}) AS v{i}" for i, ref in enumerate(refs)]
    return (
        f"SELECT {', '.join([*named, *sums])}, MIN({key_of(case, table, 'r')}) AS id "
        f"FROM {case.engine.numbered(table).relation} AS r GROUP BY {', '.join(groups)}"
    )
