"""A key or column whose order, among rows that share a parent and a time, is the label's order.

## What it finds

An error where sorting such siblings by one column sorts them by the label: results numbered in
finishing order, or lap times that a rank was made from. Rows of one time are compared only with
each other, so a key that merely follows the clock passes. A column that orders only the rows on
which such a leak is empty is found too.

In some split, 97% of neighbouring siblings must be in order, and significantly more than 90%.

## What passes

Strong predictors: they mix up close neighbours. A panel that lists the same things in the same
order every time.

## Remedy

Renumber a key at random within each parent. Mask a column on the predicted row and its ties.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from schemalint.engines.sql import quote, scramble
from schemalint.model.finding import Action, Finding, Remedy, Severity
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef, ForeignKey
from schemalint.model.task import SPLITS, TableLabel
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.statistics import at_least, codes, correlation, level
from schemalint.probes.evidence.tools.tally import Tally, cell, key_of, percent, predictions, tally
from schemalint.probes.evidence.tools.views import View, own_key, own_views, ranks
from schemalint.probes.sampling import Integers, distinct_pairs
from schemalint.rules.reasoning import remedies

NAME = "sibling-order"

_IN_ORDER, _HONEST = 0.97, 0.9
_SMALLEST_FAMILY = 4  # on average; a pair is put in order by any strong predictor
_FEWEST_PAIRS = 20
_MOST_ROWS = 200_000  # beyond it, whole families are sampled
_MOST_UNSCREENED = 10
_ROUNDS = 3  # each among the rows where the last round's leak is empty


def check(case: Case) -> Iterator[Result]:
    is_ordered = case.labels.classes <= 2 or _is_ordinal(case)
    if isinstance(case.task.label, TableLabel) or not is_ordered:
        return
    entity = case.entity
    refs = [*own_key(case), *case.suspects(entity)]
    keys: list[ForeignKey | None] = [
        key for key in entity.foreign_keys if all(r in case.names.suspects for r in key.refs)
    ]
    keys += [None] if case.reach.is_timed else []
    alpha = level(NAME, 2 * len(SPLITS) * _ROUNDS * len(refs) * len(keys))
    has_families = cache(lambda key: _has_families(case, key))
    for key in keys:
        view = next(own_views(case))
        for round_ in range(_ROUNDS):
            gaps = []
            for ref in list(_candidates(case, view, key, refs, blind=round_ == 0)):
                if has_families(key) and (finding := _confirm(case, view, key, ref, alpha)):
                    refs.remove(ref)
                    gaps += [ref] if np.isnan(view.values(ref)).any() else []
                    yield finding
            if not gaps:
                break
            view = view.where(np.isnan(view.values(gaps[0])), f"{cell(case, gaps[0])} IS NULL")


def _candidates(
    case: Case, view: View, key: ForeignKey | None, refs: list[ColumnRef], *, blind: bool
) -> Iterator[ColumnRef]:
    """Those in order in the sample and, if `blind`, a few that it holds too few siblings for."""
    unscreened = _MOST_UNSCREENED if blind else 0
    for ref in refs:
        pairs, in_order = _screen(case, view, key, ref)
        if pairs < _FEWEST_PAIRS and unscreened:
            unscreened -= 1
            yield ref
        elif in_order:
            yield ref


def _is_ordinal(case: Case) -> bool:
    """Whether classes are single digits, which their indexes keep in order."""
    target = case.task.target
    return target is not None and case.schema.column(target).kind.is_number


def _family(case: Case, key: ForeignKey | None) -> str:
    return ", ".join(["l.t", *(f"r.{quote(column)}" for column in (key.columns if key else ()))])


def _source(case: Case, key: ForeignKey | None, among: str) -> str:
    rows = sum(case.labels.counts.labelled.values())
    conditions = [among, *(f"r.{quote(c)} IS NOT NULL" for c in (key.columns if key else ()))]
    if rows > _MOST_ROWS and case.reach.is_timed:
        conditions.append(f"{scramble(0, 'l.t')} % {rows // _MOST_ROWS + 1} = 0")
    return f"{predictions(case, Route(case.entity.name))} WHERE {' AND '.join(conditions)}"


def _has_families(case: Case, key: ForeignKey | None) -> bool:
    sizes = f"SELECT COUNT(*) AS n FROM {_source(case, key, 'TRUE')} GROUP BY {_family(case, key)}"
    [size] = case.engine.row(f"SELECT AVG(n) FROM ({sizes}) AS sizes")
    return bool(size and size >= _SMALLEST_FAMILY)


def _neighbours(
    case: Case, view: View, key: ForeignKey | None, ref: ColumnRef
) -> tuple[Integers, Integers]:
    """The sample's siblings that are next to each other by a column, and differ in label."""
    family: Integers = case.seeds.time[view.seed]
    for part in key.refs if key else ():
        family = distinct_pairs(family, codes(view.values(part))[1])[1]
    values = view.values(ref)
    order = np.lexsort((values, family))
    order = order[~np.isnan(values[order])]
    a, b = order[:-1], order[1:]
    compared = (family[a] == family[b]) & (values[a] != values[b]) & (view.y[a] != view.y[b])
    return a[compared], b[compared]


