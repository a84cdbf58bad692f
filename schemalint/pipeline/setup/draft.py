"""What a first config will say, and the questions that a person may be asked on the way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from schemalint.config.locations import Spelling
from schemalint.config.toml_text import Value
from schemalint.model.schema import ColumnRef, ForeignKey, Schema


@dataclass(frozen=True)
class Hub:
    """A key of one name, such as a tenant's, that many tables have."""

    column: str
    table: str  # that it refers to
    holders: int
    followed: bool | None = None  # None: nobody has said


@dataclass(frozen=True)
class Clock:
    """A table's time column."""

    table: str
    column: str | None
    rivals: tuple[str, ...] = ()
    doubt: str = ""  # why a person should look
    sure: bool = False


class Interviewer(Protocol):
    """Whoever answers the questions. None means "I do not know", and leaves the mark in place."""

    def sources(self, found: Sequence[str]) -> Sequence[str]: ...

    def targets(
        self, likely: Sequence[ColumnRef], find: Callable[[str], ColumnRef]
    ) -> Sequence[ColumnRef]:
        """`find` turns a typed name into a column, or raises a ConfigError."""

    def follows(self, hub: Hub) -> bool | None: ...

    def clock(self, clock: Clock) -> str | bool | None:
        """The column that dates the rows, or False for none."""


@dataclass
class Draft:
    schema: Schema
    sources: Sequence[Spelling] = ()
    dialect: str | None = None
    csv: Mapping[str, Value] = field(default_factory=dict)
    shipped_tasks: Sequence[str] = ()
    tasks: dict[str, ColumnRef] = field(default_factory=dict)
    likely_tasks: dict[str, ColumnRef] = field(default_factory=dict)
    hubs: list[Hub] = field(default_factory=list)
    clocks: dict[str, Clock] = field(default_factory=dict)
    keys: dict[str, dict[str, Value]] = field(default_factory=dict)  # each table's settings
    unnamed_keys: list[ForeignKey] = field(default_factory=list)  # shown by their values alone
    pins_keys: bool = False  # or else they are comments
    is_abridged: bool = False  # too many tables to list: only doubts and answers are
    unlisted_doubts: int = 0
