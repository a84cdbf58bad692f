"""What a run read, in a form that tells whether another run read the same."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Covers(StrEnum):
    SCHEMA = "schema"  # no row was read
    FILES = "files"  # every byte of the data files
    AGGREGATES = "aggregates"  # counts, sums and ranges, which some changes leave as they were


class Part(NamedTuple):
    """One file of a table, or one table's aggregates."""

    table: str
    sha256: str
    size: int  # bytes of a file, or rows of a table


@dataclass(frozen=True)
class Fingerprint:
    covers: Covers
    schema: str  # of the tables, columns, keys and time columns, whether declared or inferred
    data: str | None = None  # of the parts
    parts: tuple[Part, ...] = ()
    unread: tuple[str, ...] = ()  # tables whose aggregates the engine refused
