"""A column that equals an aggregate of its row's children over all time.

## What it finds

An error where a column equals the count, existence, sum, mean, minimum or maximum of child rows
(also the count of one category, or the difference of two), and children after the prediction time
went into it. Where the *label* is such an aggregate of rows that the model sees, those are the
error.

An aggregate that was always complete by the prediction time is cleared.

## What passes

A value that children merely copy from their parent, and an amount that children pay off later:
unlike a sum, it is already there while the parent has no children.

## Remedy

Recompute the column as of the prediction time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from schemalint.engines.sql import equal_on, quote
from schemalint.model.aggregate import Aggregate, Fold
from schemalint.model.finding import Action, Clearance, Evidence, Remedy, Severity
from schemalint.model.route import Step
from schemalint.model.schema import ColumnRef, ForeignKey, Table
from schemalint.probes.cells import COLUMNS_PER_QUERY, Floats, fetch_rows, floats
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.folds import candidates, folded, totals
from schemalint.probes.evidence.tools.statistics import at_least, level
from schemalint.probes.evidence.tools.tally import cell, percent, tally_rows
from schemalint.probes.sampling import Integers

NAME = "recomputed-aggregate"

_PARENTS = 500  # screened; a match is then counted on the whole table
_MATCHING = 0.9  # deleted children keep real counters from matching everywhere
_HONEST = 0.6  # how often a column that is merely related may agree
_STRAY = 0.005
_ADDITIVE = (Fold.COUNT, Fold.EXISTS, Fold.SUM)  # 0, not null, without children


@dataclass(frozen=True)
class _Match:
    aggregate: Aggregate
    tolerance: float
    share: float


def check(case: Case) -> Iterator[Result]:
    measures = {table.name: _measures(case, table) for table in case.seen_tables}
    keys = [
        key
        for child in case.schema.tables.values()
        for key in child.foreign_keys
        if child.has_rows and measures.get(key.references)
    ]
    for table in case.seen_tables:
        own_keys = [key for key in keys if key.references == table.name]
        if not own_keys:
            continue
        rows = case.tables[table.name].rows
        rows = rows[:: -(-len(rows) // _PARENTS)]
        recomputed = {a: v for key in own_keys for a, v in _recompute(case, key, rows).items()}
        cells = fetch_rows(case.engine, table, measures[table.name], rows)
        tests = len(measures) * len(cells) * len(recomputed)
        aggregates, figures = list(recomputed), np.array(list(recomputed.values()))
        for ref, column in cells.items():
            if match := _best_match(column.values, aggregates, figures, level(NAME, tests)):
                yield from _judge(case, table, ref, match)


def _measures(case: Case, table: Table) -> list[ColumnRef]:
    refs = [ref for ref in case.suspects(table) if not case.names.is_settled(ref)]
    if table is case.entity and case.task.target:
        refs.append(case.task.target)
    return [ref for ref in refs if case.engine.number(case.schema.column(ref), "r")]


def _recompute(case: Case, key: ForeignKey, rows: Integers) -> dict[Aggregate, Floats]:
    """Every candidate along one key, for the given parents."""
    engine, child = case.engine, case.schema.tables[key.table]
    parent, asked = engine.numbered(case.schema.tables[key.references]), list(candidates(case, key))
    found: dict[Aggregate, Floats] = {}
    for start in range(0, len(asked), COLUMNS_PER_QUERY):
        batch = asked[start : start + COLUMNS_PER_QUERY]
        figures = ", ".join(f"{folded(engine, child, a)} AS a{i}" for i, a in enumerate(batch))
        ids, *arrays = engine.arrays(
            f"SELECT p.{parent.row}, {figures} "
            f"FROM {parent.relation} AS p JOIN {engine.table(child.name)} AS c "
            f"ON {engine.link(Step(key, True), 'p', 'c')} WHERE p.{parent.row} IN "
            f"(SELECT id FROM {engine.values({'id': rows.tolist()})} AS chosen) GROUP BY 1"
        )
        for aggregate, array in zip(batch, arrays, strict=True):
            values = np.full(len(rows), np.nan)
            values[np.searchsorted(rows, np.asarray(ids, np.int64))] = floats(array)
            found[aggregate] = np.nan_to_num(values) if aggregate.fold in _ADDITIVE else values
    return _without_copies(found) | _derived(found)


def _without_copies(found: dict[Aggregate, Floats]) -> dict[Aggregate, Floats]:
    """Leave out columns that each parent's children hold one value of: they copy the parent."""
    copied = set()
    for aggregate, lows in found.items():
        if aggregate.fold == Fold.MIN:
            highs = found[replace(aggregate, fold=Fold.MAX)]
            if (lows < highs).sum() < 0.1 * (~np.isnan(lows)).sum():
                copied.add(aggregate.column)
    return {a: v for a, v in found.items() if a.fold == Fold.COUNT or a.column not in copied}


def _derived(found: dict[Aggregate, Floats]) -> dict[Aggregate, Floats]:
    counts = {a: values for a, values in found.items() if a.fold == Fold.COUNT}
    derived = {replace(a, fold=Fold.EXISTS): np.minimum(values, 1) for a, values in counts.items()}
    for column in dict.fromkeys(a.column for a in counts if a.column):
        own = sorted((a for a in counts if a.column == column), key=lambda a: -counts[a].sum())
        for plus, minus in permutations(own[:8], 2):
            derived[replace(plus, minus=minus.category)] = counts[plus] - counts[minus]
    return derived


