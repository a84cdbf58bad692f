"""Time-respecting neighbourhoods, sampled in SQL one hop at a time."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from schemalint.engines.engine import Engine
from schemalint.engines.sql import DAY, SECOND, scramble
from schemalint.graph import Reach
from schemalint.model.route import Route, Step
from schemalint.model.schema import Skipped
from schemalint.probes.labels import Seeds

Integers = NDArray[np.int64]

FANOUT = 9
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

    @property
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
    requests = engine.values(
        {
            "request": list(range(len(first))),
            "source": near.row[first].tolist(),
            "t": limits[first].tolist(),
        }
    )
    sql = _hop_sql(engine, reach, step, requests, dated, seed)
    request, row, time = (np.asarray(column, np.int64) for column in engine.arrays(sql))

    order = np.lexsort((row, -time, request))
    via, answer = _expand(request_of, np.bincount(request, minlength=len(first)))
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


def _hop_sql(
    engine: Engine, reach: Reach, step: Step, requests: str, dated: bool, seed: int
) -> str:
    """For each request (a source row and a time), the destination rows that it sees."""
    table = reach.schema.tables[step.destination]
    source, destination = engine.numbered(reach.schema.tables[step.source]), engine.numbered(table)
    time = engine.time_of(table, "d") if dated else "0"
    linked = f"""
        WITH __requests AS (SELECT * FROM {requests} AS given),
        __sources AS (
            SELECT s.*, {source.row} AS __source FROM {source.relation} AS s
            WHERE {source.row} IN (SELECT source FROM __requests)),
        __linked AS (
            SELECT s.__source AS source, {time} AS t, d.{destination.row} AS id
            FROM __sources AS s JOIN {destination.relation} AS d
            ON {engine.link(step, "s", "d")})"""
    if not step.to_children:
        return f"""{linked}
            SELECT r.request, l.id, l.t FROM __requests AS r
            JOIN __linked AS l ON l.source = r.source WHERE l.t <= r.t"""
    # Joining requests to children and then ranking would be quadratic under a large parent.
    # Instead both share one timeline, where a running count tells each request the rank of its
    # latest child.
    return f"""{linked},
        __timeline AS (
            SELECT source, t, 1 AS is_child, id FROM __linked WHERE t IS NOT NULL
            UNION ALL SELECT source, t, 0, request FROM __requests),
        __counted AS (
            SELECT source, t, is_child, id, CAST(SUM(is_child) OVER (
                PARTITION BY source ORDER BY t, is_child DESC, {scramble(seed, "id")}, id
                ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS BIGINT) AS place
            FROM __timeline),
        __wanted AS (
            SELECT c.id AS request, c.source, c.place - steps.back AS place
            FROM __counted AS c CROSS JOIN {engine.values({"back": list(range(FANOUT))})} AS steps
            WHERE c.is_child = 0 AND c.place > steps.back)
        SELECT w.request, c.id, c.t FROM __wanted AS w
        JOIN __counted AS c ON c.source = w.source AND c.place = w.place WHERE c.is_child = 1"""


def distinct_pairs(a: Integers, b: Integers) -> tuple[Integers, Integers]:
    """The index of each distinct (a, b), and for every entry which of those it is."""
    codes = [np.unique(values, return_inverse=True)[1] for values in (a, b)]
    _, first, inverse = np.unique(
        codes[0] * len(b) + codes[1], return_index=True, return_inverse=True
    )
    return first, inverse


def _expand(request_of: Integers, answers: Integers) -> tuple[Integers, Integers]:
    """Pair each entry with each answer to its request, given answers sorted by request."""
    sizes = answers[request_of]
    entry = np.repeat(np.arange(len(request_of)), sizes)
    within = np.arange(len(entry)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return entry, (np.cumsum(answers) - answers)[request_of][entry] + within
