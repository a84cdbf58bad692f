"""A parent's column that knows the luck in its children's labels.

## What it finds

The mean label of a parent's children is a reliable part plus sampling noise. An honest column can
explain only the first. An error where a column of a parent or grandparent leaves significantly less
unexplained than that noise: it was computed from those very labels, however weakly it correlates
with any one of them. Means and totals are tried, over all labelled rows and over support alone. A
value that all of a parent's children in another table repeat counts as the parent's.

The noise is measured within each nearest parent, after taking out the trend in time. The test
assumes independent siblings, so it is skipped where parents' means vary less than sampling
predicts, as ranks, shares and quotas do. Its power falls with fewer parents and with noise added to
the column. Where the siblings are one entity's labels over time, half the noise counts as luck.

## What passes

The same figure from an earlier period, and any true trait of the parent. Differences between
siblings are not counted as luck where every parent has the same mix, as with the weekdays and
products of a panel, or where the column knows the mix, as the total of an order's lines does.

## Remedy

Recompute the column from labels known at the prediction time, or drop it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from schemalint.model.finding import Finding, Severity
from schemalint.model.schema import ColumnRef, Skipped
from schemalint.model.task import TableLabel
from schemalint.probes.cells import Cells, Floats
from schemalint.probes.evidence.case import Case, Result, from_rows
from schemalint.probes.evidence.tools.ceiling import Fit
from schemalint.probes.evidence.tools.families import Families, Parents
from schemalint.probes.evidence.tools.statistics import codes, level
from schemalint.probes.evidence.tools.strength import strengths
from schemalint.probes.evidence.tools.tally import alias, cell, constant
from schemalint.probes.evidence.tools.views import View, leads_up, own_views
from schemalint.rules.reasoning import remedies

NAME = "noise-ceiling"

_FEWEST_PARENTS = 10
_CEILING = 0.85  # of the noise: slightly dependent siblings can bring an honest column under 1
_LUCK_IN_A_SERIES = 0.5  # one entity's labels follow a course, such as a career, that its age tells
_MOST_CLASSES = 3
_MOST_TRAITS = 4  # of the predicted row, the strongest
_FEW_VALUES = 16
# Of a column's level, for its mean over all labelled rows: weighted by size, and unweighted.
_MAIN_SHARES = (0.45, 0.35)


def check(case: Case) -> Iterator[Result]:
    repeats = isinstance(case.task.label, TableLabel)
    views = [view for view in own_views(case) if view.route.hops or repeats]
    views = [view for view in views if len(np.unique(view.position)) >= _FEWEST_PARENTS]
    columns = [dict(_columns_about(case, view)) for view in views]
    labels = _label_forms(case)
    alpha = level(NAME, len(labels) * sum(map(len, columns)))
    found: set[ColumnRef] = set()
    for view, own in zip(views, columns, strict=True):
        families = Families(view)
        usable = [y for y in labels if own and not _are_dependent(families.measure(y)["labelled"])]
        if own and not usable:
            yield Skipped(
                f"the noise ceiling along {view.route} for task {case.task.name}",
                "their mean labels vary less than sampling predicts, "
                "so siblings are not independent",
            )
        for label in usable:
            for ref, cells in own.items():
                if ref not in found and (finding := _test(families, label, ref, cells, alpha)):
                    found.add(ref)
                    yield finding


def _columns_about(case: Case, view: View) -> Iterator[tuple[ColumnRef, Cells]]:
    """The parent's own columns, and those that its children in other tables all repeat."""
    yield from ((ref, case.cells(ref)) for ref in case.suspects(view.table))
    for children in case.sample.routes:
        route, table = children.route, case.schema.tables[children.route.table]
        if route.steps[:-1] != view.route.steps or leads_up(route) or table is case.entity:
            continue
        position, first = np.unique(case.tables[table.name].positions(children), return_index=True)
        parent = view.position[children.via[first]]
        if len(parent) - len(np.unique(parent)) < _FEWEST_PARENTS:
            continue  # with no siblings to compare, any column would seem repeated
        for ref in case.suspects(table):
            cells, values = case.cells(ref), np.full(len(case.tables[view.table.name].rows), np.nan)
            values[parent] = cells.values[position]
            if np.array_equal(values[parent], cells.values[position], equal_nan=True):
                yield ref, replace(cells, values=values)


def _label_forms(case: Case) -> list[str]:
    if not case.labels.classes:  # centred, so that sums of squares keep their precision
        return [f"(l.y - {constant(float(np.median(case.seeds.y)))})"]
    if case.labels.classes <= 2:
        return ["l.y"]
    commonest = np.argsort(-np.bincount(case.seeds.y.astype(int)), kind="stable")[:_MOST_CLASSES]
    return ["l.y", *(f"CASE WHEN l.y = {label} THEN 1.0 ELSE 0.0 END" for label in commonest)]


def _are_dependent(parents: Parents) -> bool:
    if len(parents.size) < _FEWEST_PARENTS:
        return False
    fit = Fit(parents, np.ones((len(parents.size), 1)), parents.size)
    return fit.ratio < _CEILING and fit.chance() < 0.001


