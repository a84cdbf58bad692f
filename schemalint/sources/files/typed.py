"""Columns that come with types, as those of Parquet files and frames do."""

from dataclasses import replace
from typing import TYPE_CHECKING

from schemalint.engines.sql import quote
from schemalint.model.schema import Skipped
from schemalint.sources.files.columns import ColumnReader
from schemalint.sources.files.settings import CsvSettings
from schemalint.sources.files.spellings import Reading

if TYPE_CHECKING:
    import pyarrow as pa

    from schemalint.engines.duckdb import DuckDBEngine

ZONED = "TIMESTAMP WITH TIME ZONE"
Types = list[tuple[str, str]]  # each column's name and type


def read_typed(
    engine: "DuckDBEngine",
    name: str,
    source: str,
    settings: CsvSettings | None,
    skipped: list[Skipped],
) -> tuple[list[str], Types]:
    """The select list that reads `source`, and the types that it gives.

    With settings, times that are stored as text or numbers become times.
    """
    types = [(column, type_) for column, type_, *_ in engine.rows(f"DESCRIBE FROM {source}")]
    names = {quote(column): column for column, _ in types}
    readings = {quote(c): _reading(quote(c), type_) for c, type_ in types}
    if settings:
        reader = ColumnReader(engine, source, name, names, settings, skipped)
        text = {cell: names[cell] for cell, each in readings.items() if each.type == "VARCHAR"}
        readings |= replace(reader, names=text).read_times()
        readings = {cell: reader.as_time(cell, each) for cell, each in readings.items()}
    cells = [f"{reading.sql} AS {cell}" for cell, reading in readings.items()]
    return cells, [(names[cell], reading.type) for cell, reading in readings.items()]


def add_frame(
    engine: "DuckDBEngine",
    name: str,
    frame: "pa.Table",
    settings: CsvSettings | None,
    skipped: list[Skipped],
) -> Types:
    source, row_number = engine.copy_in(frame), "rowid"
    cells, types = read_typed(engine, name, source, settings, skipped)
    cells = _with_times_stored(engine, source, cells, types)
    if row_number in map(str.lower, frame.column_names):
        row_number = "ROW_NUMBER() OVER () - 1"
    engine.add_table(name, cells, source, row_number)
    return types


def _with_times_stored(
    engine: "DuckDBEngine", table: str, cells: list[str], types: Types
) -> list[str]:
    """Text takes long to read as times, so that is done once rather than in each query."""
    cells, stored = cells[:], engine.rows(f"DESCRIBE FROM {table}")
    for place, ((column, type_), (_, was, *_)) in enumerate(zip(types, stored, strict=True)):
        if was == "VARCHAR" != type_:
            parsed, cell = f"__schemalint_time_{place}", quote(column)
            value = cells[place].removesuffix(f" AS {cell}")
            engine.rows(f"ALTER TABLE {table} ADD COLUMN {parsed} {type_}")
            engine.rows(f"ALTER TABLE {table} ALTER {parsed} TYPE {type_} USING {value}")
            cells[place] = f"{parsed} AS {cell}"
    return cells


def _reading(column: str, type_: str) -> Reading:
    if type_ in ("FLOAT", "DOUBLE"):  # frames write a missing number as NaN, which SQL would count
        return Reading(type_, f"IF(isnan({column}), NULL, {column})")
    if type_ == "TIMESTAMPTZ_NS":  # as pandas stores a zoned time; DuckDB has few functions for it
        return Reading(ZONED, f"CAST({column} AS {ZONED})")
    return Reading(type_, column)
