"""A parent's column that knows the luck in its children's labels.

## What it finds

The mean label of a parent's children is a reliable part plus sampling noise. An honest column can
explain only the first. An error where a column of a parent or grandparent leaves significantly less
unexplained than that noise: it was computed from those very labels, however weakly it correlates
with any one of them. Means and totals are tried, over all labelled rows and over support alone.

The noise is measured within each nearest parent, after taking out the trend in time. The test
assumes independent siblings, so it is skipped where parents' means vary less than sampling predicts,
as ranks, shares and quotas do. Its power falls with fewer parents and with noise added to the column.

## What passes

The same figure from an earlier period, and any true trait of the parent.

## Remedy

Recompute the column from labels known at the prediction time, or drop it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from schemalint.model.finding import Finding, Severity
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef, Skipped
from schemalint.model.task import TableLabel
from schemalint.probes.cells import Cells, Floats, floats
from schemalint.probes.evidence.case import Case, Result, from_rows
from schemalint.probes.evidence.tools.statistics import Flags, codes, level, variance_ratio_below
from schemalint.probes.evidence.tools.tally import alias, key_of, predictions
from schemalint.probes.evidence.tools.views import View, own_views
from schemalint.rules.reasoning import remedies

NAME = "noise-ceiling"

_FEWEST_PARENTS = 10
_CEILING = (
    0.85  # of the noise; siblings that are slightly dependent can bring an honest column near 1
)
_TIME_BINS = 20
_MOST_CLASSES = 3
_SCOPES = {"labelled": "TRUE", "support": "l.split < 2"}
_MAIN_TEST = 0.6  # of a column's level: the mean over all labelled rows, weighted by size


@dataclass(frozen=True)
class _Parents:
    position: np.ndarray[tuple[int], np.dtype[np.int64]]
    size: Floats
    mean: Floats
    noise: Floats  # the variance of the mean
    dof: Floats  # behind that variance

    def where(self, kept: Flags) -> "_Parents":
        return _Parents(*(getattr(self, name)[kept] for name in self.__annotations__))


def check(case: Case) -> Iterator[Result]:
    repeats = isinstance(case.task.label, TableLabel)
    views = [v for v in own_views(case) if (v.route.hops or repeats) and case.suspects(v.table)]
    views = [view for view in views if len(np.unique(view.position)) >= _FEWEST_PARENTS]
    labels = _label_forms(case)
    alpha = level(NAME, len(labels) * sum(len(case.suspects(view.table)) for view in views))
    found: set[ColumnRef] = set()
    for view, label in ((view, label) for view in views for label in labels):
        sql, by_scope = _parents(case, view, label)
        if _are_dependent(by_scope["labelled"]):
            why = "their mean labels vary less than sampling predicts, so siblings are not independent"
            yield Skipped(f"the noise ceiling along {view.route} for task {case.task.name}", why)
            continue
        for ref in case.suspects(view.table):
            if ref not in found and (finding := _test(case, view.route, ref, by_scope, alpha, sql)):
                found.add(ref)
                yield finding


def _label_forms(case: Case) -> list[str]:
    if case.labels.classes <= 2:
        return ["l.y"]
    commonest = np.argsort(-np.bincount(case.seeds.y.astype(int)), kind="stable")[:_MOST_CLASSES]
    return ["l.y", *(f"CASE WHEN l.y = {label} THEN 1.0 ELSE 0.0 END" for label in commonest)]


def _parents(case: Case, view: View, label: str) -> tuple[str, dict[str, _Parents]]:
    engine, route, times = case.engine, view.route, case.seeds.time
    parent = f"r.{engine.numbered(view.table).row}"
    # An honest column may know how its parents differ, so the noise is taken within those.
    nearest = 0 if isinstance(case.task.label, TableLabel) else 1
    near = next(n for n in case.sample.routes if n.route.steps == route.steps[:nearest])
    labelled = sum(case.labels.counts.labelled.values())
    has_siblings = len(np.unique(near.row)) < 0.7 * len(near.row) or labelled > 2 * len(times)
    table = case.schema.tables[near.route.table]
    family = key_of(case, table, alias(route, nearest)) if has_siblings else parent
    period = "l.t"
    if len(np.unique(times)) > labelled / 50:
        width = int(np.ptp(times)) // min(_TIME_BINS, labelled // 50 + 1) + 1
        period = f"FLOOR((l.t - {times.min()}) / {width}.0)"
    centre = 0.0 if case.labels.classes else float(np.median(case.seeds.y))
    rows = (
        f"SELECT {parent} AS parent, {family} AS family, l.split, {label} - {centre!r} AS y, "
        f"{label} - AVG({label}) OVER (PARTITION BY {period}) AS e FROM {predictions(case, route)}"
    )
    inner, outer = [], []
    for i, among in enumerate(_SCOPES.values()):
        y, e = (f"CASE WHEN {among} THEN l.{name} END" for name in "ye")
        inner.append(
            f"COUNT({y}) AS n{i}, SUM({y}) AS y{i}, SUM({e} * {e}) - SUM({e}) * AVG({e}) AS s{i}"
        )
        outer.append(
            f"SUM(n{i}) AS size{i}, SUM(y{i}) AS total{i}, SUM(s{i}) AS squares{i}, "
            f"SUM(CASE WHEN n{i} > 0 THEN n{i} - 1 END) AS dof{i}"
        )
    families = f"SELECT parent, {', '.join(inner)} FROM ({rows}) AS l GROUP BY parent, family"
    sql = f"SELECT parent, {', '.join(outer)} FROM ({families}) AS families GROUP BY parent"
    sampled = case.tables[view.table.name].rows
    chosen = engine.values({"id": sampled[np.unique(view.position)].tolist()})
    ids, *sums = engine.arrays(
        f"{sql} HAVING parent IN (SELECT id FROM {chosen} AS c) ORDER BY parent"
    )
    position, by_scope = np.searchsorted(sampled, np.asarray(ids, np.int64)), {}
    for i, scope in enumerate(_SCOPES):
        size, total, squares, dof = map(floats, sums[4 * i : 4 * i + 4])
        kept = dof >= 1
        size, dof = size[kept], dof[kept]
        noise = squares[kept].clip(0) / dof / size
        by_scope[scope] = _Parents(position[kept], size, total[kept] / size, noise, dof)
    return engine.standalone(sql), by_scope


def _unexplained(parents: _Parents, design: Floats, weights: Floats) -> tuple[float, float]:
    """What a fit leaves, as a share of the sampling noise, and the chance of so little."""
    expected = weights * parents.noise
    squares = expected**2 * parents.dof / (parents.dof + 2)  # unbiased for the true square
    if len(weights) < _FEWEST_PARENTS or not squares.sum():
        return 1.0, 1.0
    root = np.sqrt(weights)
    fitted, _, terms, _ = np.linalg.lstsq(design * root[:, None], parents.mean * root)
    left = float(weights @ (parents.mean - design @ fitted) ** 2)
    # Satterthwaite: unequal parents count as fewer equal ones.
    count = min(expected.sum() ** 2 / squares.sum(), len(weights))
    if count < terms + 2:
        return 1.0, 1.0
    ratio = left / expected.sum() * count / (count - terms)
    if ratio >= 1:
        return ratio, 1.0
    measured = expected.sum() ** 2 / (squares / parents.dof).sum()
    return ratio, variance_ratio_below(ratio, count - terms, measured)


def _are_dependent(parents: _Parents) -> bool:
    ratio, chance = _unexplained(parents, np.ones((len(parents.size), 1)), parents.size)
    return ratio < _CEILING and chance < 0.001


def _designs(cells: Cells, x: Floats, size: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Ways to read a mean from the column, each with what it is compared against."""
    one = np.ones((len(x), 1))
    distinct, index = codes(x)
    if cells.texts is not None:
        if 1 < len(distinct) <= len(x) / 4:
            yield np.eye(len(distinct))[index], one
        return
    if len(distinct) < 2:
        return
    z = (x - x.mean()) / x.std()
    yield np.column_stack([one, z]), one
    yield np.column_stack([one, 1 / size, z / size]), np.column_stack([one, 1 / size])
    if len(x) >= 5 * _FEWEST_PARENTS:  # a rank, a logit or a grade made from the mean
        knots = np.unique(np.quantile(z, np.linspace(0, 1, 7)[:-1]))
        yield np.column_stack([one, np.maximum(z[:, None], knots)]), one