def _best_match(
    values: Floats, aggregates: list[Aggregate], figures: Floats, alpha: float
) -> _Match | None:
    """`figures` has a row for each aggregate, and like `values` a place for each parent."""
    present = ~np.isnan(values)
    distinct, counts = np.unique(values[present], return_counts=True)
    if len(distinct) < 2:
        return None
    values, usual = values[present], distinct[counts.argmax()]
    table = figures if present.all() else figures.compress(present, axis=1)
    rounding = next((0.5 / 10**d for d in (1, 2, 3, 4) if (values.round(d) == values).all()), 0.0)
    tolerance = 1e-4 + (rounding if (values % 1).any() else 0.0)
    # Rows where both hold the usual value, such as 0, would make any rare count look alike.
    telling = (values != usual) | ((table != usual) & ~np.isnan(table))
    hits, trials = (telling & (np.abs(table - values) <= tolerance)).sum(1), telling.sum(1)
    best = int((hits / trials).argmax())
    others = np.delete(counts, counts.argmax())
    by_chance = float(((others / others.sum()) ** 2).sum())
    honest = min(_HONEST, 3 * by_chance)
    share = hits[best] / trials[best]
    if share < _MATCHING or at_least(hits[best], trials[best], honest) >= alpha:
        return None
    return _Match(aggregates[best], tolerance, share)


def _judge(case: Case, table: Table, ref: ColumnRef, match: _Match) -> Iterator[Result]:
    engine, aggregate = case.engine, match.aggregate
    key, child = aggregate.key, case.schema.tables[aggregate.key.table]
    linked = equal_on("r", "a", zip(key.referenced_columns, key.columns, strict=True))
    join = f"LEFT JOIN {totals(engine, child, aggregate)} AS a ON {linked}"
    value = "COALESCE(a.__value, 0)" if aggregate.fold in _ADDITIVE else "a.__value"
    equal = f"ABS({cell(case, ref)} - {value}) <= {match.tolerance!r}"
    filled = f"r.{quote(ref.column)} IS NOT NULL"
    if aggregate.fold == Fold.SUM:
        childless = tally_rows(case, table, equal, f"{filled} AND a.__complete IS NULL", join)
        if (
            childless.rows >= 3
            and childless.share < 0.5
            and child.time_column
            and not _is_tied(case, key)
        ):
            return
    tally = tally_rows(case, table, equal, filled, join)
    summary = f"{ref} equals {aggregate} over all time in {tally} rows"
    case.aggregates[ref] = aggregate, tally.evidence(NAME, f"{summary}.")
    if ref == case.task.target:
        yield from _gives_the_label(case, aggregate, case.aggregates[ref][1])
    elif child.time_column and case.reach.is_timed:
        early, late = _as_of(case, table, join, equal)
        if late > _STRAY * (early + late) and late >= 3:
            share = percent(early / (early + late))
            evidence = tally.evidence(NAME, f"{summary}, and as of the prediction time in {share}.")
            remedy = Remedy(
                Action.RECOMPUTE, f"Recompute {ref} as of the prediction time.", aggregate
            )
            message = f"{ref} covers rows of {child.name} written after the prediction time."
            yield case.finding(Severity.ERROR, [ref], message, remedy, evidence)
        elif not late:
            summary += ", and was complete by the time of every sampled prediction that sees it."
            yield Clearance(ref, tally.evidence(NAME, summary))


def _is_tied(case: Case, key: ForeignKey) -> bool:
    """Whether the children that the model sees along a key share the prediction's time."""
    routes = [n for n in case.routes_to(key.table) if n.route.steps[-1:] == (Step(key, True),)]
    return bool(routes) and routes[0].is_tied.mean() > 0.9


def _as_of(case: Case, table: Table, join: str, equal: str) -> tuple[int, int]:
    """Of the sampled sightings of a matching row: those after its last child, and those before."""
    rows, numbered = case.tables[table.name].rows, case.engine.numbered(table)
    ids, complete = case.engine.arrays(
        f"SELECT r.{numbered.row}, a.__complete FROM {numbered.relation} AS r {join} WHERE {equal} "
        f"AND r.{numbered.row} IN (SELECT id FROM {case.engine.values({'id': rows.tolist()})} AS c)"
    )
    completed = np.full(len(rows), np.nan)
    completed[np.searchsorted(rows, np.asarray(ids, np.int64))] = np.nan_to_num(
        floats(complete), nan=-np.inf
    )
    neighbours = case.routes_to(table.name)
    counts = []
    for one in neighbours:
        wait = completed[case.tables[table.name].positions(one)] - case.seeds.time[one.seed]
        counts.append((int((wait <= 0).sum()), int((wait > 0).sum())))
    return next((pair for pair in counts if pair[1] >= 3), max(counts, key=lambda pair: pair[1]))


def _gives_the_label(case: Case, aggregate: Aggregate, evidence: Evidence) -> Iterator[Result]:
    key = aggregate.key
    own = [n for n in case.routes_to(key.table) if n.route.steps == (Step(key, True),)]
    if not own or len(np.unique(own[0].seed)) < max(3, 0.01 * len(case.seeds)):
        return
    parts = [ColumnRef(key.table, aggregate.column)] if aggregate.column else list(key.refs)
    if all(ref in case.names.suspects and not case.names.is_clock(ref) for ref in parts):
        dated = case.schema.tables[key.table].time_column and own[0].is_tied.mean() > 0.9
        action = Action.MASK if dated else Action.DROP
        text = f"Hide the rows of {key.table} that belong to the predicted row, or date them later."
        message = f"The label is computed from {parts[0]}, on rows that the model sees."
        yield case.finding(
            Severity.ERROR,
            parts,
            message,
            Remedy(action, text, is_for_rows=True),
            evidence,
            own[0].route,
        )
