"""What a source says about its tables, whatever kind of source it is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from schemalint.errors import ConfigError, suggestion

# Two names of a time column say more than when a row came to exist. `fix` writes both.
KNOWN_AT = "known_at"  # every cell of the row was known by then
VISIBLE = "_visible"  # date_visible is when the row that `date` dates may be read, and no earlier

_NOW = re.compile(
    r"\b(?:now|current_(?:timestamp|date|datetime)|localtimestamp|curdate|get(?:utc)?date"
    r"|(?:clock|statement|transaction|utc)_timestamp|sys(?:utc)?(?:date|time)\w*)\b",
    re.IGNORECASE,
)
_SHIFT = re.compile(r"\+|-(?!%)|interval|add|_sub", re.IGNORECASE)


class ValueKind(StrEnum):
    INTEGER = "integer"
    DECIMAL = "decimal"
    BOOLEAN = "boolean"
    TEXT = "text"
    DATE = "date"
    TIMESTAMP = "timestamp"
    OTHER = "other"

    @cached_property
    def is_time(self) -> bool:
        return self in (ValueKind.DATE, ValueKind.TIMESTAMP)

    @cached_property
    def is_number(self) -> bool:
        return self in (ValueKind.INTEGER, ValueKind.DECIMAL)


class TableKind(StrEnum):
    TABLE = "table"
    PARTITION = "partition"
    VIEW = "view"


class ColumnRef(NamedTuple):
    table: str
    column: str

    def __str__(self) -> str:
        return f"{self.table}.{self.column}"


class Location(NamedTuple):
    """A place in a source file, counted from 1, with the text of its line."""

    path: str
    line: int
    column: int = 1
    excerpt: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class Skipped(NamedTuple):
    """Something that was not read or not checked."""

    what: str
    why: str


@dataclass(slots=True)
class Column:
    name: str
    kind: ValueKind = ValueKind.OTHER
    declared_type: str = ""
    nullable: bool | None = None  # None where the source cannot say, as in a data file
    default: str | None = None  # SQL text
    comment: str = ""
    location: Location | None = None
    choices: tuple[str, ...] = ()  # the only values it may hold, by an enum or CHECK ... IN
    unique: bool = False  # by a constraint or an index on it alone
    former_names: tuple[str, ...] = ()  # before each stated rename, oldest first

    @property
    def defaults_to_now(self) -> bool:
        """Whether the default is the moment of the insert itself, and not an offset from it."""
        return bool(self.default and _NOW.search(self.default) and not _SHIFT.search(self.default))


@dataclass(frozen=True, slots=True)
class ForeignKey:
    table: str
    columns: tuple[str, ...]
    references: str
    referenced_columns: tuple[str, ...]
    inferred: bool = False
    # A polymorphic key holds only on rows where this column has this value: ("owner_type", "Post").
    discriminator: tuple[str, str] | None = None

    @property
    def refs(self) -> tuple[ColumnRef, ...]:
        return tuple(ColumnRef(self.table, column) for column in self.columns)


@dataclass(slots=True)
class Table:
    name: str  # as declared, with a schema prefix only where two tables would share a name
    columns: dict[str, Column] = field(default_factory=dict)
    kind: TableKind = TableKind.TABLE
    primary_key: tuple[str, ...] = ()
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    time_column: str | None = None  # when each row came to exist
    primary_key_inferred: bool = False
    time_inferred: bool = False
    has_rows: bool = True  # False for a declared table that no data file fills
    comment: str = ""
    location: Location | None = None
    former_names: tuple[str, ...] = ()  # before each stated rename, oldest first
    place: tuple[str, ...] = ()  # its name in SQL, after that of any schema but the default
    # Declared keys that are never followed, since the source lacks the table they refer to.
    unresolved_keys: list[ForeignKey] = field(default_factory=list)

    @property
    def refs(self) -> list[ColumnRef]:
        return [ColumnRef(self.name, column) for column in self.columns]

    @property
    def key_columns(self) -> set[str]:
        """The columns of the primary key and of every foreign key."""
        return {*self.primary_key, *(name for key in self.foreign_keys for name in key.columns)}

    @property
    def clocks(self) -> tuple[str, ...]:
        """The time column, and the earlier clock that it holds back, if any."""
        if self.time_column is None:
            return ()
        held = self.time_column.removesuffix(VISIBLE)
        is_held = held != self.time_column and held in self.columns
        return (self.time_column, held) if is_held else (self.time_column,)

    def find_column(self, name: str) -> Column:
        """The column that a user means by `name`."""
        if found := match_name(name, self.columns):
            return self.columns[found]
        raise ConfigError(
            f"Table {self.name} has no column {name}. {suggestion(name, self.columns)}"
        )


class Mechanism(StrEnum):
    GENERATED = "generated column"
    VIEW = "view"
    CHECK = "check constraint"
    TRIGGER = "trigger"
    ON_UPDATE = "ON UPDATE"


@dataclass(frozen=True, slots=True)
class Derivation:
    """The schema's own statement that one column's value depends on others."""

    column: ColumnRef
    inputs: frozenset[ColumnRef]
    mechanism: Mechanism
    rewrites: bool = False  # written again after its row was inserted
    aggregates: str | None = None  # the table whose rows it counts, sums or otherwise folds
    location: Location | None = None


class Directive(NamedTuple):
    """A comment that speaks to schemalint, on the definition of a column or of a whole table."""

    table: str
    column: str | None
    text: str  # what follows "schemalint:"
    location: Location | None


@dataclass(slots=True)
class Schema:
    tables: dict[str, Table] = field(default_factory=dict)
    derivations: list[Derivation] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    dialect: str | None = None  # sqlglot's name for it
    dialect_inferred: bool = False
    # The names that DDL writes in quotes; None where every name is spelled as it is stored.
    quoted_names: frozenset[str] | None = None
    # Polymorphic keys whose parents are not all known, each with the way to declare them.
    open_keys: dict[ColumnRef, str] = field(default_factory=dict)

    def column(self, ref: ColumnRef) -> Column:
        return self.tables[ref.table].columns[ref.column]

    def find_table(self, name: str) -> Table:
        """The table that a user means by `name`."""
        if found := self.match_table(name):
            return self.tables[found]
        raise ConfigError(f"There is no table {name}. {suggestion(name, self.tables)}")

    def match_table(self, name: str) -> str | None:
        """As `match_name`, also taking a schema prefix that the table's name does not need."""
        return match_name(name, self.tables) or match_name(name.rpartition(".")[2], self.tables)

    def find_column(self, name: str) -> ColumnRef:
        """The column that a user means by `table.column`. Either part may hold dots."""
        dots = [index for index, character in enumerate(name) if character == "."]
        for dot in dots:
            table = self.match_table(name[:dot])
            if table and (column := match_name(name[dot + 1 :], self.tables[table].columns)):
                return ColumnRef(table, column)
        known = [str(ref) for table in self.tables.values() for ref in table.refs]
        hint = "" if dots else " Write it as TABLE.COLUMN."
        raise ConfigError(f"There is no column {name}.{hint} {suggestion(name, known)}")


def match_name(name: str, known: Iterable[str]) -> str | None:
    """The exact name, else the only one that differs from it by letter case alone."""
    folded = name.casefold()
    matches = [candidate for candidate in known if candidate.casefold() == folded]
    if name in matches:
        return name
    return matches[0] if len(matches) == 1 else None


def list_columns(columns: Sequence[ColumnRef], most: int = 4) -> str:
    """Columns as a sentence lists them."""
    names = [str(column) for column in columns]
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
