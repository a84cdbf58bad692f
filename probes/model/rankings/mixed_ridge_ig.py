"""Ridge-IG through an encoder that mixes columns."""

from collections.abc import Collection
from functools import partial

import torch
from torch import Tensor

from schemalint.model.schema import ColumnRef
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Embedding, Hidden
from schemalint.probes.model.head import FeatureMap, Mixed, spaced
from schemalint.probes.model.networks.mixer import Mixer
from schemalint.probes.model.rankings.ridge_ig import column_scores, integrate
from schemalint.probes.model.ridge import Ridge

_TYPICAL_ROWS = 400  # shared among the classes, each of which costs a pass of its own
_FEWEST_TYPICAL_ROWS = 16


class MixedRidgeIG:
    def __init__(self, mixer: Mixer, embedding: Embedding, seeds: Seeds, targets: Tensor) -> None:
        self._mixer, self._embedding = mixer, embedding
        self._targets = targets[: seeds.support]
        self.validation = torch.arange(seeds.train, seeds.support)
        self._output = targets.argmax(1)  # each row's own class

    def slopes(self, gone: Tensor) -> Tensor:
        """The ridge on the support embedded without `gone`, as dimensions by outputs."""
        values = self._mixer.without(gone, torch.arange(len(self._targets)))
        features = FeatureMap(Mixed(values), self._targets, linear=True)
        ridge = Ridge(features(values), self._targets, features.penalties)
        weights = ridge.weights(torch.zeros_like(features.penalties, dtype=torch.bool))
        return features.slopes(weights, values.shape[1])

    def attributions(self, gone: Tensor, slopes: Tensor, rows: Tensor, output: Tensor) -> Tensor:
        """Rows by columns, for the given output of each seed."""
        columns = len(self._embedding.columns)
        return torch.cat(
            [
                integrate(partial(self._mixer.faded, gone, batch), slopes, output[batch], columns)
                for batch in self._mixer.batches(rows)
            ]
        )

    def scores(self, removed: Collection[Hidden] = ()) -> dict[ColumnRef, float]:
        gone = self._embedding.dimensions(removed)
        if gone.all():
            return dict.fromkeys(self._embedding.columns, 0.0)
        slopes, own = self.slopes(gone), self._output[self.validation]
        attributions = self.attributions(gone, slopes, self.validation, self._output)
        if slopes.shape[1] <= 2:  # two classes' outputs mirror each other
            signed = attributions * (1 - 2 * own)[:, None]
            return column_scores(self._embedding, signed - signed.mean(0))
        outputs = sorted(set(own.tolist()))
        few = spaced(self.validation, max(_TYPICAL_ROWS // len(outputs), _FEWEST_TYPICAL_ROWS))
        for output in outputs:
            typical = self.attributions(gone, slopes, few, torch.full_like(self._output, output))
            attributions[own == output] -= typical.mean(0)
        return column_scores(self._embedding, attributions)
