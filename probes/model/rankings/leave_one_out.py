"""Leave one column out: how much worse the head predicts validation rows without it."""

from torch import Tensor

from schemalint.model.schema import ColumnRef
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Embedding, Hidden
from schemalint.probes.model.head import RidgeHead


def leave_one_column_out(
    embedding: Embedding, seeds: Seeds, targets: Tensor
) -> dict[ColumnRef, float]:
    """The rise in squared error, which moves even where no predicted class does."""
    validation = slice(seeds.train, seeds.support)
    head = RidgeHead(embedding, targets, seeds.train, validation)

    def error(*hidden: Hidden) -> float:
        outputs = head.fit(embedding.dimensions(hidden))(None)
        return float((outputs - targets[validation]).square().mean())

    full = error()
    return {column: error(Hidden(column)) - full for column in embedding.columns}
