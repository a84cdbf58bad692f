"""What the probes ask of whatever holds the rows.

Probes write portable SQL (see `sql`) and get back aggregates or a bounded sample. Methods that
return `str` give a fragment to place in such SQL.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from schemalint.engines.sql import SECOND, equal_on, literal, quote
from schemalint.errors import QueryError
from schemalint.model.route import Step
from schemalint.model.schema import Column, Table, ValueKind

if TYPE_CHECKING:
    import numpy as np

ROW = "__schemalint_row"


class OutOfMemoryError(QueryError):
    """A query needed more memory than the engine had left."""


class Numbered(NamedTuple):
    """A relation with a table's columns, and its column that tells the rows apart."""

    relation: str
    row: str  # quoted; holds integers


class Engine(ABC):
    dialect: str  # sqlglot's name for it
    is_concurrent = False  # whether several threads may use it at once
    _definitions: Mapping[str, str] = MappingProxyType({})  # of our own relations, oldest first

    @abstractmethod
    def rows(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def arrays(self, sql: str) -> "list[np.ma.MaskedArray[Any, Any]]":
        """The result by column, with nulls masked."""

    @abstractmethod
    def values(self, columns: Mapping[str, Sequence[int]]) -> str:
        """A relation of the given integers, made without writing to the database."""

    @abstractmethod
    def user_expression(self, sql: str, dialect: str | None) -> str:
        """A user's expression over one table's columns."""

    @abstractmethod
    def user_query(self, sql: str, dialect: str | None) -> str:
        """A user's query as a relation. Anything but one SELECT is refused."""

    @abstractmethod
    def native(self, sql: str) -> str:
        """Portable SQL as this engine runs it."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _with_row_numbers(self, table: Table) -> str:
        """The table's columns and a ROW column that is the same in every query."""

    def table(self, name: str) -> str:
        """The table itself, even where a common table expression has its name."""
        return quote(name)

    def numbered(self, table: Table) -> Numbered:
        key = table.primary_key
        if len(key) == 1 and table.columns[key[0]].kind == ValueKind.INTEGER:
            return Numbered(self.table(table.name), quote(key[0]))
        return Numbered(self._with_row_numbers(table), quote(ROW))

    def stage(self, sql: str) -> str:
        """A query that will be read often, as a relation. Only a private engine stores it."""
        return f"({sql})"

    def stage_costly(self, sql: str) -> str:
        """As `stage`, for a query that may take any time. The relation needs an alias."""
        return self.stage(sql)

    def standalone(self, sql: str) -> str:
        """Portable SQL as a user can run it, given only the tables under their names."""
        return self.native(self._expanded(sql))

    def _expanded(self, sql: str) -> str:
        """With our own relations written out."""
        for name, definition in reversed(list(self._definitions.items())):
            sql = sql.replace(name, definition)
        return sql

    def interrupt(self) -> None:  # noqa: B027
        """For a concurrent engine: make the queries that other threads are running fail."""

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.rows(sql)[0]

    def micros(self, time: str, kind: ValueKind = ValueKind.TIMESTAMP) -> str:
        """A time as microseconds since 1970; null where it is no time. Numbers count seconds."""
        if kind.is_number:
            return f"CAST(CAST({time} AS DOUBLE) * {SECOND} AS BIGINT)"
        return f"EPOCH_US({time})" if kind.is_time else f"EPOCH_US(TRY_CAST({time} AS TIMESTAMPTZ))"

    def time_of(self, table: Table, alias: str) -> str | None:
        """When a row of the table came to exist, in microseconds."""
        if table.time_column is None:
            return None
        column = table.columns[table.time_column]
        return self.micros(f"{alias}.{quote(column.name)}", column.kind)

    def link(self, step: Step, source: str, destination: str) -> str:
        """The join condition of a hop between two aliases."""
        condition = equal_on(source, destination, step.column_pairs)
        if step.key.discriminator is None:
            return condition
        column, value = step.key.discriminator
        child = destination if step.to_children else source
        return f"{condition} AND CAST({child}.{quote(column)} AS TEXT) = {literal(value)}"

    def number(self, column: Column, alias: str) -> str | None:
        """A cell as a float, times in seconds; None for a column that is not ordered so."""
        cell = f"{alias}.{quote(column.name)}"
        if column.kind.is_time:
            return f"(CAST({self.micros(cell)} AS DOUBLE) / {SECOND})"
        if column.kind == ValueKind.BOOLEAN:
            return f"CAST(CASE WHEN {cell} THEN 1 WHEN NOT {cell} THEN 0 END AS DOUBLE)"
        return f"CAST({cell} AS DOUBLE)" if column.kind.is_number else None


def row_numbers(table: Table) -> str:
    """A number for each row, by its cells alone."""
    # Rows that tie are the same in every cell. As text, even JSON sorts, and case counts.
    order = (
        f"CAST({quote(name)} AS TEXT)"
        if table.columns[name].kind in (ValueKind.TEXT, ValueKind.OTHER)
        else quote(name)
        for name in table.primary_key or table.columns
    )
    return f"ROW_NUMBER() OVER (ORDER BY {', '.join(order)})"