def _test(
    families: Families, label: str, ref: ColumnRef, cells: Cells, alpha: float
) -> Finding | None:
    case = families.case
    tries = list(_fits(cells, families.measure(label)))
    for _, fit, blind in tries[:1]:
        # Less what so few parents would give a useless column by chance.
        share = 1 - fit.ratio / max(blind.ratio, 1e-9) - 5 / len(fit.weights)
        case.parent_fits[ref] = max(case.parent_fits.get(ref, 0.0), share)
    others = len(tries) - len(_MAIN_SHARES)
    for index, (scope, fit, blind) in enumerate(tries):
        is_main = index < len(_MAIN_SHARES)
        limit = alpha * (_MAIN_SHARES[index] if is_main else (1 - sum(_MAIN_SHARES)) / others)
        if fit.ratio >= _CEILING * min(1, blind.ratio) or fit.chance() >= limit:
            continue
        luck = _luck(families, label, scope, fit)
        if fit.ratio >= _CEILING * luck or (chance := fit.chance(luck)) >= limit:
            continue
        p_value = "< 1e-12" if chance < 1e-12 else f"= {chance:.0e}"
        summary = (
            f"Over {len(fit.weights):,} rows of {families.view.table.name}, {ref} leaves "
            f"unexplained only {fit.ratio / luck:.2f} of the sampling noise in the mean of their "
            f"{scope} rows; an honest column leaves all of it (p {p_value})."
        )
        evidence = replace(from_rows(NAME, summary), sql=case.reproducible(families.sql(label)))
        route = families.view.route if ref.table == families.view.table.name else None
        message = f"{ref} was computed from the labels that are being predicted."
        return case.finding(
            Severity.ERROR, [ref], message, remedies.recompute(ref), evidence, route
        )
    return None


def _fits(cells: Cells, by_scope: dict[str, Parents]) -> Iterator[tuple[str, Fit, Fit]]:
    """Each way to fit the column, likeliest first, with the same fit made without it."""
    for scope, everyone in by_scope.items():
        parents = everyone.where(~np.isnan(cells.values[everyone.position]))
        if len(parents.size) < _FEWEST_PARENTS:
            continue
        for design, blind in _designs(cells, cells.values[parents.position], parents.size):
            for weights in (parents.size, np.ones(len(parents.size))):
                yield scope, Fit(parents, design, weights), Fit(parents, blind, weights)


def _designs(cells: Cells, x: Floats, size: Floats) -> Iterator[tuple[Floats, Floats]]:
    one = np.ones((len(x), 1))
    distinct, index = codes(x)
    if len(distinct) < 2:
        return
    if cells.texts is not None:
        if len(distinct) <= min(len(x) / 4, _FEW_VALUES**2):
            yield np.eye(len(distinct))[index], one
        return
    z = (x - x.mean()) / x.std()
    yield np.column_stack([one, z]), one
    yield np.column_stack([one, 1 / size, z / size]), np.column_stack([one, 1 / size])  # a total
    if len(x) >= 5 * _FEWEST_PARENTS:  # a rank, a logit or a grade made from the mean
        knots = np.unique(np.quantile(z, np.linspace(0, 1, 7)[:-1]))
        yield np.column_stack([one, np.maximum(z[:, None], knots)]), one


def _luck(families: Families, label: str, scope: str, fit: Fit) -> float:
    """The share of the differences between siblings that an honest column cannot know."""

    def measured(figure: str) -> Fit | None:
        parents = families.measure(figure)[scope]
        parents = parents.where(np.isin(parents.position, fit.parents.position))
        return replace(fit, parents=parents) if len(parents.size) == len(fit.weights) else None

    def is_known(part: str) -> bool:
        """A column made from the labels knows them better than it knows any one cause of them."""
        return (known := measured(part)) is not None and known.ratio < fit.ratio

    def share(part: str) -> float:
        """The squared correlation with the label among siblings, from three variances."""
        fits = (fit, measured(part), measured(f"{label} - {part}"))
        y, own, gap = (float(f.weights @ f.parents.noise) if f else 0.0 for f in fits)
        return (y + own - gap) ** 2 / (4 * y * own) if gap and own > 1e-9 * y else 0.0

    seeds, luck = families.case.seeds, _LUCK_IN_A_SERIES if families.case.labels.repeat else 1.0
    # A cause that multiplies, as seasons do, moves a large parent more than a small one.
    scale = f"{_effect(label, families.parent)} / {constant(float(seeds.y.std()))}"
    if len(np.unique(seeds.time)) < len(seeds) / 4:
        luck -= share(f"{_effect(label, 'l.t')} * {scale}")
        if is_known(_effect(label, "l.t")):
            luck -= share(_effect(label, "l.t"))
    for part in filter(is_known, _traits(families, label)):
        luck -= share(part) + share(f"{part} * {scale}")
    return max(luck, 1e-6)


def _effect(label: str, group: str) -> str:
    return f"(AVG({label}) OVER (PARTITION BY {group}) - AVG({label}) OVER ())"


def _traits(families: Families, label: str) -> Iterator[str]:
    """SQL for the parts of the label that the predicted row's own columns account for."""
    case, route = families.case, families.view.route
    shares, flagged = strengths(case), case.flagged()
    link = route.steps[0].key.refs if route.steps else ()
    refs = [
        ref
        for ref in case.suspects(case.entity, keys=True)
        if ref not in link and ref not in flagged and shares.get(ref, 0) > 0
    ]
    for ref in sorted(refs, key=shares.__getitem__, reverse=True)[:_MOST_TRAITS]:
        cells, sql = case.cells(ref), cell(case, ref, alias(route, 0))
        values = cells.values[~np.isnan(cells.values)]
        is_name = cells.texts is not None or ref.column in case.entity.key_columns
        if is_name or len(np.unique(values)) <= _FEW_VALUES:
            yield _effect(label, sql)
        else:
            scale = float(case.seeds.y.std() / values.std())
            yield f"COALESCE({sql} - {constant(float(values.mean()))}, 0) * {constant(scale)}"
