"""Where each leaker goes, and a view of the database that has them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from schemalint.engines.engine import Engine, Numbered
from schemalint.engines.sql import PRIME, quote, scramble
from schemalint.graph import Reach
from schemalint.model.route import Route
from schemalint.model.schema import Column, ColumnRef, Skipped, Table
from schemalint.model.task import TableLabel
from schemalint.probes.evidence.tools.statistics import codes
from schemalint.probes.evidence.tools.tally import constant, joined_labels
from schemalint.probes.evidence.tools.views import is_child_route, leads_up
from schemalint.probes.labels import Labels, Seeds
from schemalint.probes.sampling import Neighbourhoods, Neighbours, sample_neighbourhoods
from schemalint.probes.stress.leakers import DESIGNS, Design
from schemalint.probes.stress.overlay import Overlay
from schemalint.probes.stress.task_table import unused, with_task_table

_DRAWS = 6  # uniform draws whose sum stands in for a normal one


@dataclass(frozen=True)
class Placed:
    design: Design
    ref: ColumnRef
    route: Route


@dataclass(frozen=True)
class Planted:
    engine: Engine
    reach: Reach  # with every leaker in it
    labels: Labels
    leakers: list[Placed]
    skipped: list[Skipped]
    seed: int
    sample: Neighbourhoods  # for that seed


def plant(engine: Engine, reach: Reach, labels: Labels, seed: int) -> Planted:
    if isinstance(reach.task.label, TableLabel):
        engine, reach, labels = with_task_table(engine, reach, labels)
    sample = sample_neighbourhoods(engine, reach, labels.sample(engine, seed), seed)
    routes = _choose_routes(sample)
    tables, relations, leakers = dict(reach.schema.tables), {}, []
    for route in routes.values():
        table = tables[route.table]
        placed = [
            Placed(design, ColumnRef(table.name, unused(design.name, table.columns)), route)
            for design in DESIGNS
            if design.hops == route.hops
        ]
        relations[table.name] = _with_leakers(engine, reach, labels, sample.seeds, placed, seed)
        added = {one.ref.column: Column(one.ref.column, one.design.kind) for one in placed}
        tables[table.name] = replace(table, columns=table.columns | added)
        leakers += placed
    skipped = [
        Skipped(
            f"the {hops}-hop leakers of task {reach.task.name}",
            f"no visible path leads from {reach.task.entity} {'to' if hops == 1 else 'through'} a "
            "parent in another table",
        )
        for hops in (1, 2)
        if hops not in routes
    ]
    planted = Reach(replace(reach.schema, tables=tables), reach.task)
    return Planted(Overlay(engine, relations), planted, labels, leakers, skipped, seed, sample)


def _choose_routes(sample: Neighbourhoods) -> dict[int, Route]:
    """At each distance, where a leaker tells most: a parent, then its parent or its children."""
    own, routes = sample.routes[0].route, {n.route.steps: n for n in sample.routes}

    def tells(neighbours: Neighbours) -> float:
        source = neighbours if leads_up(neighbours.route) else routes[neighbours.route.steps[:1]]
        family, y = codes(source.row.astype(float))[1], sample.seeds.y[source.seed]
        means = np.bincount(family, y - y.mean()) / np.bincount(family)
        shown = np.isin(source.seed, neighbours.seed)
        return float((means[family][shown] ** 2).sum())

    chosen = {0: own}
    for hops in (1, 2):
        taken = {route.table for route in chosen.values()}
        free = [n for n in sample.routes if n.route.hops == hops and n.route.table not in taken]
        up = [n for n in free if leads_up(n.route)]
        across = [n for n in free if hops > 1 and is_child_route(n.route)]
        if options := up or across:
            chosen[hops] = max(options, key=tells).route
    return chosen


def _with_leakers(
    engine: Engine, reach: Reach, labels: Labels, seeds: Seeds, placed: Sequence[Placed], seed: int
) -> Numbered:
    route, tables = placed[0].route, reach.schema.tables
    # Children across a parent all carry that parent's figure.
    up = route if leads_up(route) else Route(route.start, route.steps[:-1])
    holder = engine.numbered(tables[up.table])
    figures = engine.stage(
        f"SELECT r.{holder.row} AS id, AVG(l.y) AS y, MIN(l.t) AS t "
        f"FROM {joined_labels(engine, reach, labels, up)} GROUP BY 1"
    )
    [variance] = engine.row(f"SELECT AVG(y * y) - AVG(y) * AVG(y) FROM {figures} AS f")
    terms = _terms(labels, seeds) | {"sd": constant(max(variance, 0) ** 0.5)}
    cells = []
    for index, one in enumerate(placed):
        salt = 1000 * (seed + 1) + 100 * route.hops * _DRAWS + index * (_DRAWS + 1) + 10
        chance, *draws = (_uniform(salt + draw) for draw in range(_DRAWS + 1))
        noise = f"(({' + '.join(draws)} - {_DRAWS / 2}) * {(12 / _DRAWS) ** 0.5})"
        sql = one.design.sql.format(**terms, noise=noise, chance=chance)
        cells.append(f"{sql} AS {quote(one.ref.column)}")
    values = engine.stage(f"SELECT f.id AS __id, {', '.join(cells)} FROM {figures} AS f")

    table: Table = tables[route.table]
    rows, names = engine.numbered(table), ", ".join(f"v.{quote(one.ref.column)}" for one in placed)
    source, owner = f"{rows.relation} AS c", f"c.{rows.row}"
    if up is not route:
        source += f" LEFT JOIN {holder.relation} AS p ON {engine.link(route.steps[-1], 'p', 'c')}"
        owner = f"p.{holder.row}"
    sql = f"SELECT c.*, {names} FROM {source} LEFT JOIN {values} AS v ON v.__id = {owner}"
    return Numbered(engine.stage(sql), rows.row)


def _uniform(salt: int) -> str:
    # Scrambled twice: one round leaves draws with nearby salts related.
    return f"({scramble(salt, scramble(salt + 7919, 'f.id'))} / {PRIME}.0)"


def _terms(labels: Labels, seeds: Seeds) -> dict[str, str]:
    terms = {"y": "f.y", "t": "f.t", "grade": "f.y"}
    if labels.classes:
        second = np.argsort(-np.bincount(seeds.y.astype(int), minlength=2), kind="stable")[1]
        return terms | {"high": f"f.y = {second}"}
    cuts = np.unique(np.quantile(seeds.y, [0.2, 0.4, 0.6, 0.8], method="lower"))
    grade = " + ".join(f"CASE WHEN f.y > {constant(cut)} THEN 1 ELSE 0 END" for cut in cuts)
    median = np.quantile(seeds.y, 0.5, method="lower")
    high = f"f.y {'>' if median < seeds.y.max() else '>='} {constant(median)}"
    return terms | {"grade": f"({grade})", "high": high}
