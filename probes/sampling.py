"""Time-respecting neighbourhoods, sampled one hop at a time."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from schemalint.engines.engine import Engine
from schemalint.engines.sql import DAY, SECOND
from schemalint.graph import Reach
from schemalint.model.route import Route, Step
from schemalint.model.schema import Skipped
from schemalint.probes.labels import Seeds
from schemalint.probes.lazy import lazy
from schemalint.probes.links import FANOUT, Links, spans

Integers = NDArray[np.int64]

MOST_ROUTES = 200
_LAST_MINUTE = 60 * SECOND  # a prediction made then follows all of its day
_MOST_ROWS_PER_SEED = FANOUT**2  # on one route, however many hops it has


@dataclass(frozen=True)
class Neighbours:
    """The rows that one route shows: an entry for each pair of seed and row, in order of seed."""

    route: Route
    seed: Integers
    row: Integers
    time: Integers  # of the row; 0 where it has none, and the prediction time at no hops
    via: Integers  # the entry one hop nearer that led here
    # Bit h is set where the row h hops along is the predicted row or is tied with it.
    ties: Integers

    @lazy
    def distinct(self) -> tuple[Integers, Integers]:
        """The distinct rows, and which of them each entry has."""
        return np.unique(self.row, return_inverse=True)

    @lazy
    def is_tied(self) -> NDArray[np.bool_]:
        return ((self.ties >> self.route.hops) & 1).astype(bool)


@dataclass(frozen=True)
class Neighbourhoods:
    seeds: Seeds
    routes: list[Neighbours]  # nearest first; the first holds the predicted rows
    skipped: list[Skipped]


def sample_neighbourhoods(engine: Engine, reach: Reach, seeds: Seeds, seed: int) -> Neighbourhoods:
    """Each seed's parents, and its latest children along each key, out to the task's hops."""
    index = np.arange(len(seeds))
    own = Neighbours(
        Route(reach.task.entity), index, seeds.row, seeds.time, index, np.ones_like(index)
    )
    found, queue, skipped = [own], deque([own]), []
    while queue:
        near = queue.popleft()
        if near.route.hops == reach.task.hops:
            continue
        previous = near.route.steps[-1] if near.route.steps else None
        for step in reach.steps_after(near.route.table, previous):
            if not reach.schema.tables[step.destination].has_rows:
                continue
            if len(found) == MOST_ROUTES:
                why = "there are too many; lower --hops, or list tables under unread"
                skipped.append(Skipped(f"routes beyond the nearest {MOST_ROUTES}", why))
                return Neighbourhoods(seeds, found, skipped)
            far = _hop(engine, reach, seeds, near, step, seed)
            if len(far.row):
                found.append(far)
                queue.append(far)
    return Neighbourhoods(seeds, found, skipped)


def _hop(
    engine: Engine, reach: Reach, seeds: Seeds, near: Neighbours, step: Step, seed: int
) -> Neighbours:
    dated = reach.is_timed and reach.schema.tables[step.destination].time_column is not None
    # The latest time that each entry may see. Entries that ask the same are asked for once.
    limits = np.zeros_like(near.row)
    if dated:
        limits = seeds.time[near.seed] - (0 if reach.task.ties_visible else 1)
    first, request_of = distinct_pairs(near.row, limits)
    links = Links(engine, reach.schema, step, dated, seed)
    request, row, time = links.seen(near.row[first], limits[first])

    order = np.lexsort((row, -time, request))
    answers = np.bincount(request, minlength=len(first))
    via, answer = spans((np.cumsum(answers) - answers)[request_of], answers[request_of])
    row, time, seed_of = row[order][answer], time[order][answer], near.seed[via]

    tied = _ties(time, seeds.time[seed_of]) if dated else near.is_tied[via] & step.to_children
    if step.destination == reach.task.entity:
        tied |= row == seeds.row[seed_of]
    route = reach.extend(near.route, step)
    ties = near.ties[via] | (tied.astype(np.int64) << route.hops)
    kept = np.arange(len(seed_of)) - np.searchsorted(seed_of, seed_of) < _MOST_ROWS_PER_SEED
    return Neighbours(route, seed_of[kept], row[kept], time[kept], via[kept], ties[kept])


def are_dates(times: Integers) -> bool:
    return not (times % DAY).any()


def _ties(time: Integers, now: Integers) -> NDArray[np.bool_]:
    """Rows that the clock cannot place before the prediction: a date says nothing of the hour."""
    if are_dates(time):
        now = np.where(now % DAY < DAY - _LAST_MINUTE, now - now % DAY, now)
    return time >= now


def distinct_pairs(a: Integers, b: Integers) -> tuple[Integers, Integers]:
    """The index of each distinct (a, b), and for every entry which of those it is."""
    codes = [np.unique(values, return_inverse=True)[1] for values in (a, b)]
    _, first, inverse = np.unique(
        codes[0] * len(b) + codes[1], return_index=True, return_inverse=True
    )
    return first, inverse
