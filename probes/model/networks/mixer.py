"""Runs a network over the sampled neighbourhoods, with any columns hidden or faded."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from schemalint.errors import ConfigError, needs_extra
from schemalint.model.predictor import Part
from schemalint.probes.model.encoder import Embedding
from schemalint.probes.model.networks.cell_graph import CellGraph, CellGraphs
from schemalint.probes.model.plugins import blamed_on, import_object

Network = Callable[[CellGraph], Tensor]

_NODES_PER_BATCH = 50_000  # bounds the memory of a backward pass


def load_network(part: Part, device: str) -> Network:
    network: Network
    if part.is_imported:
        found = import_object(part.kind)
        with blamed_on(f"The encoder {part.name}"):
            network = found() if isinstance(found, type) else found
    else:
        with needs_extra("graph", "The graph encoder"):
            from schemalint.probes.model.networks.graph_network import load_graph_network
        network = load_graph_network(part)
    if isinstance(network, torch.nn.Module):
        network.to(device).eval().requires_grad_(False)
    return network


class Mixer:
    """What is hidden is given as marks on the default embedding, which has a place for all."""

    def __init__(
        self, name: str, network: Network, graphs: CellGraphs, embedding: Embedding, device: str
    ) -> None:
        self._who, self._network = f"The encoder {name}", network
        self._graphs, self._device = graphs, device
        self._starts = torch.tensor([block.start for block in embedding.blocks])
        self._column_of = embedding.column_of[self._starts]
        self._width: int | None = None

    def batches(self, seeds: Tensor) -> Iterator[Tensor]:
        yield from torch.split(seeds, max(1, int(_NODES_PER_BATCH / self._graphs.nodes_per_seed)))

    @torch.no_grad()
    def without(self, gone: Tensor, seeds: Tensor) -> Tensor:
        shown = (~gone[self._starts]).float()
        return torch.cat([self._run(b, shown.expand(len(b), -1)) for b in self.batches(seeds)])

    def faded(self, gone: Tensor, seeds: Tensor, gates: Tensor) -> Tensor:
        """One batch's embeddings with each column's cells scaled by its gate, and a key's links."""
        values = self._run(seeds, gates.index_select(1, self._column_of) * ~gone[self._starts])
        if gates.requires_grad and not values.requires_grad and not gone.all():
            raise ConfigError(
                f"{self._who} gives no gradient, which Ridge-IG needs. "
                "Compute its result from the cells with torch operations."
            )
        return values

    def _run(self, seeds: Tensor, gates: Tensor) -> Tensor:
        graph = self._graphs.graph(seeds, gates.float().to(self._device))
        with blamed_on(self._who):
            values = self._network(graph)
        is_matrix = isinstance(values, Tensor) and values.dim() == 2
        if is_matrix and self._width is None:
            self._width = values.shape[1]
        if not (
            is_matrix and values.shape == (len(seeds), self._width) and values.isfinite().all()
        ):
            raise ConfigError(
                f"{self._who} must return a tensor of finite numbers with a row for each seed, "
                "equally wide whichever columns it is shown."
            )
        return values.float().cpu()
