"""Parquet files, read in place."""

import glob
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from schemalint.engines.sql import literal, quote
from schemalint.model.schema import Skipped
from schemalint.sources.files.columns import ColumnReader
from schemalint.sources.files.settings import CsvSettings
from schemalint.sources.files.spellings import Reading

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine


def add_parquet(
    engine: "DuckDBEngine",
    name: str,
    paths: Sequence[Path],
    settings: CsvSettings | None,
    skipped: list[Skipped],
) -> list[tuple[str, str]]:
    """Add the files as one table, and return its columns with their types.

    With settings, times that are stored as text or numbers become times.
    """
    files = ", ".join(literal(glob.escape(str(path))) for path in paths)
    options = f"union_by_name = true, hive_partitioning = {'=' in paths[0].parent.name}"
    # Without can_have_nan, DuckDB takes a file's minimum and maximum as proof that it has no NaN.
    source = f"read_parquet([{files}], can_have_nan = true, {options})"
    types = [(column, type_) for column, type_, *_ in engine.rows(f"DESCRIBE FROM {source}")]
    names = {quote(column): column for column, _ in types}
    readings = {quote(c): Reading(type_, _cell(quote(c), type_)) for c, type_ in types}
    if settings:
        reader = ColumnReader(engine, source, name, names, settings, skipped)
        text = {cell: names[cell] for cell, each in readings.items() if each.type == "VARCHAR"}
        readings |= replace(reader, names=text).read_times()
        readings = {cell: reader.as_time(cell, each) for cell, each in readings.items()}
    cells = [f"{reading.sql} AS {cell}" for cell, reading in readings.items()]
    row_number = "(CAST(file_index AS BIGINT) << 40) + file_row_number"
    hides_it = {"file_index", "file_row_number"} & {name.lower() for name in names.values()}
    if hides_it or any(glob.escape(str(path)) != str(path) for path in paths):
        # An escaped name is found by listing its folder, which a confined engine may not do.
        row_number = "__schemalint_place"
        source = engine.stage(f"SELECT *, ROW_NUMBER() OVER () - 1 AS {row_number} FROM {source}")
    engine.add_table(name, cells, source, row_number)
    return [(names[cell], reading.type) for cell, reading in readings.items()]


def _cell(column: str, type_: str) -> str:
    # Data frames write a missing number as NaN, which SQL would take for a value.
    return f"IF(isnan({column}), NULL, {column})" if type_ in ("FLOAT", "DOUBLE") else column