def _test(
    case: Case, route: Route, ref: ColumnRef, by_scope: dict[str, _Parents], alpha: float, sql: str
) -> Finding | None:
    cells, tries = case.cells(ref), []
    for scope, all_parents in by_scope.items():
        parents = all_parents.where(~np.isnan(cells.values[all_parents.position]))
        if len(parents.size) >= _FEWEST_PARENTS:
            for design, blind in _designs(cells, cells.values[parents.position], parents.size):
                tries += [
                    (scope, parents, design, blind, w) for w in (parents.size, parents.size**0)
                ]
    for index, (scope, parents, design, blind, weights) in enumerate(tries):
        ratio, chance = _unexplained(parents, design, weights)
        share = _MAIN_TEST if index == 0 else (1 - _MAIN_TEST) / (len(tries) - 1)
        if chance >= alpha * share or ratio >= _CEILING * min(
            1, _unexplained(parents, blind, weights)[0]
        ):
            continue
        summary = (
            f"Over {len(weights):,} rows of {ref.table}, {ref} leaves unexplained only {ratio:.2f} of "
            f"the sampling noise in the mean of their {scope} rows; an honest column leaves all of it "
            f"(p {'< 1e-12' if chance < 1e-12 else f'= {chance:.0e}'})."
        )
        message = f"{ref} was computed from the labels that are being predicted."
        evidence = replace(from_rows(NAME, summary), sql=sql)
        return case.finding(
            Severity.ERROR, [ref], message, remedies.recompute(ref), evidence, route
        )
    return None
