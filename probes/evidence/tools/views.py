"""The sample as flat tables: for each prediction, one row along a route."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef, Table
from schemalint.probes.cells import Cells, Floats
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.statistics import Flags, codes
from schemalint.probes.sampling import Integers, Neighbours, distinct_pairs

_BINS = 16
_MOST_LEVELS = 60


@dataclass(frozen=True)
class View:
    case: Case
    route: Route
    seed: Integers
    position: Integers
    among: str = "TRUE"  # SQL that keeps the same rows of the route

    @property
    def table(self) -> Table:
        return self.case.schema.tables[self.route.table]

    @property
    def y(self) -> Floats:
        return self.case.seeds.y[self.seed]

    def values(self, ref: ColumnRef) -> Floats:
        return self.case.cells(ref).values[self.position]

    def where(self, kept: Flags | Integers, among: str | None = None) -> "View":
        among = f"{self.among} AND {among}" if among else self.among
        return View(self.case, self.route, self.seed[kept], self.position[kept], among)

    def independent(self) -> "View":
        """Each row once for each label: a parent seen a thousand times is still one witness."""
        return self.where(np.sort(distinct_pairs(self.position, codes(self.y)[1])[0]))


def leads_up(route: Route) -> bool:
    """Whether the route gives each prediction at most one row."""
    return not any(step.to_children for step in route.steps)


def own_key(case: Case) -> list[ColumnRef]:
    """The entity's primary key, if it is one column that a model reads."""
    refs = [ColumnRef(case.entity.name, name) for name in case.entity.primary_key]
    return refs if len(refs) == 1 and refs[0] in case.names.suspects else []


def own_views(case: Case) -> Iterator[View]:
    """The predicted row, its parents and theirs."""
    for neighbours in case.sample.routes:
        if leads_up(neighbours.route):
            position = case.tables[neighbours.route.table].positions(neighbours)
            yield View(case, neighbours.route, neighbours.seed, position)


def unordered_children(case: Case) -> Iterator[View]:
    """A child of one of those that no clock places before the prediction: tied, or undated."""
    for neighbours in case.sample.routes:
        route, table = neighbours.route, case.schema.tables[neighbours.route.table]
        if table is case.entity or not is_child_route(route):
            continue
        time = case.engine.time_of(table, "r") if case.reach.is_timed else None
        entries = np.arange(len(neighbours.seed))
        if time:
            entries = entries[neighbours.time == case.seeds.time[neighbours.seed]]
        first = entries[np.unique(neighbours.seed[entries], return_index=True)[1]]
        if len(first):
            position = case.tables[table.name].positions(neighbours)[first]
            yield View(
                case, route, neighbours.seed[first], position, f"{time} = l.t" if time else "TRUE"
            )


def is_child_route(route: Route) -> bool:
    """Whether it goes up any number of keys, then down one."""
    return [step.to_children for step in route.steps][::-1] == [True] + [False] * (route.hops - 1)


def route_means(case: Case, neighbours: Neighbours, entries: Flags, values: Floats) -> Floats:
    """For each prediction, the mean of a sampled column over the marked entries; else NaN."""
    cells = values[case.tables[neighbours.route.table].positions(neighbours)]
    used = entries & ~np.isnan(cells)
    seed, size = neighbours.seed[used], len(case.seeds)
    counts = np.bincount(seed, minlength=size)
    return np.where(counts > 0, np.bincount(seed, cells[used], size) / counts.clip(1), np.nan)


def label_matrix(case: Case, y: Floats) -> Floats:
    """Labels as columns of numbers: indicators for classes, ranks for amounts."""
    if case.labels.classes:
        return np.equal.outer(y, np.unique(y)).astype(np.float64)
    return ranks(y)[:, None]


def ranks(values: Floats) -> Floats:
    """Mid-ranks; null stays null."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    middle = (np.cumsum(counts) - counts / 2)[index]
    return np.where(np.isnan(values), np.nan, middle)


def groups(cells: Cells, values: Floats, *, is_name: bool = False) -> Integers:
    """A column's values as a few groups: its commonest categories, or bins of its order."""
    distinct, index = codes(values)
    if len(distinct) <= _BINS:
        return index
    if cells.texts is None and not is_name:
        return np.nan_to_num(1 + ranks(values) * _BINS // len(values)).astype(np.int64)
    place = np.argsort(np.argsort(-np.bincount(index), kind="stable"))
    return np.minimum(place, _MOST_LEVELS)[index]
