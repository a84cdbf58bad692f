"""Comparisons of times in SQL, brought to one form."""

import re
from collections.abc import Iterator
from datetime import timedelta

from sqlglot import exp

Inequality = tuple[exp.Expr, exp.Expr, timedelta | None]

_DAY = timedelta(days=1)
_UNITS = {
    "second": timedelta(seconds=1),
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": _DAY,
    "week": 7 * _DAY,
    "month": 30 * _DAY,
    "quarter": 90 * _DAY,
    "year": 365 * _DAY,
}
_PART = re.compile(r"(-?\d+(?:\.\d+)?)\s*([a-z]+?)s?\b")
_ADDS = (exp.Add, exp.DateAdd, exp.DatetimeAdd, exp.TimestampAdd, exp.TsOrDsAdd)
_SUBTRACTS = (exp.Sub, exp.DateSub, exp.DatetimeSub, exp.TimestampSub)
_DIFFERENCES = (exp.Sub, exp.DateDiff, exp.DatetimeDiff, exp.TimestampDiff)


def inequalities(node: exp.Expr) -> Iterator[Inequality]:
    """A comparison as (lower, upper, gap), meaning lower <= upper + gap. A gap may be unknown."""
    if isinstance(node, exp.Between):
        pairs = [(node.args["low"], node.this), (node.this, node.args["high"])]
    elif isinstance(node, exp.LT | exp.LTE):
        pairs = [(node.this, node.expression)]
    elif isinstance(node, exp.GT | exp.GTE):
        pairs = [(node.expression, node.this)]
    else:
        return
    parent = node.parent
    while isinstance(parent, exp.Paren):
        parent = parent.parent
    for pair in pairs:
        yield _inequality(*(pair[::-1] if isinstance(parent, exp.Not) else pair))


def _inequality(small: exp.Expr, large: exp.Expr) -> Inequality:
    small, large = small.unnest(), large.unnest()
    if _is_difference(small) and (span := _span(large, small.text("unit"))) is not None:
        return small.this, small.expression, span
    if _is_difference(large) and (span := _span(small, large.text("unit"))) is not None:
        return large.expression, large.this, -span
    (lower, added), (upper, allowed) = shifted(small), shifted(large)
    return lower, upper, None if added is None or allowed is None else allowed - added


def _is_difference(node: exp.Expr) -> bool:
    return isinstance(node, _DIFFERENCES) and node.expression.find(exp.Column) is not None


def shifted(node: exp.Expr) -> tuple[exp.Expr, timedelta | None]:
    """An expression as a time and the span that is added to it."""
    if isinstance(node, exp.Paren | exp.Cast):
        return shifted(node.this)
    if not isinstance(node, _ADDS + _SUBTRACTS):
        return node, timedelta()
    time, amount = node.this, node.expression
    if isinstance(time, exp.Interval):
        time, amount = amount, time
    (base, offset), span = shifted(time), _span(amount, node.text("unit"))
    if offset is None or span is None:
        return base, None
    return base, offset + span if isinstance(node, _ADDS) else offset - span


def _span(node: exp.Expr, unit: str) -> timedelta | None:
    """A literal length of time. A bare number is in `unit`, or else in days."""
    if isinstance(node, exp.Paren | exp.Cast | exp.Interval):
        return _span(node.this, node.text("unit") or unit)
    if isinstance(node, exp.Neg):
        span = _span(node.this, unit)
        return None if span is None else -span
    if isinstance(node, exp.Mul):
        for factor, other in ((node.this, node.expression), (node.expression, node.this)):
            if factor.is_number and (span := _span(other, unit)) is not None:
                return span * float(factor.to_py())
    if not isinstance(node, exp.Literal):
        return None
    parts = _PART.findall(f"{node.name} {unit or 'day'}".lower())
    if not parts or any(name not in _UNITS for _, name in parts):
        return None
    return sum((float(number) * _UNITS[name] for number, name in parts), timedelta())
