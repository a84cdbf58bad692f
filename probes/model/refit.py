"""A model with no shortcut: it embeds and fits again for each set of absent columns."""

from collections.abc import Callable
from functools import cache

from torch import Tensor

# From marks on the dimensions that are gone, and some seeds, to those seeds' embeddings.
Encode = Callable[[Tensor, Tensor], Tensor]
# From the support's embeddings and targets, to what predicts from other embeddings.
Learn = Callable[[Tensor, Tensor], Callable[[Tensor], Tensor]]


class Refitted:
    """Fits only when asked for outputs that it has not given before."""

    def __init__(
        self, encode: Encode, learn: Learn, targets: Tensor, support: Tensor, query: Tensor
    ) -> None:
        self._encode, self._learn = encode, learn
        self._targets, self._support, self._query = targets[support], support, query
        self._outputs: dict[tuple[bytes, bytes], Tensor] = {}

    def fit(self, absent: Tensor) -> Callable[[Tensor | None], Tensor]:
        @cache
        def fitted() -> Callable[[Tensor], Tensor]:
            return self._learn(self._encode(absent, self._support), self._targets)

        def predict(masked: Tensor | None) -> Tensor:
            gone = absent if masked is None else absent | masked
            key = absent.numpy().tobytes(), gone.numpy().tobytes()
            if key not in self._outputs:
                self._outputs[key] = fitted()(self._encode(gone, self._query))
            return self._outputs[key]

        return predict
