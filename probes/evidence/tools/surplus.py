"""What a figure knows of the label beyond everything that is dated before the prediction."""

import numpy as np

from schemalint.probes.cells import Floats
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.statistics import correlation
from schemalint.probes.evidence.tools.views import label_matrix, ranks, route_means
from schemalint.probes.lazy import lazy

_MOST_CONTROLS = 60  # those that tell most of the label
_ROWS_PER_CONTROL = 10


class Surplus:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._labels = label_matrix(case, case.seeds.y)[:, :10]
        self._bases: dict[bytes, Floats] = {}

    def of(self, figure: Floats) -> tuple[float, int]:
        """The partial correlation, on the predictions that have the figure, and its free rows."""
        rows = ~np.isnan(figure)
        if rows.sum() < 3 * _ROWS_PER_CONTROL or np.ptp(figure[rows]) == 0:
            return 0.0, 0
        if (key := rows.tobytes()) not in self._bases:
            controls = self._controls[rows, : rows.sum() // _ROWS_PER_CONTROL]
            self._bases[key] = np.linalg.qr(np.column_stack([np.ones(len(controls)), controls]))[0]
        basis, both = self._bases[key], np.column_stack([ranks(figure[rows]), self._labels[rows]])
        left = both - basis @ (basis.T @ both)
        best = max(abs(correlation(left[:, 0], label)) for label in left[:, 1:].T)
        return best, int(rows.sum()) - basis.shape[1]

    @lazy
    def _controls(self) -> Floats:
        case, flagged = self._case, self._case.flagged()
        columns = []
        for neighbours in case.sample.routes[1:]:
            table, earlier = case.schema.tables[neighbours.route.table], ~neighbours.is_tied
            for ref in case.suspects(table) if earlier.any() else ():
                cells = case.cells(ref)
                if cells.texts is None and (table.time_column or ref not in flagged):
                    means = ranks(route_means(case, neighbours, earlier, cells.values))
                    if not np.isnan(means).all():
                        columns.append(np.nan_to_num(means - np.nanmean(means)))
        columns.sort(key=lambda column: -max(abs(correlation(column, y)) for y in self._labels.T))
        time = ranks(case.seeds.time.astype(float)) / len(case.seeds)
        return np.column_stack([time, time**2, time**3, *columns[:_MOST_CONTROLS]])
