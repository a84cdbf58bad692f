"""CSV and Parquet files, read through DuckDB. A file's table is named by its stem."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from schemalint.errors import QueryError, SourceError, needs_extra
from schemalint.model.schema import Column, Schema, Table
from schemalint.sources.files.csv import add_csv
from schemalint.sources.files.parquet import add_parquet
from schemalint.sources.files.settings import CsvSettings, FileSettings
from schemalint.sources.files.typed import add_frame
from schemalint.sources.value_kinds import value_kind

if TYPE_CHECKING:
    import pyarrow as pa

    from schemalint.engines.duckdb import DuckDBEngine

_CSV_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
_PARQUET_SUFFIXES = (".parquet", ".pq")
_PART = re.compile(r"[^=]+=|part[-._]\d|data_\d")  # as Spark, Arrow, Dask and DuckDB name them


def table_name(path: Path) -> str | None:
    """The table that a data file holds; None for any other file."""
    if path.name.startswith("."):
        return None
    for suffix in (*_CSV_SUFFIXES, *_PARQUET_SUFFIXES):
        if path.name.lower().endswith(suffix):
            return path.name[: -len(suffix)]
    return None


def find_tables(path: Path) -> list[tuple[str, list[Path]]]:
    """The tables in a file or folder, each with its files. A folder of Parquet parts is one."""
    if path.is_file():
        return [(name, [path])] if (name := table_name(path)) else []
    entries = [entry for entry in sorted(path.iterdir()) if not _is_bookkeeping(entry)]
    if all(_PART.match(entry.name) for entry in entries) and (parts := _parts(path)):
        return [(table_name(path) or path.resolve().name, parts)]
    tables = []
    for entry in entries:
        if entry.is_file():
            tables += find_tables(entry)
        elif parts := _parts(entry):
            tables.append((table_name(entry) or entry.name, parts))
    return tables


def read_files(
    tables: Mapping[str, Sequence[Path]],
    settings: FileSettings | None = None,
    frames: "Mapping[str, pa.Table] | None" = None,
    *,
    copy_to: Path | None = None,
) -> "tuple[Schema, DuckDBEngine]":
    """The columns of the files and frames, and an engine that can read them and nothing else.

    Without settings, Parquet keeps its stored types, which a data set's own queries rely on.
    With `copy_to`, the engine may write in that folder, and has each file's cells `as_stored`.
    """
    with needs_extra("probes", "Reading CSV and Parquet files"):
        from schemalint.engines.duckdb import DuckDBEngine

    engine, schema, readable = DuckDBEngine(), Schema(dialect="duckdb"), []
    for name in (*tables, *(frames or ())):
        given = tables.get(name, ())
        paths = [path.absolute() for path in given]
        own = settings.of(name) if settings else None
        stored = as_stored(name) if copy_to else None
        try:
            if frames and name in frames:
                types = add_frame(engine, name, frames[name], own, schema.skipped)
            elif is_parquet(paths[0]):
                types = add_parquet(engine, name, paths, own, schema.skipped, stored)
                readable += paths
            else:
                types = add_csv(
                    engine, name, paths[0], own or CsvSettings(), schema.skipped, stored
                )
        except SourceError:
            engine.close()
            raise
        except QueryError as error:
            engine.close()
            cause = str(error).strip().partition("\n")[0]
            place = given[0] if given else f"Frame {name}"
            raise SourceError(f"{place} could not be read. {cause}") from error
        columns = {column: Column(column, value_kind(type_), type_) for column, type_ in types}
        schema.tables[name] = Table(name, columns)
    engine.confine(readable, copy_to)
    return schema, engine


def as_stored(table: str) -> str:
    """The name of a table with the same rows, whose cells are spelled as in the file."""
    return f"stored/{table}"


def _parts(folder: Path) -> list[Path]:
    return sorted(
        part
        for part in folder.rglob("*")
        if is_parquet(part)
        and not any(
            p.name.startswith((".", "_temporary", "_delta_log"))
            for p in part.relative_to(folder).parents
        )
    )


def _is_bookkeeping(path: Path) -> bool:
    return path.name.startswith((".", "_")) and table_name(path) is None


def is_parquet(path: Path) -> bool:
    return (
        table_name(path) is not None and path.suffix.lower() in _PARQUET_SUFFIXES and path.is_file()
    )
