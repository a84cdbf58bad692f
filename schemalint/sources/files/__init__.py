"""CSV and Parquet files, read through DuckDB. A file's table is named by its stem."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from schemalint.errors import QueryError, SourceError, needs_extra
from schemalint.model.schema import Column, Schema, Table
from schemalint.sources.files.csv import add_csv
from schemalint.sources.files.parquet import add_parquet
from schemalint.sources.value_kinds import value_kind

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine

_CSV_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
_PARQUET_SUFFIXES = (".parquet", ".pq")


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
    tables = []
    for entry in sorted(path.iterdir()):
        if entry.is_file():
            tables += find_tables(entry)
        elif parts := sorted(part for part in entry.rglob("*") if _is_parquet(part)):
            tables.append((table_name(entry) or entry.name, parts))
    return tables


def read_files(tables: Mapping[str, Sequence[Path]]) -> "tuple[Schema, DuckDBEngine]":
    """The files' columns, and an engine that can read those files and nothing else."""
    with needs_extra("probes", "Reading CSV and Parquet files"):
        from schemalint.engines.duckdb import DuckDBEngine

    engine, schema, readable = DuckDBEngine(), Schema(dialect="duckdb"), []
    for name, given in tables.items():
        paths = [path.absolute() for path in given]
        try:
            if _is_parquet(paths[0]):
                types = add_parquet(engine, name, paths)
                readable += paths
            else:
                types = add_csv(engine, name, paths[0], schema.skipped)
        except QueryError as error:
            engine.close()
            cause = str(error).strip().partition("\n")[0]
            raise SourceError(f"{given[0]} could not be read. {cause}") from error
        columns = {column: Column(column, value_kind(type_), type_) for column, type_ in types}
        schema.tables[name] = Table(name, columns)
    engine.confine(readable)
    return schema, engine


def _is_parquet(path: Path) -> bool:
    return (
        table_name(path) is not None and path.suffix.lower() in _PARQUET_SUFFIXES and path.is_file()
    )
