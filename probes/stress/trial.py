"""One sample of a planted database, seen with any choice of its leakers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from schemalint.engines.sql import quote
from schemalint.graph import Reach
from schemalint.model.route import Route
from schemalint.probes.cells import SampledTable, fetch_cells
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.children import join_children
from schemalint.probes.evidence.tools.statistics import correlation
from schemalint.probes.evidence.tools.tally import joined_labels
from schemalint.probes.evidence.tools.views import leads_up
from schemalint.probes.sampling import Neighbourhoods, sample_neighbourhoods
from schemalint.probes.stress.planting import Placed, Planted


@dataclass(frozen=True)
class Exposure:
    reached: float  # the share of seeds that can see a filled cell of the leaker
    sampled: float  # the share whose sampled neighbourhood holds one
    agreement: float  # among those, the correlation of what they see with their label


@dataclass(frozen=True)
class Trial:
    planted: Planted
    reach: Reach  # the other leakers are unread
    sample: Neighbourhoods
    tables: dict[str, SampledTable]
    leakers: list[Placed]
    cases: dict[str, Case] = field(default_factory=dict)  # kept between modes of detection


class Trials:
    def __init__(self, planted: Planted, seed: int) -> None:
        engine, reach = planted.engine, planted.reach
        self.planted, self.sample = planted, planted.sample
        if seed != planted.seed:
            self.sample = sample_neighbourhoods(
                engine, reach, planted.labels.sample(engine, seed), seed
            )
        self._tables = fetch_cells(engine, reach, self.sample)

    def condition(self, active: Sequence[Placed]) -> Trial:
        reach = self.planted.reach
        absent = {one.ref for one in self.planted.leakers} - {one.ref for one in active}
        tables = {
            name: replace(
                table, columns={r: c for r, c in table.columns.items() if r not in absent}
            )
            for name, table in self._tables.items()
        }
        task = replace(reach.task, unread=reach.task.unread | absent)
        return Trial(self.planted, Reach(reach.schema, task), self.sample, tables, list(active))

    def exposure(self, placed: Placed) -> Exposure:
        seeds, table = self.sample.seeds, self._tables.get(placed.ref.table)
        seen = np.full(len(seeds), np.nan)
        for neighbours in self.sample.routes:
            if table and neighbours.route.steps == placed.route.steps:
                values = table.columns[placed.ref].values[table.positions(neighbours)]
                filled = ~np.isnan(values)
                seen[neighbours.seed[filled]] = values[filled]  # one parent's rows all agree
        sampled = float((~np.isnan(seen)).mean())
        return Exposure(self._reached(placed), sampled, correlation(seen, seeds.y))

    def _reached(self, placed: Placed) -> float:
        """Over all labelled rows, with no limit on how many children are looked at."""
        planted, route = self.planted, placed.route
        engine, reach = planted.engine, planted.reach
        filled = f"{quote(placed.ref.column)} IS NOT NULL"
        if leads_up(route):
            source = f"{joined_labels(engine, reach, planted.labels, route)} WHERE r.{filled}"
        else:
            step, table = route.steps[-1], reach.schema.tables[route.table]
            up = Route(route.start, route.steps[:-1])
            time = engine.time_of(table, "c") if reach.is_timed else None
            visible = (
                f"a.first_seen {'<=' if reach.task.ties_visible else '<'} l.t" if time else "TRUE"
            )
            first = {"first_seen": f"MIN({time or 0})"}
            join = join_children(engine, reach.schema, step, first, among=f"c.{filled}")
            source = f"{joined_labels(engine, reach, planted.labels, up)} {join} WHERE {visible}"
        [count] = engine.row(f"SELECT COUNT(*) FROM {source}")
        return float(count / sum(planted.labels.counts.labelled.values()))
