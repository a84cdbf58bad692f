"""How much of the label each single column explains."""

import numpy as np

from schemalint.model.schema import ColumnRef
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.statistics import correlation, explained
from schemalint.probes.evidence.tools.views import groups, label_matrix, own_views, ranks


def strengths(case: Case) -> dict[ColumnRef, float]:
    """For the columns of the predicted row and its parents, as a share of the label's variance."""
    if not case.strengths:
        for view in own_views(case):
            targets = label_matrix(case, view.y)
            coverage = len(view.seed) / len(case.seeds)
            for ref in case.suspects(view.table, keys=view.route.hops == 0):
                cells, values = case.cells(ref), view.values(ref)
                is_key = ref.column in view.table.key_columns
                share = explained(groups(cells, values, is_name=is_key), targets)
                if not case.labels.classes and cells.texts is None:  # bins blur a near copy
                    by_order = correlation(ranks(values), targets[:, 0]) ** 2
                    share = max(share, by_order * float((~np.isnan(values)).mean()))
                case.strengths[ref] = max(case.strengths.get(ref, 0.0), share * coverage)
    return case.strengths
