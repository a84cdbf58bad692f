"""The default encoder: encode cells, then average each column along each route.

It has no weights and keeps columns apart, as in RDBLearn (arXiv:2602.13697), so hiding a column
only zeroes its blocks. Rows tied with the predicted one get blocks of their own, because a
column can leak there and be fair on earlier rows.
"""

import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from schemalint.graph import Reach
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import SampledTable
from schemalint.probes.model.route_rows import RouteRows
from schemalint.probes.sampling import Integers, Neighbourhoods

_FILTERS = Lock()  # the filters on warnings belong to all threads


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

    @cached_property
    def hops(self) -> Tensor:
        """For each dimension, how far away its rows lie."""
        return torch.tensor([block.route.hops for block in self.blocks])[self.block_of]

    @cached_property
    def _blocks_hidden_by(self) -> dict[Hidden, list[int]]:
        indexes: dict[Hidden, list[int]] = {}
        for index, block in enumerate(self.blocks):
            for hidden in block.hidden_by:
                indexes.setdefault(hidden, []).append(index)
        return indexes

    def dimensions(self, hidden: Collection[Hidden]) -> Tensor:
        """Marks the dimensions that hiding these columns takes away."""
        gone = torch.zeros(len(self.blocks), dtype=torch.bool)
        gone[[index for one in hidden for index in self._blocks_hidden_by.get(one, ())]] = True
        return gone[self.block_of]

    def without(self, hidden: Collection[Hidden]) -> Tensor:
        return self.values * ~self.dimensions(hidden)

    def faded(self, seeds: Tensor, gates: Tensor) -> Tensor:
        """The seeds' embeddings with each column's cells scaled by its gate: 0 is null, 1 as is."""
        return self.values[seeds] * gates.index_select(1, self.column_of)


def embed(reach: Reach, sample: Neighbourhoods, tables: Mapping[str, SampledTable]) -> Embedding:
    blocks: list[Block] = []
    parts = [torch.zeros(len(sample.seeds), 0)]
    for neighbours in sample.routes:
        rows = RouteRows(reach, sample.seeds, neighbours, tables[neighbours.route.table])
        for ties in np.unique(neighbours.ties).tolist():
            for column, values in _blocks(rows, np.flatnonzero(neighbours.ties == ties)):
                start = blocks[-1].stop if blocks else 0
                blocks.append(Block(column, neighbours.route, ties, start, start + values.shape[1]))
                parts.append(values)
    return Embedding(torch.cat(parts, dim=1), blocks)


def _blocks(rows: RouteRows, entries: Integers) -> Iterator[tuple[ColumnRef, Tensor]]:
    """Each column's mean over the given entries, for every seed."""
    route, size = rows.neighbours.route, len(rows.seeds)
    seed = rows.neighbours.seed[entries]
    if route.steps:  # that rows exist, and how many, is what the key itself tells
        counts = torch.from_numpy(np.bincount(seed, minlength=size)).float()
        links = torch.stack([counts.clamp(max=1), counts.log1p()], dim=1)
        yield route.steps[-1].key.refs[0], links if rows.are_many else links[:, :1]
    by_row = _averager(size, seed, rows.row_of[entries], rows.distinct)
    for column, features in rows.by_row.items():
        yield column, by_row @ torch.from_numpy(features)
    for column, (features, visible) in rows.by_entry.items():
        if len(shown := entries[visible[entries]]):
            by_entry = _averager(size, rows.neighbours.seed[shown], shown, len(features))
            yield column, by_entry @ torch.from_numpy(features)


def _averager(seeds: int, seed: Integers, position: Integers, rows: int) -> Tensor:
    """The sparse matrix that takes each seed's mean over its rows."""
    counts = np.bincount(seed, minlength=seeds)
    with _FILTERS, warnings.catch_warnings(action="ignore"):  # torch calls CSR support "beta"
        return torch.sparse_csr_tensor(
            torch.from_numpy(np.concatenate([[0], np.cumsum(counts)])),
            torch.from_numpy(position),
            torch.from_numpy((1 / counts[seed]).astype(np.float32)),
            size=(seeds, rows),
            check_invariants=False,
        )
