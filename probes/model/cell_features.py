"""Cells as small vectors. A null cell is all zeros, and the first feature says "not null".

Scales and categories are learnt from the rows that support seeds see, never from the query.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from schemalint.probes.cells import Cells, Floats

Features = NDArray[np.float32]

_MOST_CATEGORIES = 48
_BRIEF_CATEGORIES = 5
_MOST_WORDS = 12
_TAIL = 0.001  # values beyond this share are clipped, so that one outlier cannot set the scale
_WORD = re.compile(r"[^\W\d_]+|\b\d\b")


@dataclass(frozen=True)
class Encoded:
    features: Features
    brief: int  # the leading features that are worth averaging over many rows

    def shortened(self) -> Features:
        return np.ascontiguousarray(self.features[:, : self.brief])


def encode_cells(cells: Cells, seen: NDArray[np.bool_], *, is_key: bool) -> Encoded:
    """Encode a column of numbers or text; `seen` marks the rows to learn from."""
    present = ~np.isnan(cells.values)
    sample = cells.values[seen & present]
    if is_key:  # a key's value is a name: it can recur, but has no size
        return Encoded(_stack(present, _indicators(cells.values, sample, _BRIEF_CATEGORIES)), 1)
    if cells.texts is None:
        return Encoded(_stack(present, scaled(cells.values, sample)), 2)
    categories = _indicators(cells.values, sample, _MOST_CATEGORIES)
    if categories[seen].sum() >= 0.9 * len(sample):
        return Encoded(_stack(present, categories), 1 + _BRIEF_CATEGORIES)
    # Mostly unique text: its sort order serves for codes and clock readings, its words for prose.
    order, words = scaled(cells.values, sample), _words(cells, sample)
    return Encoded(_stack(present, order, words, categories[:, :_BRIEF_CATEGORIES]), 4)


def encode_ages(seconds_ahead: Floats, seen: NDArray[np.bool_]) -> Features:
    """Encode times by how far they lie from the prediction time."""
    present = ~np.isnan(seconds_ahead)
    hours = seconds_ahead / 3600
    ages = np.sign(hours) * np.log1p(np.abs(hours))
    return _stack(present, scaled(ages, ages[seen & present]), seconds_ahead > 0)


def scaled(values: Floats, sample: Floats) -> Floats:
    if len(sample) == 0:
        return np.zeros_like(values)
    sample = sample[:: len(sample) // 20_000 + 1]
    low, high = np.quantile(sample, [_TAIL, 1 - _TAIL])
    if low == high:  # a rare flag is all tail
        low, high = sample.min(), sample.max()
    sample = sample.clip(low, high)
    standard: Floats = (values.clip(low, high) - sample.mean()) / (
        sample.std() if low < high else 1
    )
    return np.nan_to_num(standard)


def _indicators(values: Floats, sample: Floats, most: int) -> NDArray[np.bool_]:
    distinct, counts = np.unique(sample, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:most]
    matches: NDArray[np.bool_] = values[:, None] == distinct[commonest[counts[commonest] > 1]]
    return matches


def _words(cells: Cells, sample: Floats) -> NDArray[np.bool_]:
    bags = [set(_WORD.findall(text.lower())) for text in cells.texts or []]
    counts = Counter(chain.from_iterable(sorted(bags[c]) for c in sample[:5000].astype(int)))
    # The words nearest to half of the rows tell them apart best.
    half = min(len(sample), 5000) / 2
    words = sorted(counts, key=lambda word: abs(counts[word] - half))[:_MOST_WORDS]
    table = np.zeros((len(bags) + 1, len(words)), bool)  # the last row is for null
    for place, word in enumerate(words):
        table[:-1, place] = [word in bag for bag in bags]
    return table.take(np.nan_to_num(cells.values, nan=len(bags)).astype(int), axis=0)


def _stack(*parts: NDArray[np.generic]) -> Features:
    return np.column_stack([part.astype(np.float32) for part in parts])
