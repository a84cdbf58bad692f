"""The mean of a figure over each parent's labelled descendants, and the luck in that mean."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schemalint.model.task import TableLabel
from schemalint.probes.cells import Floats, floats
from schemalint.probes.evidence.tools.statistics import Flags
from schemalint.probes.evidence.tools.tally import alias, key_of, predictions
from schemalint.probes.evidence.tools.views import View
from schemalint.probes.sampling import Integers

SCOPES = {"labelled": "TRUE", "support": "l.split < 2"}

_MOST_PERIODS = 20
_ROWS_PER_PERIOD = 50


@dataclass(frozen=True)
class Parents:
    position: Integers  # in the table's sampled rows
    size: Floats
    mean: Floats
    noise: Floats  # the variance of the mean
    dof: Floats  # behind that variance

    def where(self, kept: Flags) -> "Parents":
        return Parents(*(values[kept] for values in vars(self).values()))


class Families:
    """The labelled rows, grouped by the row that a view leads to."""

    def __init__(self, view: View) -> None:
        self.view, self.case = view, view.case
        self.parent = f"r.{self.case.engine.numbered(view.table).row}"
        self._labelled = sum(self.case.labels.counts.labelled.values())
        self._measured: dict[str, dict[str, Parents]] = {}

    def measure(self, figure: str) -> dict[str, Parents]:
        """By scope, the sampled parents that have siblings. `figure` is SQL; windows too."""
        if figure not in self._measured:
            engine, sampled = self.case.engine, self.case.tables[self.view.table.name].rows
            chosen = engine.values({"id": sampled[np.unique(self.view.position)].tolist()})
            wanted = f"{self.parent} IN (SELECT id FROM {chosen} AS c)"
            ids, *sums = engine.arrays(f"{self.sql(figure, wanted)} ORDER BY parent")
            position = np.searchsorted(sampled, np.asarray(ids, np.int64))
            self._measured[figure] = {
                scope: _parents(position, *map(floats, sums[4 * i : 4 * i + 4]))
                for i, scope in enumerate(SCOPES)
            }
        return self._measured[figure]

    def sql(self, figure: str, among: str = "TRUE") -> str:
        """For each parent and scope: the rows, their total, and their spread about the trend."""
        rows = (
            f"SELECT {self.parent} AS parent, {self._family} AS family, {self._period} AS span, "
            f"l.split, {figure} AS y FROM {predictions(self.case, self.view.route)} WHERE {among}"
        )
        rows = f"SELECT l.*, l.y - AVG(l.y) OVER (PARTITION BY l.span) AS e FROM ({rows}) AS l"
        inner, outer = [], []
        for i, scope in enumerate(SCOPES.values()):
            y, e = (f"CASE WHEN {scope} THEN l.{name} END" for name in "ye")
            squares = f"SUM({e} * {e}) - SUM({e}) * AVG({e})"
            inner.append(f"COUNT({y}) AS n{i}, SUM({y}) AS y{i}, {squares} AS s{i}")
            outer.append(
                f"SUM(n{i}) AS size{i}, SUM(y{i}) AS total{i}, SUM(s{i}) AS squares{i}, "
                f"SUM(CASE WHEN n{i} > 0 THEN n{i} - 1 END) AS dof{i}"
            )
        families = f"SELECT parent, {', '.join(inner)} FROM ({rows}) AS l GROUP BY parent, family"
        return f"SELECT parent, {', '.join(outer)} FROM ({families}) AS families GROUP BY parent"

    @cached_property
    def _family(self) -> str:
        """An honest column may know how the nearest parents differ, so luck lies within those."""
        case, route = self.case, self.view.route
        hops = 0 if isinstance(case.task.label, TableLabel) else 1
        near = next(n for n in case.sample.routes if n.route.steps == route.steps[:hops])
        is_thin_sample = self._labelled > 2 * len(case.seeds)
        if is_thin_sample or len(np.unique(near.row)) < 0.7 * len(near.row):
            return key_of(case, case.schema.tables[near.route.table], alias(route, hops))
        return self.parent

    @cached_property
    def _period(self) -> str:
        times, periods = self.case.seeds.time, self._labelled // _ROWS_PER_PERIOD + 1
        if len(np.unique(times)) <= periods:
            return "l.t"
        width = int(np.ptp(times)) // min(_MOST_PERIODS, periods) + 1
        return f"FLOOR((l.t - {times.min()}) / {width}.0)"


def _parents(
    position: Integers, size: Floats, total: Floats, squares: Floats, dof: Floats
) -> Parents:
    kept = dof >= 1
    size, dof = size[kept], dof[kept]
    noise = squares[kept].clip(0) / dof / size
    return Parents(position[kept], size, total[kept] / size, noise, dof)
