"""Read through views that nobody has created, so that auditing them writes nothing."""

from collections.abc import Mapping
from threading import Lock

from schemalint.engines.engine import ROW, Engine, Numbered, row_numbers
from schemalint.engines.forwarding import Forwarding
from schemalint.model.schema import Schema, Table
from schemalint.repair.needs import redirected


class ViewEngine(Forwarding):
    def __init__(self, engine: Engine, schema: Schema, queries: Mapping[str, str]) -> None:
        super().__init__(engine)
        self._schema, self._queries = schema, dict(queries)
        if engine.dialect == "duckdb":  # which is private, and has each table under its shown name
            shown = {name: engine.table(name) for name in schema.tables}
            for name, sql in queries.items():
                self._queries[name] = redirected(sql, engine.dialect, schema, shown)
        self._relations: dict[tuple[str, bool], str] = {}
        self._lock = Lock()

    def table(self, name: str) -> str:
        if name not in self._queries:
            return super().table(name)
        return self._relation(name, "v.*")

    def numbered(self, table: Table) -> Numbered:
        is_view = table.name in self._queries
        return Engine.numbered(self, table) if is_view else super().numbered(table)

    def _with_row_numbers(self, table: Table) -> str:
        return self._relation(table.name, f"v.*, {row_numbers(table)} AS {ROW}")

    def user_query(self, sql: str, dialect: str | None) -> str:
        views = {name: f"({query})" for name, query in self._queries.items()}
        return super().user_query(redirected(sql, dialect, self._schema, views), dialect)

    def _relation(self, name: str, cells: str) -> str:
        with self._lock:
            key = (name, ROW in cells)
            if key not in self._relations:
                rows = super().user_query(self._queries[name], self.dialect)
                self._relations[key] = self.stage(f"SELECT {cells} FROM {rows} AS v")
            return self._relations[key]
