"""A frozen message-passing network, with seeded weights or a checkpoint's."""

import zlib
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor, nn
from torch_geometric.nn import GraphConv

from schemalint.errors import ConfigError
from schemalint.model.predictor import Part
from schemalint.probes.model.networks.cell_graph import CellGraph, Nodes

_CELL_FEATURES = 64  # no column has more
_CELL_SCALE = 0.2  # keeps the sum over a row of a few dozen columns near the range of tanh


class GraphNetwork(nn.Module):
    """Sums each row's cells into one vector, then passes messages towards the predicted row."""

    def __init__(self, depth: int = 4, width: int = 64, seed: int = 0) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.cells = nn.Parameter(_CELL_SCALE * torch.randn(_CELL_FEATURES, width))
            self.layers = nn.ModuleList(GraphConv(width, width) for _ in range(depth))

    def forward(self, graph: CellGraph) -> Tensor:
        rows = torch.cat([self._rows(nodes) for nodes in graph.routes])
        for layer in self.layers:
            messages = layer(rows, graph.edges, graph.weights).tanh()
            rows = rows + messages / len(self.layers) ** 0.5
        return rows[: graph.seeds]

    def _rows(self, nodes: Nodes) -> Tensor:
        width, route = self.cells.shape[1], str(nodes.route)
        if not nodes.cells:
            return self.cells.new_zeros(len(nodes.seed), width)
        weights = [
            self.cells[: cells.shape[1]]
            * _signs(f"{route} {column}", cells.shape[1], width).to(cells.device)
            for column, cells in nodes.cells.items()
        ]
        return torch.cat([*nodes.cells.values()], dim=1) @ torch.cat(weights)


@lru_cache(maxsize=8192)
def _signs(name: str, features: int, width: int) -> Tensor:
    """Tells columns apart without a weight for each, so that one checkpoint fits any schema."""
    generator = torch.Generator().manual_seed(zlib.crc32(name.encode()))
    return 2.0 * torch.randint(2, (features, width), generator=generator) - 1


def load_graph_network(part: Part) -> GraphNetwork:
    options = dict(part.numbers)
    if part.checkpoint is None:
        return GraphNetwork(**options)
    path = Path(part.checkpoint).expanduser()
    if not path.is_file():
        raise ConfigError(f"There is no checkpoint at {path}.")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        depth = len({key.split(".")[1] for key in state if key.startswith("layers.")})
        shape = {"depth": depth, "width": state["cells"].shape[1]}
        network = GraphNetwork(**shape)
        network.load_state_dict(state)
    except Exception as error:  # a file that is not ours can fail in any way
        raise ConfigError(
            f"{path} is not a checkpoint of the graph encoder. It must hold tensors only, "
            "as written by torch.save(GraphNetwork(...).state_dict(), PATH)."
        ) from error
    if clash := [key for key, value in options.items() if shape.get(key) != value]:
        raise ConfigError(
            f"{path} sets the weights, with depth {depth} and width {shape['width']}. "
            f"Leave out {' and '.join(clash)}."
        )
    return network
