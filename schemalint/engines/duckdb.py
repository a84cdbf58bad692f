"""DuckDB, as a private in-memory database over the user's files."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Thread, current_thread
from typing import TYPE_CHECKING, Any

import duckdb

from schemalint.engines.engine import ROW, Engine, OutOfMemoryError
from schemalint.engines.sql import literal, quote
from schemalint.engines.user_sql import ONE_SELECT, parse_expression, parse_query
from schemalint.errors import ConfigError, QueryError
from schemalint.model.schema import Table

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

MEMORY_LIMIT = "2GB"  # DuckDB spills to disk beyond it
STATEMENT_SECONDS = 1800
_OWN = "__schemalint"  # the schema for our relations, apart from the user's names
_FRAME = "__schemalint_frame"


class DuckDBEngine(Engine):
    """Add the tables, then `confine` it: no user's SQL is accepted before that."""

    dialect = "duckdb"
    is_concurrent = True

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="schemalint-")
        self._connection = duckdb.connect(
            config={
                "temp_directory": self._scratch.name,
                "memory_limit": MEMORY_LIMIT,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
            }
        )
        self._worker = ThreadPoolExecutor(1)
        self._owner = current_thread()
        self._cursors: dict[Thread, duckdb.DuckDBPyConnection] = {}  # of the other threads
        self._confined = False
        self._definitions: dict[str, str] = {}
        self._serial = count()
        self.rows(
            f"SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false; CREATE SCHEMA {_OWN}"
        )

    def add_table(self, name: str, columns: Sequence[str], source: str, row_number: str) -> None:
        """Show `source` under a name, as the select list `columns`."""
        select = f"SELECT {', '.join(columns)}"
        numbered = f"(SELECT *, ROW_NUMBER() OVER () - 1 AS {ROW} FROM {quote(name)})"
        self._definitions[f"{_OWN}.{quote(name)}"] = numbered
        self.rows(
            f"CREATE VIEW {quote(name)} AS {select} FROM {source}; "
            f"CREATE VIEW {_OWN}.{quote(name)} AS {select}, {row_number} AS {ROW} FROM {source}"
        )

    def copy_in(self, table: "pa.Table") -> str:
        """A table of our own with the same rows, in the same order."""
        name = f"{_OWN}.__frame_{next(self._serial)}_"
        with _query_errors():
            self._connection.register(_FRAME, table)
        self.rows(f"CREATE TABLE {name} AS FROM {_FRAME}")
        self._connection.unregister(_FRAME)
        return name

    def confine(self, readable: Iterable[Path], writable: Path | None = None) -> None:
        """From here on, no query can reach another file or the network, or change a setting."""
        paths = ", ".join(literal(str(path)) for path in readable)
        folders = literal(str(writable)) if writable else ""
        self.rows(
            f"SET allowed_paths = [{paths}]; SET allowed_directories = [{folders}]; "
            f"SET GLOBAL max_execution_time = {STATEMENT_SECONDS * 1000}; "
            "SET enable_external_access = false; SET lock_configuration = true"
        )
        self._confined = True

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with _query_errors():
            return self._execute(sql).fetchall()

    def arrays(self, sql: str) -> "list[np.ma.MaskedArray[Any, Any]]":
        import numpy as np

        with _query_errors():
            columns = self._execute(sql).fetchnumpy()
        return [np.ma.asarray(column) for column in columns.values()]

    def values(self, columns: Mapping[str, Sequence[int]]) -> str:
        lists = (
            f"UNNEST(CAST('{json.dumps(values)}' AS BIGINT[])) AS {name}"
            for name, values in columns.items()
        )
        return f"(SELECT {', '.join(lists)})"

    def user_expression(self, sql: str, dialect: str | None) -> str:
        self._require_confinement()
        return f"({parse_expression(sql, dialect or self.dialect).sql(self.dialect)})"

    def user_query(self, sql: str, dialect: str | None) -> str:
        self._require_confinement()
        if dialect not in (None, self.dialect):
            sql = parse_query(sql, dialect).sql(self.dialect)
        # Settings alone would still let COPY overwrite one of the readable files.
        with _query_errors():
            statements = self._cursor().extract_statements(sql)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise ConfigError(ONE_SELECT)
        return f"(\n{_without_terminator(sql)}\n)"

    def native(self, sql: str) -> str:
        return sql

    def stage(self, sql: str) -> str:
        name = f"{_OWN}.__staged_{next(self._serial)}_"
        self.rows(f"CREATE TABLE {name} AS {sql}")
        self._definitions[name] = f"({sql})"
        return name

    def table(self, name: str) -> str:
        # Our common table expressions start with two underscores, and would hide a namesake.
        return f"main.{quote(name)}" if name.startswith("__") else quote(name)

    def interrupt(self) -> None:
        for cursor in list(self._cursors.values()):
            cursor.interrupt()

    def close(self) -> None:
        self._worker.shutdown()
        self._connection.close()
        self._scratch.cleanup()

    def _with_row_numbers(self, table: Table) -> str:
        return f"{_OWN}.{quote(table.name)}"

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        """This thread's connection. All share the tables and the global settings."""
        if (thread := current_thread()) is self._owner:
            return self._connection
        if thread not in self._cursors:
            self._cursors[thread] = self._connection.cursor()
        return self._cursors[thread]

    def _execute(self, sql: str) -> duckdb.DuckDBPyConnection:
        if current_thread() is not self._owner:
            return self._cursor().execute(sql)
        # On another thread, because DuckDB notices a signal only between its tasks.
        running = self._worker.submit(self._connection.execute, sql)
        try:
            return running.result()
        finally:
            while not running.done():
                self._connection.interrupt()
                wait([running], timeout=0.05)

    def _require_confinement(self) -> None:
        if not self._confined:
            raise RuntimeError("a user's SQL reached DuckDB before it was confined")


def _without_terminator(sql: str) -> str:
    """One statement without its semicolons, which a comment may follow."""
    encoded = bytearray(sql.encode())
    for offset, _ in duckdb.tokenize(sql):
        if encoded[offset : offset + 1] == b";":
            encoded[offset] = ord(" ")
    return encoded.decode()


@contextmanager
def _query_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        # The rest of the message quotes our own query, which would not help.
        kind = OutOfMemoryError if isinstance(error, duckdb.OutOfMemoryException) else QueryError
        raise kind(str(error).partition("\n\nLINE ")[0]) from error
