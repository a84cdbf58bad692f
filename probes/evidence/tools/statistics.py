"""The tests behind each threshold, and the share of the error budget that each check may spend.

A check divides its share among all the columns, routes and forms that it tries, so the chance of
any false warning in a run stays under the total.
"""

import numpy as np
from numpy.typing import NDArray

from schemalint.probes.cells import Floats
from schemalint.probes.sampling import Integers

Flags = NDArray[np.bool_]

FAMILY_WISE_ERROR = 0.01
_SHARES = {
    "noise-ceiling": 0.40,
    "target-form": 0.15,
    "survivor-fill": 0.10,
    "tied-rows": 0.10,
    "late-value": 0.05,
    "recomputed-aggregate": 0.05,
    "availability-gap": 0.05,
    "sibling-order": 0.03,
    "linked-rows": 0.03,
    "company": 0.02,
    "measured-outcome": 0.01,
    "lone-predictor": 0.01,
}


def level(check: str, tests: int) -> float:
    """The p-value that one of a check's tests must stay under."""
    return FAMILY_WISE_ERROR * _SHARES[check] / max(tests, 1)


def at_most(hits: float, trials: float, rate: float) -> float:
    """The binomial chance of so few hits."""
    return 1.0 if hits >= trials else _beta(trials - hits, hits + 1, 1 - rate)


def at_least(hits: float, trials: float, rate: float) -> float:
    return at_most(trials - hits, trials, 1 - rate)


def correlation_beyond(correlation: float, rows: float, honest: float) -> float:
    """The two-sided chance of so strong a correlation, were the true one `honest`."""
    from math import atanh, erfc, sqrt

    z = (atanh(min(abs(correlation), 1 - 1e-12)) - atanh(honest)) * sqrt(max(rows - 3, 0))
    return min(1.0, erfc(z / sqrt(2)))


def _beta(a: float, b: float, x: float) -> float:
    from scipy.special import betainc  # loaded late: most columns never come to a test

    return float(betainc(a, b, x))


def correlation(a: Floats, b: Floats) -> float:
    """Over the rows where both are present; 0 where either is constant."""
    both = ~(np.isnan(a) | np.isnan(b))
    if both.sum() < 3:
        return 0.0
    a, b = a[both] - a[both].mean(), b[both] - b[both].mean()
    spread = float(np.sqrt((a @ a) * (b @ b)))
    return float(a @ b) / spread if spread > 0 else 0.0


def codes(values: Floats) -> tuple[Floats, Integers]:
    """The distinct values, null among them, and which of them each cell has."""
    return np.unique(values, return_inverse=True, equal_nan=True)


def mapping(source: Integers, target: Integers) -> tuple[Integers, int]:
    """The commonest target for each source, and the rows that it gets wrong."""
    width = int(target.max()) + 1
    table = np.bincount(source * width + target, minlength=(int(source.max()) + 1) * width)
    table = table.reshape(-1, width)
    return table.argmax(1), len(source) - int(table.max(1).sum())


def minority(target: Integers | Flags) -> int:
    """The rows that always guessing the commonest value gets wrong."""
    return len(target) - int(np.bincount(target, minlength=1).max())


def best_cut(values: Floats, flags: Flags) -> tuple[float, bool, int]:
    """The cut, whether the flagged rows lie above it, and the rows on the wrong side."""
    distinct, index = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return 0.0, True, minority(flags)
    below = np.cumsum(np.bincount(index, weights=2.0 * flags - 1))[:-1]
    errors = (~flags).sum() + below  # of calling every row above the cut flagged
    place = int(np.minimum(errors, len(flags) - errors).argmin())
    wrong = int(errors[place])
    cut = float(distinct[place] + distinct[place + 1]) / 2
    return cut, 2 * wrong <= len(flags), min(wrong, len(flags) - wrong)


def explained(groups: Integers, targets: Floats) -> float:
    """The share of the targets' variance that group means explain, beyond chance."""
    sizes = np.bincount(groups)
    centred = targets.reshape(len(groups), -1) - targets.mean(0)
    total, used = float((centred**2).sum()), int((sizes > 0).sum())
    if total == 0 or used >= len(groups):
        return 0.0
    between = sum(float((np.bincount(groups, c) ** 2 / sizes.clip(1)).sum()) for c in centred.T)
    return max(0.0, 1 - (1 - between / total) * (len(groups) - 1) / (len(groups) - used))
