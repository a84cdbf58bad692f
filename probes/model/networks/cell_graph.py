"""The sampled neighbourhoods as a graph. A hidden column is left out before a network sees it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from schemalint.graph import Reach
from schemalint.model.route import Route, Step
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import SampledTable
from schemalint.probes.model.cell_features import Features
from schemalint.probes.model.encoder import Embedding
from schemalint.probes.model.route_rows import RouteRows
from schemalint.probes.sampling import Integers, Neighbourhoods, distinct_pairs


@dataclass(frozen=True)
class Nodes:
    """The rows that one route shows, each once for every seed that sees it."""

    route: Route
    seed: Tensor  # for each node, the predicted row that it belongs to
    cells: dict[ColumnRef, Tensor]  # nodes by features; a null cell is all zeros


@dataclass(frozen=True)
class CellGraph:
    """A tree for each predicted row. Nodes are numbered through `routes`, predicted rows first."""

    seeds: int
    routes: list[Nodes]
    edges: Tensor  # 2 by edges: a node, and the node one hop nearer that led to it
    weights: Tensor  # for each edge, its share among its siblings


@dataclass(frozen=True)
class _Column:
    ref: ColumnRef
    features: Features
    row_of: Integers  # for each entry, its row of `features`
    block_of: Integers  # for each kind of tie, the column's block; -1 where it has none
    visible: np.ndarray | None = None


class _RouteCells:
    """One route's cells, each with the block whose gate it passes through."""

    def __init__(self, rows: RouteRows, blocks: Mapping[tuple[ColumnRef, int], int]) -> None:
        self.neighbours = near = rows.neighbours
        ties, self.tie_of = np.unique(near.ties, return_inverse=True)

        def blocks_of(ref: ColumnRef) -> Integers:
            return np.array([blocks.get((ref, tie), -1) for tie in ties.tolist()])

        each = np.arange(len(near.seed))
        self.columns = [
            *(_Column(ref, f, rows.row_of, blocks_of(ref)) for ref, f in rows.by_row.items()),
            *(_Column(ref, f, each, blocks_of(ref), v) for ref, (f, v) in rows.by_entry.items()),
        ]
        if near.route.steps:
            # Tied rows are counted apart, so that hiding them leaves no trace in the others.
            _, family = distinct_pairs(near.via, near.ties)
            siblings = np.bincount(family)[family].astype(np.float32)
            self.shares = 1 / siblings
            key = near.route.steps[-1].key.refs[0]
            counts = np.column_stack([np.ones_like(siblings), np.log1p(siblings)])
            self.link = _Column(key, counts, each, blocks_of(key))
            self.columns.append(self.link)


class CellGraphs:
    """Makes the graph of any seeds, with a gate on each block of the default embedding."""

    def __init__(
        self,
        reach: Reach,
        sample: Neighbourhoods,
        tables: Mapping[str, SampledTable],
        embedding: Embedding,
    ) -> None:
        blocks: dict[Route, dict[tuple[ColumnRef, int], int]] = {}
        for index, block in enumerate(embedding.blocks):
            blocks.setdefault(block.route, {})[block.column, block.ties] = index
        self._size = len(sample.seeds)
        self._routes = [
            _RouteCells(
                RouteRows(reach, sample.seeds, near, tables[near.route.table]),
                blocks.get(near.route, {}),
            )
            for near in sample.routes
        ]
        self.nodes_per_seed = sum(len(near.seed) for near in sample.routes) / self._size

    def graph(self, seeds: Tensor, gates: Tensor) -> CellGraph:
        """`seeds` ascend. `gates` is seeds by blocks: 1 shows a block's cells, 0 hides them."""
        device, place = gates.device, np.full(self._size, -1)
        place[seeds.numpy()] = np.arange(len(seeds))
        is_open = np.append(gates.detach().any(0).cpu().numpy(), False)
        routes, edges, weights = [], [np.zeros((2, 0), np.int64)], [gates.new_zeros(0)]
        node_of: dict[tuple[Step, ...], Integers] = {}
        count = 0
        for cells in self._routes:
            near, steps = cells.neighbours, cells.neighbours.route.steps
            entries = np.flatnonzero(place[near.seed] >= 0)
            if steps:
                nearer = node_of[steps[:-1]][near.via[entries]]
                link = cells.link.block_of[cells.tie_of[entries]]
                linked = is_open[link] & (nearer >= 0)
                entries, nearer, link = entries[linked], nearer[linked], link[linked]
            node_of[steps] = np.full(len(near.seed), -1)
            node_of[steps][entries] = nodes = count + np.arange(len(entries))
            count += len(entries)
            if not len(entries):
                continue
            seed = torch.from_numpy(place[near.seed[entries]]).to(device)
            if steps:
                edges.append(np.stack([nodes, nearer]))
                shares = torch.from_numpy(cells.shares[entries]).to(device)
                weights.append(shares * gates[seed, torch.from_numpy(link).to(device)])
            shown = dict(_gated(cells, entries, seed, gates, is_open))
            routes.append(Nodes(near.route, seed, shown))
        joined = torch.from_numpy(np.concatenate(edges, axis=1)).to(device)
        return CellGraph(len(seeds), routes, joined, torch.cat(weights))


def _gated(
    cells: _RouteCells, entries: Integers, seed: Tensor, gates: Tensor, is_open: np.ndarray
) -> Iterator[tuple[ColumnRef, Tensor]]:
    tie = cells.tie_of[entries]
    tie_of = torch.from_numpy(tie).to(gates.device)
    for column in cells.columns:
        if not is_open[column.block_of].any():
            continue
        shown = is_open[column.block_of][tie]
        if column.visible is not None:
            shown &= column.visible[entries]
        features = column.features[column.row_of[entries]] * shown[:, None]
        gate = gates[:, column.block_of.tolist()][seed, tie_of]
        yield column.ref, torch.from_numpy(features).to(gates.device) * gate[:, None]
