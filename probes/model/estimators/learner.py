"""Fits an estimator to embeddings, within the width, rows and classes that it can take."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from schemalint.errors import ConfigError
from schemalint.probes.cells import Floats
from schemalint.probes.model.cell_features import Features
from schemalint.probes.model.plugins import blamed_on
from schemalint.probes.model.threads import ALL_THREADS, threads
from schemalint.probes.sampling import Integers


@dataclass(frozen=True)
class Limits:
    features: int | None = None
    rows: int | None = None
    classes: int | None = None


@dataclass(frozen=True)
class Recipe:
    make: Callable[[], Any]  # a new estimator
    limits: Limits
    is_large: bool = False  # a network that gains from every core


@dataclass(frozen=True)
class Learner:
    name: str
    recipe: Recipe
    classes: int
    seed: int

    def __call__(self, values: Tensor, targets: Tensor) -> Callable[[Tensor], Tensor]:
        kept = _most_telling(values, targets, self.recipe.limits.features)
        if not len(kept):
            return lambda query: targets.mean(0).expand(len(query), -1)
        y = (targets.argmax(1) if self.classes else targets[:, 0]).numpy()
        rows = self._rows(y)
        x, y = values[:, kept].numpy()[rows], y[rows]
        with self._running():
            predict = self._classifier(x, y) if self.classes else self._regressor(x, y)

        def outputs(query: Tensor) -> Tensor:
            with self._running():
                given = predict(query[:, kept].numpy()).reshape(len(query), targets.shape[1])
            if not np.isfinite(given).all():
                raise ConfigError(f"The head {self.name} predicted values that are not finite.")
            return torch.tensor(given, dtype=torch.float32)

        return outputs

    @contextmanager
    def _running(self) -> Iterator[None]:
        cores = threads(ALL_THREADS) if self.recipe.is_large else threadpool_limits(1)
        with cores, blamed_on(f"The head {self.name}"):
            yield

    def _rows(self, y: np.ndarray) -> Integers:
        """A seeded draw of the rows that keeps every class."""
        order = np.random.default_rng(self.seed % 2**32).permutation(len(y))
        if self.classes:
            firsts = np.unique(y[order], return_index=True)[1]
            order = np.concatenate([order[firsts], np.delete(order, firsts)])
        return np.sort(order[: self.recipe.limits.rows])

    def _regressor(self, x: Features, y: Floats) -> Callable[[Features], Floats]:
        estimator = self.recipe.make()
        estimator.fit(x, y)
        return lambda query: np.asarray(estimator.predict(query))

    def _classifier(self, x: Features, y: Integers) -> Callable[[Features], Floats]:
        """With too many classes, each digit of a class's number is predicted by its own fit."""
        present, codes = np.unique(y, return_inverse=True)
        base, numbers = self.recipe.limits.classes or len(present), np.arange(len(present))
        digits, unit = [], 1
        while unit < len(present):
            digit, estimator = numbers // unit % base, self.recipe.make()
            estimator.fit(x, digit[codes])
            digits.append((digit, estimator))
            unit *= base

        def predict(query: Features) -> Floats:
            joint = np.ones((len(query), len(present)))
            for digit, estimator in digits:
                joint *= np.asarray(estimator.predict_proba(query))[:, digit] + 1e-12
            chances = np.zeros((len(query), self.classes))
            chances[:, present] = joint / joint.sum(1, keepdims=True)
            return chances

        return predict


def _most_telling(values: Tensor, targets: Tensor, most: int | None) -> Tensor:
    """The dimensions that vary; of too many, those that correlate best with any output."""
    varying = (values.amax(0) - values.amin(0) > 1e-4).nonzero()[:, 0]
    if most is None or len(varying) <= most:
        return varying
    x, y = ((t - t.mean(0)) / t.std(0).clamp(min=1e-9) for t in (values[:, varying], targets))
    return varying[(x.T @ y).abs().amax(1).topk(most).indices.sort().values]
