"""Support-only injection: one model on the same rows, with some columns absent, masked or kept."""

from collections.abc import Collection
from typing import NamedTuple

from torch import Tensor

from schemalint.model.measurement import Effect
from schemalint.probes.model.encoder import Embedding, Hidden
from schemalint.probes.model.head import Head
from schemalint.probes.model.scoring import Scorer
from schemalint.probes.model.threads import threads


class Arms(NamedTuple):
    """A head's outputs on the query rows."""

    support_only: Tensor  # the candidates are present in support and masked in query
    matched: Tensor  # present in both


class Experiment:
    def __init__(
        self, embedding: Embedding, head: Head, scorer: Scorer, candidates: Collection[Hidden]
    ) -> None:
        self.embedding, self.head, self.scorer = embedding, head, scorer
        self.candidates = frozenset(candidates)
        self._suspect = embedding.dimensions(self.candidates)
        self.clean = self.head.fit(self._suspect)(None)

    @threads(1)
    def arms(self, absent: Tensor) -> Arms:
        """Both leaky arms, with the marked dimensions gone from support and query."""
        predict = self.head.fit(absent)
        return Arms(predict(self._suspect), predict(None))

    def without(self, removed: Collection[Hidden]) -> Arms:
        return self.arms(self.embedding.dimensions(removed))

    def alone(self, injected: Collection[Hidden]) -> Arms:
        """The clean model with these candidates added, and the keys that lead to them."""
        columns = {hidden.column for hidden in injected}
        leading = {
            hidden
            for block in self.embedding.blocks
            if block.column in columns
            for hidden in block.hidden_by
        }
        own = self.embedding.dimensions(injected)
        blocked = self.embedding.dimensions(self.candidates - {*injected} - leading)
        return self.arms(self._suspect & ~(own & ~blocked))

    @threads(1)
    def effect(self, arms: Arms) -> Effect:
        return Effect(
            inflation=self.scorer.change(arms.matched, self.clean),
            production=self.scorer.change(arms.support_only, self.clean),
            predictions_changed=self.scorer.share_changed(arms.support_only, self.clean),
        )
