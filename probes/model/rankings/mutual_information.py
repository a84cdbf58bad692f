"""Mutual information between each column and the label, on the support rows."""

import numpy as np

from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import Floats
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Embedding
from schemalint.probes.sampling import Integers

_BINS = 8


def mutual_information(embedding: Embedding, seeds: Seeds, classes: int) -> dict[ColumnRef, float]:
    """In nats, along the route where the column tells most."""
    y = seeds.y[: seeds.support]
    labels = y.astype(np.int64) if classes else _bins(y)
    values = embedding.values[: seeds.support].numpy()
    scores = dict.fromkeys(embedding.columns, 0.0)
    for block in embedding.blocks:
        codes = _codes(values[:, block.start : block.stop])
        scores[block.column] = max(scores[block.column], _information(codes, labels))
    return scores


def _codes(block: Floats) -> Integers:
    """A block as one discrete value for each row, with 0 for null."""
    present, rest = block[:, 0] > 0, block[:, 1:]
    if rest.shape[1] == 0:
        return _bins(block[:, 0])
    is_category = rest.shape[1] > 1 and rest.min() >= 0
    codes: Integers = (rest.argmax(1) if is_category else _bins(rest[:, 0])) + 1
    return codes * present


def _bins(values: Floats) -> Integers:
    edges = np.sort(values)[(np.arange(1, _BINS) * len(values)) // _BINS]
    # Counting both ways gives a value that spans a quantile, such as a flag's 0, its own bin.
    return np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")


def _information(a: Integers, b: Integers) -> float:
    def entropy(codes: Integers) -> float:
        shares = np.bincount(codes) / len(codes)
        shares = shares[shares > 0]
        # Miller and Madow's correction, or many rare values would look informative.
        return float(-(shares * np.log(shares)).sum() + (len(shares) - 1) / (2 * len(codes)))

    return entropy(a) + entropy(b) - entropy(a * (b.max() + 1) + b)
