"""Leave one column out: how much worse a ridge head predicts validation rows without it."""

import torch
from torch import Tensor

from schemalint.model.schema import ColumnRef
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Embedding, Hidden
from schemalint.probes.model.head import RidgeHead, learn_ridge, spaced
from schemalint.probes.model.refit import Encode, Refitted

_MIXED_ROWS = (600, 300)  # of train and of validation, as each column costs an embedding


def leave_one_column_out(
    embedding: Embedding, seeds: Seeds, targets: Tensor, mixed: Encode | None = None
) -> dict[ColumnRef, float]:
    """The rise in squared error, which moves even where no predicted class does."""
    train, validation = torch.arange(seeds.train), torch.arange(seeds.train, seeds.support)
    hidden = [[], *([Hidden(column)] for column in embedding.columns)]
    absences = map(embedding.dimensions, hidden)
    if mixed is None:
        head = RidgeHead(embedding, targets, seeds.train, slice(seeds.train, seeds.support))
        outputs = head.without_each(absences)
    else:
        train, validation = map(spaced, (train, validation), _MIXED_ROWS)
        refitted = Refitted(mixed, learn_ridge, targets, train, validation)
        outputs = (refitted.fit(absent)(None) for absent in absences)
    truth = targets[validation]
    full, *errors = (float((output - truth).square().mean()) for output in outputs)
    return {column: error - full for column, error in zip(embedding.columns, errors, strict=True)}
