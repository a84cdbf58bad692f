"""Ridge-IG (Upendra et al., arXiv:2609.36417): attribute a ridge's predictions to columns."""

from collections.abc import Callable, Collection
from functools import partial

import torch
from torch import Tensor

from schemalint.model.schema import ColumnRef
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Embedding, Hidden
from schemalint.probes.model.head import FeatureMap
from schemalint.probes.model.rankings.attribution import IntegratedGradients
from schemalint.probes.model.ridge import Ridge

STEPS = 12
_STRONGEST_SHARE = 0.1


class RidgeIG:
    def __init__(self, embedding: Embedding, seeds: Seeds, targets: Tensor) -> None:
        self._embedding = embedding
        self._map = FeatureMap(embedding, targets[: seeds.support], linear=True)
        support = self._map(embedding.values[: seeds.support])
        self._ridge = Ridge(support, targets[: seeds.support], self._map.penalties)
        self.validation = torch.arange(seeds.train, seeds.support)
        self._output = targets[self.validation].argmax(1)  # each row's own class

    def slopes(self, removed: Collection[Hidden] = ()) -> Tensor:
        """The ridge without the removed columns, as dimensions by outputs."""
        absent = self._embedding.dimensions(removed)
        return self._map.slopes(self._ridge.weights(absent[self._map.dimension_of]), len(absent))

    def attributions(self, slopes: Tensor) -> Tensor:
        """Validation rows by columns, on the path from all cells null to all as they are."""
        faded = partial(self._embedding.faded, self.validation)
        return integrate(faded, slopes, self._output, len(self._embedding.columns))

    def scores(self, removed: Collection[Hidden] = ()) -> dict[ColumnRef, float]:
        slopes = self.slopes(removed)
        typical = self._typical(slopes)[self._output]
        return column_scores(self._embedding, self.attributions(slopes) - typical)

    def _typical(self, slopes: Tensor) -> Tensor:
        """Outputs by columns: the attribution that an average validation row would get."""
        shifts = self._embedding.values[self.validation].mean(0)[:, None] * slopes
        typical = torch.zeros(len(self._embedding.columns), slopes.shape[1])
        return typical.index_add_(0, self._embedding.column_of, shifts).T


def integrate(
    faded: Callable[[Tensor], Tensor], slopes: Tensor, output: Tensor, columns: int
) -> Tensor:
    """Attribute one output of each row. `faded` embeds the rows, given a gate for each column."""

    # Rows do not affect each other, so one example that sums them all has the same
    # gradients, and spares captum a backward pass for each row.
    def predict(gates: Tensor) -> Tensor:
        return (faded(gates[0]) @ slopes).gather(1, output[:, None]).sum(0)

    attributions: Tensor = IntegratedGradients(predict).attribute(
        torch.ones(1, len(output), columns),
        n_steps=STEPS,
        method="riemann_middle",
        internal_batch_size=1,
    )
    return attributions[0].detach().float()


def column_scores(embedding: Embedding, attributions: Tensor) -> dict[ColumnRef, float]:
    """Takes attributions less their average: what all rows get alike only moves the intercept."""
    sizes = attributions.abs()
    strongest = sizes.topk(max(1, int(_STRONGEST_SHARE * len(sizes))), dim=0).values
    blended = (sizes.mean(0) + strongest.mean(0)) / 2
    return dict(zip(embedding.columns, _standardised(embedding, blended).tolist(), strict=True))


def _standardised(embedding: Embedding, scores: Tensor) -> Tensor:
    """Robust z-scores among the columns that lie equally many hops away."""
    hops = {block.column: block.route.hops for block in reversed(embedding.blocks)}
    groups = torch.tensor([hops[column] for column in embedding.columns])
    # A group of near-zero scores must not have its noise blown up.
    floor = scores.mean() + 1e-12
    standardised = torch.empty_like(scores)
    for group in set(hops.values()):
        own = scores[groups == group]
        spread = 1.4826 * (own - own.median()).abs().median()
        standardised[groups == group] = (own - own.median()) / (spread + floor)
    return standardised
