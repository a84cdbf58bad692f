"""A database server, in which we may create nothing, not even a temporary table."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from schemalint.engines.snapshot import SnapshotEngine

MOST_KEPT_ROWS = 100_000  # as text, they fit in one packet of MariaDB's


class Numbers(NamedTuple):
    """A column of one type, with None for null."""

    type: type
    values: Sequence[Any]

    def texts(self) -> list[str]:
        """As both JSON and PostgreSQL's arrays spell them."""
        return ["null" if value is None else str(value).lower() for value in self.values]


class ServerEngine(SnapshotEngine):
    @abstractmethod
    def _listed(self, columns: Mapping[str, Numbers]) -> str:
        """Native SQL for a relation of these numbers."""

    def _kept(self, columns: Mapping[str, Numbers]) -> str:
        """As `_listed`, for numbers that many queries will read."""
        return self._listed(columns)

    def values(self, columns: Mapping[str, Sequence[int]]) -> str:
        numbers = {name: Numbers(int, values) for name, values in columns.items()}
        return self._placeholder(self._listed(numbers))

    def stage_costly(self, sql: str) -> str:
        """Its result is fetched and sent back, if that is few enough numbers."""
        limited = f"SELECT * FROM ({sql}) AS staged LIMIT {MOST_KEPT_ROWS + 1}"
        names, rows = self._fetch(self.native(limited))
        found = [_numbers([row[place] for row in rows]) for place in range(len(names))]
        columns = {name: numbers for name, numbers in zip(names, found, strict=True) if numbers}
        if len(rows) > MOST_KEPT_ROWS or len(columns) < len(names):
            return self.stage(sql)
        name = self._placeholder(self._kept(columns))
        self._definitions = {**self._definitions, name: f"({sql})"}
        return name


def _numbers(values: Sequence[Any]) -> Numbers | None:
    present = [value for value in values if value is not None]
    types = set(map(type, present))
    # A column of nulls does not say what its type is.
    if (
        len(types) == 1
        and types <= {bool, int, float, Decimal}
        and all(map(math.isfinite, present))
    ):
        return Numbers(types.pop(), values)
    return None
