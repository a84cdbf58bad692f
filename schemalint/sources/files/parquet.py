"""Parquet files, read in place."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from schemalint.engines.sql import literal, quote

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine


def add_parquet(engine: "DuckDBEngine", name: str, paths: Sequence[Path]) -> list[tuple[str, str]]:
    """Add the files as one table, and return its columns with their types."""
    files = ", ".join(literal(glob.escape(str(path))) for path in paths)
    options = "hive_partitioning = false" if len(paths) == 1 else "union_by_name = true"
    # Without can_have_nan, DuckDB takes a file's minimum and maximum as proof that it has no NaN.
    source = f"read_parquet([{files}], can_have_nan = true, {options})"
    types = [(column, type_) for column, type_, *_ in engine.rows(f"DESCRIBE FROM {source}")]
    cells = [f"{_cell(quote(column), type_)} AS {quote(column)}" for column, type_ in types]
    row_number = "(CAST(file_index AS BIGINT) << 40) + file_row_number"
    if any(glob.escape(str(path)) != str(path) for path in paths):
        # An escaped name is found by listing its folder, which a confined engine may not do.
        source, row_number = engine.stage(f"FROM {source}"), "rowid"
    engine.add_table(name, cells, source, row_number)
    return types


def _cell(column: str, type_: str) -> str:
    # Data frames write a missing number as NaN, which SQL would take for a value.
    return f"IF(isnan({column}), NULL, {column})" if type_ in ("FLOAT", "DOUBLE") else column