def _screen(case: Case, view: View, key: ForeignKey | None, ref: ColumnRef) -> tuple[int, bool]:
    """The neighbouring pairs in the sample, and whether the newest split or all are in order."""
    a, b = _neighbours(case, view, key, ref)
    rises = view.y[b] > view.y[a]
    parts = [rises, rises[case.seeds.split[view.seed[b]] == 2]]
    shares = [part.mean() for part in parts if len(part) >= _FEWEST_PAIRS]
    return len(a), any(max(share, 1 - share) > _HONEST for share in shares)


def _is_one_witness(case: Case, view: View, key: ForeignKey | None, ref: ColumnRef) -> bool:
    """Whether every family holds the same few things in the same order, as a panel does."""
    a, b = _neighbours(case, view, key, ref)
    for other in case.suspects(case.entity, keys=True) if len(a) >= _FEWEST_PAIRS else ():
        is_thing = other.column in case.entity.key_columns or case.cells(other).texts is not None
        if is_thing and other != ref and other not in case.shown():
            things = codes(view.values(other))[1]
            pairs = len(distinct_pairs(things[a], things[b])[0])
            is_repeated = pairs < min(len(a) / 4, 2 * len(np.unique(things[a])))
            if is_repeated and (things[a] != things[b]).mean() > 0.9:
                return True
    return False


def _confirm(
    case: Case, view: View, key: ForeignKey | None, ref: ColumnRef, alpha: float
) -> Finding | None:
    value, name = cell(case, ref), key_of(case, case.entity, "r")
    source = _source(case, key, f"{view.among} AND {value} IS NOT NULL")
    window = f"OVER (PARTITION BY {_family(case, key)} ORDER BY {value}, l.entity_row)"
    neighbours = (
        f"(SELECT l.split, {name} AS id, {value} AS x, LAG({value}) {window} AS x0, l.y, "
        f"LAG(l.y) {window} AS y0 FROM {source}) "
        "AS pairs WHERE x <> x0 AND y <> y0"
    )
    counted = tally(case, case.entity, neighbours, "split", "y > y0", "id")
    if counted.share < 0.5:
        counted = tally(case, case.entity, neighbours, "split", "y < y0", "id")
    split = _best_split(counted, alpha)
    # A few well-separated levels, such as short and long haul, are in order and honest.
    filled = (
        sum(case.labels.counts.labelled.values())
        * (~np.isnan(view.values(ref))).sum()
        / len(case.seeds)
    )
    is_coarse = counted.rows < min(filled, _MOST_ROWS / 2) / 2
    if split is None or (
        is_coarse
        and abs(correlation(ranks(view.values(ref)), ranks(view.y))) > 0.7
        and len(codes(view.y)[0]) > 2
    ):
        return None
    if _is_one_witness(case, view, key, ref):
        return None
    hits, pairs = counted.counts[split]
    siblings = f"of one {key.references} and time" if key else "of one time"
    summary = (
        f"Among rows {siblings}, the order of {ref} is the order of the label for "
        f"{percent(hits / pairs)} of {pairs:,} neighbouring pairs in the {split} split."
    )
    remedy = remedies.mask(ref)
    if ref.column in case.entity.primary_key:
        remedy = Remedy(
            Action.RENUMBER, f"Renumber {ref} at random among rows {siblings}.", key=key
        )
    message = f"The order of {ref} gives the label away."
    return case.finding(Severity.ERROR, [ref], message, remedy, counted.evidence(NAME, summary))


def _best_split(counted: Tally, alpha: float) -> str | None:
    passing = [
        split
        for split, (hits, pairs) in counted.counts.items()
        if hits >= _IN_ORDER * pairs and at_least(hits, pairs, _HONEST) < alpha
    ]
    return passing[-1] if passing else None
