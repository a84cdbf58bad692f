"""From a head's outputs to decisions, scores and paired intervals."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from schemalint.model.measurement import Change
from schemalint.probes.labels import Seeds

_RESAMPLES = 200


class Scorer(ABC):
    metric: str
    targets: Tensor  # what a head is fitted to, for every seed

    def __init__(self, seeds: Seeds, seed: int) -> None:
        self.support = seeds.support
        size = len(seeds) - self.support
        draws = torch.randint(
            size, (_RESAMPLES, size), generator=torch.Generator().manual_seed(seed)
        )
        self._resamples = torch.zeros(_RESAMPLES, size).scatter_add_(
            1, draws, torch.ones(draws.shape)
        )

    @abstractmethod
    def _scores(self, outputs: Tensor, weights: Tensor) -> Tensor:
        """A score for each row of weights over the query rows."""

    @abstractmethod
    def share_changed(self, outputs: Tensor, baseline: Tensor) -> float: ...

    def auroc(self, outputs: Tensor) -> float | None:
        return None

    def score(self, outputs: Tensor) -> float:
        return float(self._scores(outputs, torch.ones(1, len(outputs))))

    def change(self, outputs: Tensor, baseline: Tensor) -> Change:
        paired = self._scores(outputs, self._resamples) - self._scores(baseline, self._resamples)
        low, high = paired.quantile(torch.tensor([0.025, 0.975])).tolist()
        return Change(self.score(outputs) - self.score(baseline), low, high)


class ClassScorer(Scorer):
    metric = "macro_f1"

    def __init__(self, seeds: Seeds, classes: int, seed: int) -> None:
        super().__init__(seeds, seed)
        self.targets = one_hot(torch.from_numpy(seeds.y).long(), classes).float()
        self._truth = self.targets[self.support :]
        self._prior = self.targets[: self.support].mean(0)

    def _decide(self, outputs: Tensor) -> Tensor:
        # Leaning towards rare classes keeps macro-F1 from resting on the majority class.
        leaning = outputs / self._prior.clamp(min=0.01).sqrt()
        return leaning.masked_fill(self._prior == 0, -torch.inf).argmax(1)

    def _scores(self, outputs: Tensor, weights: Tensor) -> Tensor:
        chosen = one_hot(self._decide(outputs), self._truth.shape[1]).float()
        hits, sizes = weights @ (chosen * self._truth), weights @ (chosen + self._truth)
        return (2 * hits / sizes).nanmean(1)

    def share_changed(self, outputs: Tensor, baseline: Tensor) -> float:
        return float((self._decide(outputs) != self._decide(baseline)).float().mean())

    def auroc(self, outputs: Tensor) -> float | None:
        """Each class against the rest, averaged; None where the query has one class."""
        scores = outputs.T.contiguous()
        ordered = scores.sort(dim=1).values
        ends = (torch.searchsorted(ordered, scores, right=right) for right in (False, True))
        ranks = (sum(ends, torch.ones(1)) / 2).T.double()
        positives = self._truth.sum(0)
        pairs = positives * (len(outputs) - positives)
        wins = (ranks * self._truth).sum(0) - positives * (positives + 1) / 2
        return float((wins / pairs)[pairs > 0].mean()) if pairs.any() else None


class AmountScorer(Scorer):
    metric = "mae_skill"
    _NOTICEABLE = 0.1  # a prediction has changed when it moves by this share of the median's error

    def __init__(self, seeds: Seeds, seed: int) -> None:
        super().__init__(seeds, seed)
        y = torch.from_numpy(seeds.y)
        known = y[: self.support]
        self._scale = float((known - known.median()).abs().mean()) or 1.0
        amounts = ((y - known.median()) / self._scale).float()
        # Squared error on a long tail would chase the mean, while the score is about the median.
        self.targets = amounts.asinh()[:, None]
        self._truth = amounts[self.support :]
        self._range = self.targets[: self.support].aminmax()
        self._whole = bool((known == known.round()).all())

    def _decide(self, outputs: Tensor) -> Tensor:
        amounts = outputs[:, 0].clamp(*self._range).sinh()
        return (amounts * self._scale).round() / self._scale if self._whole else amounts

    def _scores(self, outputs: Tensor, weights: Tensor) -> Tensor:
        error = weights @ (self._decide(outputs) - self._truth).abs()
        return 1 - error / (weights @ self._truth.abs()).clamp(min=1e-6)

    def share_changed(self, outputs: Tensor, baseline: Tensor) -> float:
        moved = (self._decide(outputs) - self._decide(baseline)).abs()
        return float((moved > self._NOTICEABLE * self._truth.abs().mean()).float().mean())


def make_scorer(seeds: Seeds, classes: int, seed: int) -> Scorer:
    return ClassScorer(seeds, classes, seed) if classes else AmountScorer(seeds, seed)
