"""Columns that come with types, as those of Parquet files and frames do."""

from dataclasses import replace
from typing import TYPE_CHECKING

from schemalint.engines.sql import quote
from schemalint.model.schema import Skipped
from schemalint.sources.files.settings import CsvSettings
from schemalint.sources.files.spellings import Reading
from schemalint.sources.files.text_cells import TextCells
from schemalint.sources.files.times import TimeReader

if TYPE_CHECKING:
    import pyarrow as pa

    from schemalint.engines.duckdb import DuckDBEngine

ZONED = "TIMESTAMP WITH TIME ZONE"
PLACE = "__schemalint_place"  # a stored row number
Types = list[tuple[str, str]]  # each column's name and type


def add_typed(
    engine: "DuckDBEngine",
    name: str,
    source: str,
    row_number: str,
    settings: CsvSettings | None,
    skipped: list[Skipped],
) -> Types:
    """Add `source` as a table, and return its columns with their types.

    With settings, times that are stored as text or numbers become times.
    """
    described = engine.rows(f"DESCRIBE FROM {source}")
    types = [(column, type_) for column, type_, *_ in described if column != PLACE]
    names = {quote(column): column for column, _ in types}
    readings = {quote(c): _reading(quote(c), type_) for c, type_ in types}
    if settings:
        given = TextCells(engine, source, name, names, settings, skipped)
        text = {cell: names[cell] for cell, each in readings.items() if each.type == "VARCHAR"}
        readings |= TimeReader(replace(given, names=text)).read_all()
        readings = {cell: given.as_time(cell, each) for cell, each in readings.items()}
    cells = [f"{reading.sql} AS {cell}" for cell, reading in readings.items()]
    if any(reading.is_slow for reading in readings.values()):
        source = engine.stage(f"SELECT {', '.join(cells)}, {row_number} AS {PLACE} FROM {source}")
        cells, row_number = list(readings), PLACE
    engine.add_table(name, cells, source, row_number)
    return [(names[cell], reading.type) for cell, reading in readings.items()]


def add_frame(
    engine: "DuckDBEngine",
    name: str,
    frame: "pa.Table",
    settings: CsvSettings | None,
    skipped: list[Skipped],
) -> Types:
    hides_it = "rowid" in map(str.lower, frame.column_names)
    row_number = "ROW_NUMBER() OVER () - 1" if hides_it else "rowid"
    return add_typed(engine, name, engine.copy_in(frame), row_number, settings, skipped)


def _reading(column: str, type_: str) -> Reading:
    if type_ in ("FLOAT", "DOUBLE"):  # frames write a missing number as NaN, which SQL would count
        return Reading(type_, f"IF(isnan({column}), NULL, {column})")
    if type_ == "TIMESTAMPTZ_NS":  # as pandas stores a zoned time; DuckDB has few functions for it
        return Reading(ZONED, f"CAST({column} AS {ZONED})")
    return Reading(type_, column)
