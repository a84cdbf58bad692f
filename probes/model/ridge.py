"""Ridge regression that can drop features without fitting anew."""

import torch
from torch import Tensor

from schemalint.probes.lazy import lazy


class Ridge:
    """Takes standardised features, and a penalty for each."""

    def __init__(self, features: Tensor, targets: Tensor, penalties: Tensor) -> None:
        self.centre = features.mean(0)
        self.intercept = targets.mean(0)
        centred = features - self.centre
        self._gram = (centred.T @ centred).double()
        self._gram.diagonal().add_(penalties)
        self._moments = (centred.T @ (targets - self.intercept)).double()

    def weights(self, absent: Tensor) -> Tensor:
        """The weights that a fit without the marked features would have."""
        weights = self._downdate(absent) if 2 * absent.sum() < len(absent) else self._solve(~absent)
        return weights.masked_fill(absent[:, None], 0).float()

    def _downdate(self, absent: Tensor) -> Tensor:
        inverse, weights = self._solution
        rows = inverse[absent]
        factor = torch.linalg.cholesky(rows[:, absent])
        return weights - rows.T @ torch.cholesky_solve(weights[absent], factor)

    def _solve(self, kept: Tensor) -> Tensor:
        factor = torch.linalg.cholesky(self._gram[kept][:, kept])
        weights = torch.zeros_like(self._moments)
        weights[kept] = torch.cholesky_solve(self._moments[kept], factor)
        return weights

    def predict(self, features: Tensor, weights: Tensor) -> Tensor:
        """The weights of several fits may stand side by side."""
        intercepts = self.intercept.repeat(weights.shape[1] // len(self.intercept))
        return features @ weights + (intercepts - self.centre @ weights)

    @lazy
    def _solution(self) -> tuple[Tensor, Tensor]:
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(self._gram))
        return inverse, inverse @ self._moments
