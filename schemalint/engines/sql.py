"""Pieces of portable SQL: the subset of DuckDB's dialect that every engine can be given."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000  # times are whole microseconds since 1970, UTC
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1)

PRIME = 2**31 - 1  # small enough that a product of two residues fits in 64 bits


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def count_if(condition: str) -> str:
    return f"COUNT(CASE WHEN {condition} THEN 1 END)"


def equal_on(left: str, right: str, pairs: Iterable[tuple[str, str]]) -> str:
    """The join condition between two aliases."""
    return " AND ".join(f"{left}.{quote(a)} = {right}.{quote(b)}" for a, b in pairs)


def scramble(seed: int, *integers: str) -> str:
    """A seeded pseudo-random number below PRIME, the same on every engine, unlike `hash`."""
    offset = (seed * 747_796_405 + 1_013_904_223) % PRIME
    terms = [
        f"ABS(CAST({value} AS BIGINT) % {PRIME}) * {pow(1_597_334_677, place, PRIME)} % {PRIME}"
        for place, value in enumerate(integers, start=1)
    ]
    mixed = f"(({' + '.join(terms)} + {offset}) % {PRIME})"
    return f"({mixed} * {mixed} % {PRIME})"


def to_micros(moment: datetime) -> int:
    naive = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return (naive - _EPOCH) // timedelta(microseconds=1)


def time_text(micros: int) -> str:
    try:
        moment = _EPOCH + timedelta(microseconds=micros)
    except OverflowError:  # a numeric clock that does not count seconds
        return str(micros // SECOND)
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")
