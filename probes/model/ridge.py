"""Ridge regression that can drop features without fitting anew."""

import torch
from torch import Tensor


class Ridge:
    """Takes standardised features, and a penalty for each."""

    def __init__(self, features: Tensor, targets: Tensor, penalties: Tensor) -> None:
        self.centre = features.mean(0)
        self.intercept = targets.mean(0)
        centred = features - self.centre
        gram = (centred.T @ centred).double()
        gram.diagonal().add_(penalties)
        self._inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))
        self._weights = self._inverse @ (centred.T @ (targets - self.intercept)).double()

    def weights(self, absent: Tensor | None = None) -> Tensor:
        """The weights that a fit without the marked features would have: a block downdate."""
        if absent is None or not absent.any():
            return self._weights.float()
        rows = self._inverse[absent]
        factor = torch.linalg.cholesky(rows[:, absent])
        weights = self._weights - rows.T @ torch.cholesky_solve(self._weights[absent], factor)
        return weights.masked_fill(absent[:, None], 0).float()

    def predict(self, features: Tensor, weights: Tensor) -> Tensor:
        return features @ weights + (self.intercept - self.centre @ weights)
