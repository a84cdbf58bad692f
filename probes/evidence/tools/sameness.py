"""Whether a cell changed between two exports, or is only written another way."""

import math
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy as np

from schemalint.engines.sql import DAY, SECOND, to_micros
from schemalint.model.schema import ValueKind

_TRUTHS = {"true": 1, "t": 1, "false": 0, "f": 0}
_ZONE_STEP, _WIDEST_ZONE = 900 * SECOND, 14 * 3600 * SECOND
_FEWEST_DIGITS = 4  # with fewer, a column holds round figures rather than rounded ones


def changed(old: list[Any], new: list[Any], kinds: set[ValueKind]) -> list[bool]:
    """For each row of one column. Null, NaN and empty text are one value, as CSV makes them."""
    old, new = ([None if v == "" or v != v else v for v in side] for side in (old, new))
    if any(kind.is_time for kind in kinds):
        return _changed_times(old, new, ValueKind.DATE in kinds)
    if old == new:
        return [False] * len(old)
    if not any(kind.is_number or kind == ValueKind.BOOLEAN for kind in kinds):
        return [a != b and _instant(a) != _instant(b) for a, b in zip(old, new, strict=True)]
    old, new = ([_number(value) for value in side] for side in (old, new))
    if kinds <= {ValueKind.INTEGER, ValueKind.BOOLEAN}:
        return [a != b for a, b in zip(old, new, strict=True)]
    decimals, digits = map(min, zip(_precision(old), _precision(new), strict=True))
    return [a != b and not _rounds(a, b, decimals, digits) for a, b in zip(old, new, strict=True)]


def _changed_times(old: list[Any], new: list[Any], has_dates: bool) -> list[bool]:
    pairs = [(a, b) for a, b in zip(old, new, strict=True) if a is not None and b is not None]
    shifts = {b - a for a, b in pairs}
    # Every time moved by one offset, or two with summer time: the export's time zone differs.
    is_zone = len(shifts) <= 2 and all(
        shift % _ZONE_STEP == 0 and 0 < abs(shift) <= _WIDEST_ZONE for shift in shifts
    )
    units = [DAY] * has_dates + [SECOND, 1000, 1]
    unit = next(u for u in units if any(all(p[side] % u == 0 for p in pairs) for side in (0, 1)))
    return [
        a != b and (a is None or b is None or not (is_zone or abs(a - b) < unit))
        for a, b in zip(old, new, strict=True)
    ]


def _instant(text: Any) -> Any:
    if isinstance(text, str) and "-" in text:
        with suppress(ValueError, OverflowError):
            return to_micros(datetime.fromisoformat(text))
    return text


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    for parse in (int, float):
        with suppress(ValueError):
            return number if (number := parse(value)) == number else None
    return _TRUTHS.get(value.casefold(), value)


def _is_finite(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _precision(values: list[Any]) -> tuple[int, int]:
    """The most decimals, and the most significant digits, that a column was written with."""
    shapes = [Decimal(repr(v + 0)).normalize().as_tuple() for v in set(values) if _is_finite(v)]
    return (
        max((-int(shape.exponent) for shape in shapes), default=0),
        max((len(shape.digits) for shape in shapes), default=0),
    )


def _rounds(a: Any, b: Any, decimals: int, digits: int) -> bool:
    if not (_is_finite(a) and _is_finite(b)):
        return False
    size = max(abs(a), abs(b))
    step = 10.0**-decimals if decimals > 0 else 0.0
    if digits >= _FEWEST_DIGITS:
        step = max(step, 10.0 ** (math.floor(math.log10(size)) + 1 - digits))
    with np.errstate(over="ignore"):
        is_narrowed = float(np.float32(a)) == b or float(np.float32(b)) == a
    is_whole = a % 1 == 0 and b % 1 == 0
    return (is_narrowed and not is_whole) or abs(a - b) <= step / 2 + 1e-14 * size
