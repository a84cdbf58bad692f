"""Digests of the schema and the rows. None depends on where the data is kept."""

import hashlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from schemalint.engines.sql import PRIME, count_if, quote
from schemalint.errors import QueryError, SourceError
from schemalint.model.fingerprint import Covers, Fingerprint, Part
from schemalint.model.schema import Column, Schema, Table, ValueKind
from schemalint.sources.source import Source

if TYPE_CHECKING:
    from schemalint.engines.engine import Engine

_COLUMNS_PER_QUERY = 400  # PostgreSQL selects at most 1,664 expressions


def take_fingerprint(
    source: Source, engine: "Engine | None", tables: Collection[str] | None = None
) -> Fingerprint:
    """Without an engine, of the schema alone. A database is read for `tables` only, if given."""
    schema = _schema_digest(source.schema)
    if engine is None:
        return Fingerprint(Covers.SCHEMA, schema)
    if source.files and not source.frames:
        parts = _file_parts(source)
        return Fingerprint(Covers.FILES, schema, _digest(parts), parts)
    read, unread = [], []
    for name, table in sorted(source.schema.tables.items()):
        if table.has_rows and (tables is None or name in tables):
            try:
                read.append(_table_part(engine, table))
            except QueryError:
                unread.append(name)
    return Fingerprint(Covers.AGGREGATES, schema, _digest(read), tuple(read), tuple(unread))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


def _schema_digest(schema: Schema) -> str:
    return _digest(
        [
            [
                name,
                [(column.name, column.kind) for column in table.columns.values()],
                table.primary_key,
                table.time_column,
                sorted(
                    (key.columns, key.references, key.referenced_columns, key.discriminator or ())
                    for key in table.foreign_keys
                ),
            ]
            for name, table in sorted(schema.tables.items())
        ]
    )


def _file_parts(source: Source) -> tuple[Part, ...]:
    from concurrent.futures import ThreadPoolExecutor

    files = sorted((table, path) for table, paths in source.files.items() for path in paths)
    with ThreadPoolExecutor(4) as pool:  # hashlib lets other threads run
        return tuple(pool.map(lambda file: _file_part(*file), files))


def _file_part(table: str, path: Path) -> Part:
    try:
        with path.open("rb") as file:
            return Part(table, hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
    except OSError as error:
        raise SourceError(f"{path} could not be read: {error.strerror}.") from error


def _table_part(engine: "Engine", table: Table) -> Part:
    columns, figures, rows = list(table.columns.values()), [], 0
    for start in range(0, len(columns), _COLUMNS_PER_QUERY):
        batch = columns[start : start + _COLUMNS_PER_QUERY]
        terms = ", ".join(term for column in batch for term in _aggregates(engine, column))
        rows, *found = engine.row(f"SELECT COUNT(*), {terms} FROM {engine.table(table.name)} AS t")
        figures += found
    return Part(table.name, _digest([rows, figures]), rows)


def _aggregates(engine: "Engine", column: Column) -> Iterator[str]:
    """None depends on the order of the rows, as a sum of floats would."""
    cell = f"t.{quote(column.name)}"
    yield f"COUNT({cell})"
    if column.kind == ValueKind.INTEGER:
        yield f"SUM({cell} % {PRIME})"
    elif column.kind == ValueKind.BOOLEAN:
        yield count_if(cell)
    elif column.kind == ValueKind.TEXT and engine.dialect != "spark":  # whose LENGTH is of lists
        yield f"SUM(LENGTH(CAST({cell} AS TEXT)))"
    elif column.kind.is_time or column.kind == ValueKind.TEXT:
        # As stored: SQLite would otherwise parse every time, and a driver rejects some.
        yield from (f"CAST({extreme}({cell}) AS TEXT)" for extreme in ("MIN", "MAX"))
    elif number := engine.number(column, "t"):
        yield from (f"{extreme}({number})" for extreme in ("MIN", "MAX"))
