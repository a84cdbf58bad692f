"""An encoder and a head of your own.

PYTHONPATH=examples/plugins schemalint audit --encoder my_models:RowSums --head my_models:forest
"""

import zlib

import torch
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor


class RowSums(torch.nn.Module):
    """Projects every cell to a few numbers, and sums those that each predicted row sees."""

    width = 32

    def forward(self, graph):
        total = torch.zeros(graph.seeds, self.width, device=graph.edges.device)
        for nodes in graph.routes:
            for column, cells in nodes.cells.items():
                # A column keeps its projection whichever others are hidden.
                generator = torch.Generator().manual_seed(zlib.crc32(str(column).encode()))
                projection = torch.randn(cells.shape[1], self.width, generator=generator)
                nearness = 0.1**nodes.route.hops
                total = total.index_add(0, nodes.seed, cells @ projection.to(cells) * nearness)
        return total


def forest(classes):
    """`classes` is 0 for a regression task."""
    kind = RandomForestClassifier if classes else RandomForestRegressor
    return kind(n_estimators=30, min_samples_leaf=5, random_state=0)
