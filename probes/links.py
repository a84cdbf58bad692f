"""One hop along a key: for each source row and time, the rows that it sees.

The links of a small table are fetched whole, by a query that is the same for every route and task.
Those of a large one stay in the database, which answers each hop.
"""

import numpy as np
from numpy.typing import NDArray

from schemalint.engines.engine import Engine
from schemalint.engines.sql import scramble
from schemalint.model.route import Step
from schemalint.model.schema import Schema

Integers = NDArray[np.int64]

FANOUT = 9
MOST_LINKS = 100_000  # to fetch whole; the answer to one hop can be longer


class Links:
    def __init__(self, engine: Engine, schema: Schema, step: Step, dated: bool, seed: int) -> None:
        self._engine, self._step = engine, step
        table = schema.tables[step.destination]
        self._source = engine.numbered(schema.tables[step.source])
        self._destination = engine.numbered(table)
        self._time = engine.time_of(table, "d") if dated else "0"
        self._tie_break = f"{scramble(seed, 'id')}, id"

    def seen(self, sources: Integers, limits: Integers) -> list[Integers]:
        """The parents, or the latest FANOUT children, that are dated up to each source's limit.

        Gives the index of the source, the row and its time.
        """
        if links := self._all():
            return self._pick(links, sources, limits)
        requests = self._engine.values(
            {"request": list(range(len(sources))), "source": sources.tolist(), "t": limits.tolist()}
        )
        return self._integers(self._picking_sql(requests))

    def _all(self) -> list[Integers] | None:
        """Every link's source, time and row, in that order; None where they are too many."""
        limit, child = f"LIMIT {MOST_LINKS + 1}", self._engine.table(self._step.key.table)
        [size] = self._engine.row(
            f"SELECT COUNT(*) FROM (SELECT 1 AS n FROM {child} AS c {limit}) AS c"
        )
        if size > MOST_LINKS:
            return None
        links = self._integers(
            f"SELECT source, t, id FROM ({self._linked(self._source.relation)}) AS links "
            f"WHERE t IS NOT NULL ORDER BY source, t, {self._tie_break} {limit}"
        )
        # Where the referenced columns repeat, there are more links than children.
        return links if len(links[0]) <= MOST_LINKS else None

    def _pick(self, links: list[Integers], sources: Integers, limits: Integers) -> list[Integers]:
        source, time, row = links
        # One sorted number for each source and time: where its source starts, then its time's rank.
        times, rank = np.unique(time, return_inverse=True)
        places = np.searchsorted(source, source) * len(times) + rank
        start, last = np.searchsorted(source, sources), np.searchsorted(source, sources, "right")
        reached = start * len(times) + np.searchsorted(times, limits, "right")
        stop = np.minimum(np.searchsorted(places, reached), last)
        if self._step.to_children:
            start = np.maximum(start, stop - FANOUT)
        request, link = spans(start, stop - start)
        return [request, row[link], time[link]]

    def _picking_sql(self, requests: str) -> str:
        source = self._source
        linked = f"""
            WITH __requests AS (SELECT * FROM {requests} AS given),
            __sources AS (
                SELECT s.* FROM {source.relation} AS s
                WHERE {source.row} IN (SELECT source FROM __requests)),
            __linked AS ({self._linked("__sources")})"""
        if not self._step.to_children:
            return f"""{linked}
                SELECT r.request, l.id, l.t FROM __requests AS r
                JOIN __linked AS l ON l.source = r.source WHERE l.t <= r.t"""
        # Joining requests to children and then ranking would be quadratic under a large parent.
        # Instead both share one timeline, where a running count tells each request the rank of its
        # latest child.
        steps = self._engine.values({"back": list(range(FANOUT))})
        return f"""{linked},
            __timeline AS (
                SELECT source, t, 1 AS is_child, id FROM __linked WHERE t IS NOT NULL
                UNION ALL SELECT source, t, 0, request FROM __requests),
            __counted AS (
                SELECT source, t, is_child, id, CAST(SUM(is_child) OVER (
                    PARTITION BY source ORDER BY t, is_child DESC, {self._tie_break}
                    ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS BIGINT) AS place
                FROM __timeline),
            __wanted AS (
                SELECT c.id AS request, c.source, c.place - steps.back AS place
                FROM __counted AS c CROSS JOIN {steps} AS steps
                WHERE c.is_child = 0 AND c.place > steps.back)
            SELECT w.request, c.id, c.t FROM __wanted AS w
            JOIN __counted AS c ON c.source = w.source AND c.place = w.place WHERE c.is_child = 1"""

    def _linked(self, sources: str) -> str:
        return (
            f"SELECT s.{self._source.row} AS source, {self._time} AS t, "
            f"d.{self._destination.row} AS id FROM {sources} AS s "
            f"JOIN {self._destination.relation} AS d ON {self._engine.link(self._step, 's', 'd')}"
        )

    def _integers(self, sql: str) -> list[Integers]:
        return [np.asarray(column, np.int64) for column in self._engine.arrays(sql)]


def spans(starts: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """Ranges laid end to end: the index of each element's range, and the element."""
    index = np.repeat(np.arange(len(sizes)), sizes)
    return index, np.arange(len(index)) + (starts - (np.cumsum(sizes) - sizes))[index]
