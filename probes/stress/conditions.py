"""Which leakers are active in each condition, and on which support samples."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from schemalint.engines.engine import Engine
from schemalint.graph import Reach
from schemalint.model.schema import ColumnRef
from schemalint.model.study import EACH, FULL, MATCHED_HOPS, NATIVE, NOTHING
from schemalint.probes.labels import Labels, Seeds
from schemalint.probes.sampling import sample_neighbourhoods
from schemalint.probes.stress.leakers import Design
from schemalint.probes.stress.planting import Placed, Planted

_MOST_OF_A_SPLIT = 0.8  # so that repeats differ even where one sample holds every row


def active_leakers(names: Sequence[str], leakers: list[Placed]) -> dict[str, list[Placed]]:
    """The conditions by name, less those that the schema has no place for."""
    active: dict[str, list[Placed]] = {}
    for name in names:
        if name == EACH:
            active |= {f"{EACH}:{one.design.name}": [one] for one in leakers}
        elif name in (FULL, NATIVE):
            active[name] = leakers
        elif name in MATCHED_HOPS:
            hops = MATCHED_HOPS[name]
            active[name] = [o for o in leakers if o.design.matched and o.design.hops == hops]
        else:
            active[name] = []
    return {name: placed for name, placed in active.items() if placed or name == NOTHING}


def native(
    engine: Engine, reach: Reach, labels: Labels, others: Collection[ColumnRef], seed: int
) -> Planted:
    """The database as it is, with the other targets that a model sees in the leakers' place."""
    sample = sample_neighbourhoods(engine, reach, labels.sample(engine, seed), seed)
    nearest = {n.route.table: n.route for n in reversed(sample.routes)}
    leakers = [
        Placed(Design(ref.column, "another target", "", hops=route.hops), ref, route)
        for table, route in nearest.items()
        for ref in reach.columns(table)
        if ref in others
    ]
    return Planted(engine, reach, labels, sorted(leakers, key=lambda o: o.ref), [], seed, sample)


def resampled(planted: Planted, repeat: int) -> Planted:
    """The same query rows with another draw of support rows. Repeat 0 is the sample as it is."""
    if repeat == 0:
        return planted
    first, seed = planted.sample.seeds, planted.seed + repeat
    drawn = planted.labels.sample(planted.engine, seed)
    sizes = list(planted.labels.counts.labelled.values())
    kept = np.concatenate(
        [np.flatnonzero(drawn.split == s)[: math.ceil(_MOST_OF_A_SPLIT * sizes[s])] for s in (0, 1)]
    )
    seeds = Seeds(
        *(
            np.concatenate([support[kept], query[first.support :]])
            for support, query in zip(vars(drawn).values(), vars(first).values(), strict=True)
        )
    )
    sample = sample_neighbourhoods(planted.engine, planted.reach, seeds, planted.seed)
    return replace(planted, sample=sample)
