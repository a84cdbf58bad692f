"""Ridge-IG (Upendra et al., arXiv:2609.36417): attribute a ridge's predictions to columns."""

from collections.abc import Collection
from functools import partial

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from schemalint.model.schema import ColumnRef
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Embedding, Hidden
from schemalint.probes.model.head import FeatureMap
from schemalint.probes.model.ridge import Ridge

STEPS = 12
_STRONGEST_SHARE = 0.1


class RidgeIG:
    def __init__(self, embedding: Embedding, seeds: Seeds, targets: Tensor) -> None:
        self._embedding = embedding
        self._map = FeatureMap(embedding, seeds.support, linear=True)
        support = self._map(embedding.values[: seeds.support])
        self._ridge = Ridge(support, targets[: seeds.support], self._map.penalties)
        self.validation = torch.arange(seeds.train, seeds.support)
        self._output = targets[self.validation].argmax(1)  # each row's own class

    def weights(self, removed: Collection[Hidden] = ()) -> Tensor:
        return self._ridge.weights(self._embedding.dimensions(removed)[self._map.dimension_of])

    def predict(self, gates: Tensor, seeds: Tensor, weights: Tensor) -> Tensor:
        features = self._map(self._embedding.faded(seeds, gates))
        return self._ridge.predict(features, weights)

    def attributions(self, removed: Collection[Hidden] = ()) -> Tensor:
        """Validation rows by columns, on the path from all cells null to all as they are."""
        weights = self.weights(removed)
        gates = torch.ones(len(self.validation), len(self._embedding.columns))
        attributions: Tensor = IntegratedGradients(
            partial(self.predict, weights=weights)
        ).attribute(
            gates,
            target=self._output,
            additional_forward_args=(self.validation,),
            n_steps=STEPS,
            method="riemann_middle",
            internal_batch_size=len(gates),
        )
        return attributions.detach().float()

    def scores(self, removed: Collection[Hidden] = ()) -> dict[ColumnRef, float]:
        attributions = self.attributions(removed)
        # What a column adds to every row alike only moves the intercept.
        typical = self._typical(removed)
        sizes = (attributions - typical[self._output]).abs()
        strongest = sizes.topk(max(1, int(_STRONGEST_SHARE * len(sizes))), dim=0).values
        blended = (sizes.mean(0) + strongest.mean(0)) / 2
        return dict(zip(self._embedding.columns, self._standardised(blended).tolist(), strict=True))

    def _typical(self, removed: Collection[Hidden]) -> Tensor:
        """Outputs by columns: the attribution that an average validation row would get."""
        weights = self.weights(removed)
        values = self._embedding.values[self.validation].mean(0, keepdim=True)
        shift = (self._map(values) - self._map(torch.zeros_like(values))).T * weights
        column_of = self._embedding.column_of[self._map.dimension_of]
        typical = torch.zeros(len(self._embedding.columns), weights.shape[1])
        return typical.index_add_(0, column_of, shift).T

    def _standardised(self, scores: Tensor) -> Tensor:
        """Robust z-scores among the columns that lie equally many hops away."""
        hops = {block.column: block.route.hops for block in reversed(self._embedding.blocks)}
        groups = torch.tensor([hops[column] for column in self._embedding.columns])
        # A group of near-zero scores must not have its noise blown up.
        floor = scores.mean() + 1e-12
        standardised = torch.empty_like(scores)
        for group in set(hops.values()):
            own = scores[groups == group]
            spread = 1.4826 * (own - own.median()).abs().median()
            standardised[groups == group] = (own - own.median()) / (spread + floor)
        return standardised
