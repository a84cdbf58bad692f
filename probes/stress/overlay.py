"""An engine that shows some tables with more columns than they have. The source is not changed."""

from collections.abc import Mapping

from schemalint.engines.engine import Engine, Numbered
from schemalint.engines.forwarding import Forwarding
from schemalint.model.schema import Table


class Overlay(Forwarding):
    def __init__(self, engine: Engine, tables: Mapping[str, Numbered]) -> None:
        super().__init__(engine)
        self._tables = tables

    def table(self, name: str) -> str:
        return self._tables[name].relation if name in self._tables else super().table(name)

    def numbered(self, table: Table) -> Numbered:
        return self._tables.get(table.name) or super().numbered(table)
