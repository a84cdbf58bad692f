"""The default encoder: encode cells, then average each column along each route.

It has no weights and keeps columns apart, as in RDBLearn (arXiv:2602.13697), so hiding a column
only zeroes its blocks. Rows tied with the predicted one get blocks of their own, because a
column can leak there and be fair on earlier rows.
"""

import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from schemalint.engines.sql import SECOND
from schemalint.graph import Reach
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import SampledTable
from schemalint.probes.model.cell_features import Encoded, Features, encode_ages, encode_cells
from schemalint.probes.sampling import Integers, Neighbourhoods, Neighbours


class Hidden(NamedTuple):
    """A column taken from a model: on every row, or only on the predicted row and its ties."""

    column: ColumnRef
    on_ties_only: bool = False


@dataclass(frozen=True)
class Block:
    """The dimensions that one column has along one route."""

    column: ColumnRef
    route: Route
    ties: int  # as Neighbours.ties
    start: int
    stop: int

    @property
    def is_tied(self) -> bool:
        return bool(self.ties >> self.route.hops & 1)

    @cached_property
    def hidden_by(self) -> frozenset[Hidden]:
        """What takes this block away: its column, or any key on the way to it."""
        needs = [(self.column, self.is_tied)]
        for hop, step in enumerate(self.route.steps):
            holder = hop + 1 if step.to_children else hop
            needs += [(ref, bool(self.ties >> holder & 1)) for ref in step.key.refs]
        return frozenset(Hidden(ref, scope) for ref, tied in needs for scope in (False, tied))


@dataclass(frozen=True)
class Embedding:
    values: Tensor  # seeds by dimensions
    blocks: list[Block]

    @cached_property
    def columns(self) -> list[ColumnRef]:
        return list(dict.fromkeys(block.column for block in self.blocks))

    @cached_property
    def block_of(self) -> Tensor:
        """For each dimension, the index of its block."""
        widths = torch.tensor([block.stop - block.start for block in self.blocks], dtype=torch.long)
        return torch.repeat_interleave(widths)

    @cached_property
    def column_of(self) -> Tensor:
        """For each dimension, the index of its column."""
        index = {column: place for place, column in enumerate(self.columns)}
        return torch.tensor([index[block.column] for block in self.blocks])[self.block_of]

    def dimensions(self, hidden: Collection[Hidden]) -> Tensor:
        """Marks the dimensions that hiding these columns takes away."""
        gone = [not block.hidden_by.isdisjoint(hidden) for block in self.blocks]
        return torch.tensor(gone, dtype=torch.bool)[self.block_of]

    def without(self, hidden: Collection[Hidden]) -> Tensor:
        return self.values * ~self.dimensions(hidden)

    def faded(self, seeds: Tensor, gates: Tensor) -> Tensor:
        """The seeds' embeddings with each column's cells scaled by its gate: 0 is null, 1 as is."""
        return self.values[seeds] * gates[:, self.column_of]


def embed(reach: Reach, sample: Neighbourhoods, tables: Mapping[str, SampledTable]) -> Embedding:
    encoded = {name: _encode(reach, sample, name, table) for name, table in tables.items()}
    blocks: list[Block] = []
    parts = [torch.zeros(len(sample.seeds), 0)]
    for neighbours in sample.routes:
        name = neighbours.route.table
        for ties in np.unique(neighbours.ties).tolist():
            channel = _Channel(sample, neighbours, ties, tables[name])
            for column, values in channel.blocks(reach, encoded[name]):
                start = blocks[-1].stop if blocks else 0
                blocks.append(Block(column, neighbours.route, ties, start, start + values.shape[1]))
                parts.append(values)
    return Embedding(torch.cat(parts, dim=1), blocks)


def _encode(
    reach: Reach, sample: Neighbourhoods, name: str, table: SampledTable
) -> dict[ColumnRef, Encoded]:
    """The columns whose encoding does not depend on the seed."""
    seen = np.zeros(len(table.rows), bool)
    for neighbours in sample.routes:
        if neighbours.route.table == name:
            seen[table.positions(neighbours)[neighbours.seed < sample.seeds.support]] = True
    links = {ref for key in reach.schema.tables[name].foreign_keys for ref in key.refs}
    return {
        ref: encode_cells(cells, seen, is_key=ref in links)
        for ref, cells in table.columns.items()
        if not (cells.kind.is_time and reach.is_timed)
    }


class _Channel:
    """The rows of one route that share one pattern of ties."""

    def __init__(
        self, sample: Neighbourhoods, neighbours: Neighbours, ties: int, table: SampledTable
    ) -> None:
        chosen = neighbours.ties == ties
        self.seeds, self.table, self.route = sample.seeds, table, neighbours.route
        self.seed = neighbours.seed[chosen]
        self.position = table.positions(neighbours)[chosen]
        self.is_tied = bool(ties >> self.route.hops & 1)

    def blocks(
        self, reach: Reach, encoded: Mapping[ColumnRef, Encoded]
    ) -> Iterator[tuple[ColumnRef, Tensor]]:
        route, target = self.route, reach.task.target
        many = any(step.to_children for step in route.steps)
        if route.steps:  # that rows exist, and how many, is what the key itself tells
            counts = torch.from_numpy(np.bincount(self.seed, minlength=len(self.seeds))).float()
            links = torch.stack([counts.clamp(max=1), counts.log1p()], dim=1)
            yield route.steps[-1].key.refs[0], links if many else links[:, :1]

        table = reach.schema.tables[route.table]
        # Beyond the predicted row a key is a link and no value.
        names = {ColumnRef(table.name, name) for name in table.key_columns} if route.steps else ()
        average = self._averager(self.seed, self.position, len(self.table.rows))
        for ref, cells in self.table.columns.items():
            if ref == target:
                yield from self._known_labels(reach, ref, encoded.get(ref))
            elif ref in names:
                continue
            elif ref in encoded:
                features, brief = encoded[ref].features, encoded[ref].brief
                yield ref, average @ torch.from_numpy(features[:, :brief] if many else features)
            else:
                ahead = cells.values[self.position] - self.seeds.time[self.seed] / SECOND
                ages = encode_ages(ahead, self.seed < self.seeds.support)
                yield ref, self._mean(self.seed, ages)

    def _known_labels(
        self, reach: Reach, target: ColumnRef, encoded: Encoded | None
    ) -> Iterator[tuple[ColumnRef, Tensor]]:
        """The target on other rows, where it was known by the prediction time."""
        if self.is_tied or self.table.label_known is None or encoded is None:
            return
        limit = self.seeds.time[self.seed] - (0 if reach.task.ties_visible else 1)
        known = self.table.label_known[self.position] <= limit
        features = encoded.features[self.position[known], : encoded.brief]
        yield target, self._mean(self.seed[known], features)

    def _mean(self, seed: Integers, features: Features) -> Tensor:
        return self._averager(seed, np.arange(len(seed)), len(seed)) @ torch.from_numpy(features)

    def _averager(self, seed: Integers, position: Integers, rows: int) -> Tensor:
        """The sparse matrix that takes each seed's mean over its rows."""
        counts = np.bincount(seed, minlength=len(self.seeds))
        starts = np.concatenate([[0], np.cumsum(counts)])
        weights = (1 / counts[seed]).astype(np.float32)
        with warnings.catch_warnings(action="ignore"):  # torch calls CSR support "beta"
            return torch.sparse_csr_tensor(
                torch.from_numpy(starts),
                torch.from_numpy(position),
                torch.from_numpy(weights),
                size=(len(self.seeds), rows),
                check_invariants=False,
            )
