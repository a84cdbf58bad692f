"""How much of the label each single column explains."""

from collections.abc import Iterable

import numpy as np

from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import Floats
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.statistics import correlation, explained
from schemalint.probes.evidence.tools.views import (
    View,
    groups,
    label_matrix,
    own_views,
    ranks,
    unordered_children,
)

_MOST_RELATIVES = 20


def strengths(case: Case) -> dict[ColumnRef, float]:
    """For the columns of the predicted row and its parents, as a share of the label's variance."""
    if not case.strengths:
        case.strengths = _shares(case, own_views(case))
    return case.strengths


def _shares(case: Case, views: Iterable[View]) -> dict[ColumnRef, float]:
    shares: dict[ColumnRef, float] = {}
    for view in views:
        targets = label_matrix(case, view.y)
        coverage = len(view.seed) / len(case.seeds)
        for ref in case.suspects(view.table, keys=view.route.hops == 0):
            cells, values = case.cells(ref), view.values(ref)
            is_key = ref.column in view.table.key_columns
            share = explained(groups(cells, values, is_name=is_key), targets)
            if not case.labels.classes and cells.texts is None:  # bins blur a near copy
                by_order = correlation(ranks(values), targets[:, 0]) ** 2
                share = max(share, by_order * float((~np.isnan(values)).mean()))
            shares[ref] = max(shares.get(ref, 0.0), share * coverage)
    return shares


def suspicion(case: Case) -> dict[ColumnRef, float]:
    """How far each column knows the label in a way that nothing else in the database explains.

    A noisy copy is the label plus noise of its own, so beyond the label it shares nothing with
    other columns. An honest cause usually has relatives, as distance has the destination.
    """
    shares = _shares(case, unordered_children(case)) | strengths(case)
    fits, flagged = case.parent_fits, case.flagged()
    strongest = sorted(shares.keys() - flagged.keys(), key=lambda ref: (-shares[ref], ref))
    residuals: dict[ColumnRef, Floats] = {}
    for view in own_views(case):
        for ref in strongest[:_MOST_RELATIVES]:
            if ref.table == view.table.name and ref not in residuals:
                residuals[ref] = _beyond_the_label(case, view, ref)
    scores = {ref: max(shares.get(ref, 0.0), fits.get(ref, 0.0)) for ref in {*shares, *fits}}
    for ref, own in residuals.items():
        others = (correlation(own, r) ** 2 for other, r in residuals.items() if other != ref)
        # Figures made from the same parents' labels are each other's relatives too.
        scores[ref] *= 1 - max(others, default=0.0) * (0.5 if ref in fits else 1)
    return scores


def _beyond_the_label(case: Case, view: View, ref: ColumnRef) -> Floats:
    """For each prediction, what is left of the column once the label is known."""
    cells, values, y = case.cells(ref), view.values(ref), ranks(view.y)
    if cells.texts is not None or ref.column in view.table.key_columns:
        group = groups(cells, values, is_name=True)
        values = (np.bincount(group, y) / np.bincount(group).clip(1))[group]
    filled = ~np.isnan(values)
    x, left = ranks(values[filled]), np.full(len(case.seeds), np.nan)
    if len(x) > 10:
        level = y[filled] / len(y)
        known = label_matrix(case, view.y[filled]) if case.labels.classes else np.vander(level, 5)
        rest = x - known @ np.linalg.lstsq(known, x)[0]
        left[view.seed[filled]] = rest if rest.var() > 1e-3 * x.var() else 0
    return left
