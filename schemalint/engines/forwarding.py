"""The base of engines that stand in front of another, and change a part of what it does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from schemalint.engines.engine import Engine, Numbered
from schemalint.model.schema import Table, ValueKind


class Forwarding(Engine):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.dialect, self.is_concurrent = engine.dialect, engine.is_concurrent

    def table(self, name: str) -> str:
        return self._engine.table(name)

    def numbered(self, table: Table) -> Numbered:
        return self._engine.numbered(table)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._engine.rows(sql)

    def arrays(self, sql: str) -> list[np.ma.MaskedArray[Any, Any]]:
        return self._engine.arrays(sql)

    def values(self, columns: Mapping[str, Sequence[int]]) -> str:
        return self._engine.values(columns)

    def user_expression(self, sql: str, dialect: str | None) -> str:
        return self._engine.user_expression(sql, dialect)

    def user_query(self, sql: str, dialect: str | None) -> str:
        return self._engine.user_query(sql, dialect)

    def native(self, sql: str) -> str:
        return self._engine.native(sql)

    def stage(self, sql: str) -> str:
        return self._engine.stage(sql)

    def stage_costly(self, sql: str) -> str:
        return self._engine.stage_costly(sql)

    def standalone(self, sql: str) -> str:
        return self._engine.standalone(sql)

    def micros(self, time: str, kind: ValueKind = ValueKind.TIMESTAMP) -> str:
        return self._engine.micros(time, kind)

    def interrupt(self) -> None:
        self._engine.interrupt()

    def close(self) -> None:
        """The engine below belongs to the caller."""

    def _with_row_numbers(self, table: Table) -> str:
        return self.numbered(table).relation
