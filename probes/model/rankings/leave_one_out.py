"""Leave one column out: how much worse a ridge head predicts validation rows without it."""

import torch
from torch import Tensor

from schemalint.model.schema import ColumnRef
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Embedding, Hidden
from schemalint.probes.model.head import Head, RidgeHead, learn_ridge, spaced
from schemalint.probes.model.refit import Encode, Refitted

_MIXED_ROWS = (600, 300)  # of train and of validation, as each column costs an embedding


def leave_one_column_out(
    embedding: Embedding, seeds: Seeds, targets: Tensor, mixed: Encode | None = None
) -> dict[ColumnRef, float]:
    """The rise in squared error, which moves even where no predicted class does."""
    train, validation = torch.arange(seeds.train), torch.arange(seeds.train, seeds.support)
    head: Head
    if mixed is None:
        head = RidgeHead(embedding, targets, seeds.train, slice(seeds.train, seeds.support))
    else:
        train, validation = map(spaced, (train, validation), _MIXED_ROWS)
        head = Refitted(mixed, learn_ridge, targets, train, validation)
    truth = targets[validation]

    def error(*hidden: Hidden) -> float:
        outputs = head.fit(embedding.dimensions(hidden))(None)
        return float((outputs - truth).square().mean())

    full = error()
    return {column: error(Hidden(column)) - full for column in embedding.columns}
