"""Parquet files, read in place."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from schemalint.engines.sql import literal, quote
from schemalint.model.schema import Skipped
from schemalint.sources.files.settings import CsvSettings
from schemalint.sources.files.typed import PLACE, add_typed

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine


def add_parquet(
    engine: "DuckDBEngine",
    name: str,
    paths: Sequence[Path],
    settings: CsvSettings | None,
    skipped: list[Skipped],
    stored: str | None = None,
) -> list[tuple[str, str]]:
    """Add the files as one table, and return its columns with their types.

    `stored` names a second table, of the cells as they are in the files.
    """
    files = ", ".join(literal(glob.escape(str(path))) for path in paths)
    options = f"union_by_name = true, hive_partitioning = {'=' in paths[0].parent.name}"
    # Without can_have_nan, DuckDB takes a file's minimum and maximum as proof that it has no NaN.
    source = f"read_parquet([{files}], can_have_nan = true, {options})"
    columns = [column for column, *_ in engine.rows(f"DESCRIBE FROM {source}")]
    row_number = "(CAST(file_index AS BIGINT) << 40) + file_row_number"
    hides_it = {"file_index", "file_row_number"} & set(map(str.lower, columns))
    if hides_it or any(glob.escape(str(path)) != str(path) for path in paths):
        # An escaped name is found by listing its folder, which a confined engine may not do.
        row_number = PLACE
        source = engine.stage(f"SELECT *, ROW_NUMBER() OVER () - 1 AS {PLACE} FROM {source}")
    if stored:
        engine.add_table(stored, list(map(quote, columns)), source, row_number)
    return add_typed(engine, name, source, row_number, settings, skipped)
