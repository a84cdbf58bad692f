"""The default head: ridge on fixed nonlinear features of each dimension."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from schemalint.probes.model.encoder import Embedding
from schemalint.probes.model.ridge import Ridge

# By hops. Farther rows bring many more features and, as a rule, less signal in each.
_PENALTIES = (10.0, 200.0, 2000.0)
_MOST_FEATURES = 3000  # a fit takes cubic time in them
_FITS_AT_ONCE = 64
_MIN_VARYING_ROWS = 3
_NEAR_KNOTS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
_FAR_KNOTS = (0.25, 0.75)


class Head(Protocol):
    """A model from end to end. Columns come and go as marks on the default embedding."""

    def fit(self, absent: Tensor) -> Callable[[Tensor | None], Tensor]:
        """Fit without the `absent` dimensions. The result predicts with any others masked."""


@dataclass(frozen=True)
class Mixed:
    """Embeddings whose dimensions belong to no column or route."""

    values: Tensor

    @property
    def hops(self) -> Tensor:
        return torch.zeros(self.values.shape[1], dtype=torch.long)


def spaced(rows: Tensor, most: int) -> Tensor:
    """At most so many of the rows, from end to end."""
    return rows if len(rows) <= most else rows[torch.arange(most) * len(rows) // most]


class FeatureMap:
    """Each dimension that varies, standardised, and unless `linear` its hinges at quantiles."""

    def __init__(
        self, embedding: Embedding | Mixed, targets: Tensor, *, linear: bool = False
    ) -> None:
        """Learnt from the first rows of the embedding, for which `targets` are given."""
        support = len(targets)
        values = embedding.values[:support]
        # numpy sorts ten times faster than torch.
        ordered = torch.from_numpy(np.sort(values.T.contiguous().numpy()))
        edge = min(_MIN_VARYING_ROWS - 1, support // 4)
        varies = ordered[:, -1 - edge] - ordered[:, edge] > 1e-4
        hops = embedding.hops

        # Every feature is max(value, knot): a knot far below the values leaves it linear.
        dimensions, knots = [varies.nonzero()[:, 0]], [ordered[varies, 0].clamp(max=0) - 100]
        if not linear:
            for chosen, shares in ((hops == 0, _NEAR_KNOTS), (hops > 0, _FAR_KNOTS)):
                previous = ordered[:, edge]
                for share in shares:
                    knot = ordered[:, int(share * support)]
                    new = chosen & (knot > previous + 1e-3) & (knot < ordered[:, -1 - edge] - 1e-3)
                    dimensions.append(new.nonzero()[:, 0])
                    knots.append(knot[new])
                    previous = torch.maximum(previous, knot)
        self.dimension_of = torch.cat(dimensions)
        self._knots = torch.cat(knots)
        if len(self._knots) > _MOST_FEATURES:
            kept = _most_telling(values, targets, self.dimension_of, len(dimensions[0]))
            self.dimension_of, self._knots = self.dimension_of[kept], self._knots[kept]
        self.penalties = torch.tensor(_PENALTIES)[hops[self.dimension_of].clamp(max=2)]
        self._deviation, self._mean = torch.std_mean(self._expand(values), dim=0)

    def __call__(self, values: Tensor) -> Tensor:
        return (self._expand(values) - self._mean) / self._deviation

    def slopes(self, weights: Tensor, dimensions: int) -> Tensor:
        """For a linear map: weights on the features, as weights on the embedding."""
        slopes = torch.zeros(dimensions, weights.shape[1])
        return slopes.index_add_(0, self.dimension_of, weights / self._deviation[:, None])

    def _expand(self, values: Tensor) -> Tensor:
        return torch.maximum(values.index_select(1, self.dimension_of), self._knots)


def _most_telling(values: Tensor, targets: Tensor, dimension_of: Tensor, linear: int) -> Tensor:
    """The features to keep: each dimension before any hinge, by its correlation with a target."""
    covariances = (targets - targets.mean(0)).T @ (values - values.mean(0))
    telling = (covariances.norm(dim=0) / values.std(0).clamp(min=1e-9))[dimension_of]
    telling[:linear] += telling.max()
    kept: Tensor = telling.topk(_MOST_FEATURES).indices.sort().values
    return kept


class RidgeHead:
    """Predicts the rows in `query` from the first `support` rows, with any dimensions hidden."""

    def __init__(self, embedding: Embedding, targets: Tensor, support: int, query: slice) -> None:
        feature_map = FeatureMap(embedding, targets[:support])
        features = feature_map(embedding.values[: query.stop])
        self._dimension_of = feature_map.dimension_of
        self._query = features[query]
        self._when_null = feature_map(torch.zeros_like(embedding.values[:1]))
        self._ridge = Ridge(features[:support], targets[:support], feature_map.penalties)

    def fit(self, absent: Tensor) -> Callable[[Tensor | None], Tensor]:
        weights = self._ridge.weights(absent[self._dimension_of])
        outputs = self._ridge.predict(self._query, weights)

        def predict(masked: Tensor | None) -> Tensor:
            if masked is None:
                return outputs
            nulled = weights * masked[self._dimension_of, None]
            return outputs - self._query @ nulled + self._when_null @ nulled

        return predict

    def without_each(self, absences: Iterable[Tensor]) -> Iterator[Tensor]:
        """The outputs of many fits. Predicting for several at once reads the features once."""
        fits = (self._ridge.weights(absent[self._dimension_of]) for absent in absences)
        while batch := list(islice(fits, _FITS_AT_ONCE)):
            yield from self._ridge.predict(self._query, torch.cat(batch, 1)).chunk(len(batch), 1)


def learn_ridge(values: Tensor, targets: Tensor) -> Callable[[Tensor], Tensor]:
    """The same head on mixed embeddings, where no column can be taken out afterwards."""
    features = FeatureMap(Mixed(values), targets)
    ridge = Ridge(features(values), targets, features.penalties)
    weights = ridge.weights(torch.zeros_like(features.penalties, dtype=torch.bool))
    return lambda query: ridge.predict(features(query), weights)
