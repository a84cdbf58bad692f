"""CSV files: DuckDB reads the bytes and the dialect, and each column is typed by all its values.

DuckDB's own guesses come from a sample and are silently wrong on ordinary files.
"""

import glob
from pathlib import Path
from typing import TYPE_CHECKING

from schemalint.engines.sql import literal, quote
from schemalint.errors import QueryError, SourceError
from schemalint.model.schema import Skipped
from schemalint.sources.files.spellings import MISSING, SPELLINGS, TEXT, Spelling

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine

_SNIFFED_ROWS = 20_480  # DuckDB's default
_SCREENED_ROWS = 50
_MOST_REJECTED = 0.01


def add_csv(
    engine: "DuckDBEngine", name: str, path: Path, skipped: list[Skipped]
) -> list[tuple[str, str]]:
    """Add the file as a table, and return its columns with their types."""
    text = _read_text(engine, path, skipped)
    spellings = {
        column: _choose(path, column, fitting)
        for column, fitting in _fitting_spellings(engine, text).items()
    }
    cells = (
        f"{spelling.read(_value(quote(column), spelling))} AS {quote(column)}"
        for column, spelling in spellings.items()
    )
    typed = engine.stage(f"SELECT {', '.join(cells)} FROM {text}")
    engine.rows(f"DROP TABLE {text}")
    engine.add_table(name, ["*"], typed, "rowid")
    return [(column, spelling.type) for column, spelling in spellings.items()]


def _read_text(
    engine: "DuckDBEngine", path: Path, skipped: list[Skipped], sample: int = _SNIFFED_ROWS
) -> str:
    """The cells as trimmed text. A row whose cells would land in the wrong columns is left out."""
    if path.stat().st_size == 0:
        raise SourceError(f"{path} is empty. A CSV file needs a header and rows.")
    read = (
        f"SELECT TRIM(COLUMNS(*)) FROM read_csv({literal(glob.escape(str(path)))}, header = true, "
        f"all_varchar = true, hive_partitioning = false, sample_size = {sample}, "
        "store_rejects = true, strict_mode"
    )
    try:
        text = engine.stage(f"{read} = true)")
    except QueryError:  # only the lax mode takes mixed line ends, but it cuts long rows short
        text = engine.stage(f"{read} = false)")
    rejected, line, cause, kept = engine.row(
        "SELECT COUNT(DISTINCT line), MIN(line), ARG_MIN(error_type, line), "
        f"(SELECT COUNT(*) FROM {text}) FROM reject_errors"
    )
    engine.rows("DROP TABLE reject_errors; DROP TABLE reject_scans")
    if (
        rejected and 0 < sample <= kept + rejected
    ):  # the first quoted cell may lie beyond the sample
        engine.rows(f"DROP TABLE {text}")
        return _read_text(engine, path, skipped, sample=-1)
    if rejected:
        rows = f"{rejected:,} of {rejected + kept:,} rows of {path.name}"
        why = f"line {line} is the first: {cause.lower()}"
        if rejected > _MOST_REJECTED * (rejected + kept):
            raise SourceError(f"{rows} could not be read; {why}. Save it again as UTF-8 CSV.")
        skipped.append(Skipped(rows, why))
    return text


def _value(cell: str, spelling: Spelling | None = None) -> str:
    if spelling is TEXT:  # where NA can be a country and None a category
        return f"CASE WHEN {cell} NOT IN ('', '\\N', 'NULL') THEN {cell} END"
    missing = ", ".join(map(literal, MISSING))
    return f"CASE WHEN {cell} NOT IN ({missing}) THEN {cell} END"


def _fits(spelling: Spelling, value: str) -> str:
    return f"BOOL_AND(CASE WHEN {value} IS NOT NULL THEN {spelling.fits(value)} END)"


def _fitting_spellings(engine: "DuckDBEngine", text: str) -> dict[str, list[Spelling]]:
    """Per column, the spellings that every value has. The first rows rule most of them out."""
    columns = [row[0] for row in engine.rows(f"DESCRIBE {text}")]
    cells = ", ".join(map(quote, columns))
    first_rows = (
        f"SELECT UNNEST(range({len(columns)})) AS place, UNNEST([{cells}]) AS cell "
        f"FROM (FROM {text} LIMIT {_SCREENED_ROWS})"
    )
    screened = engine.rows(
        f"SELECT place, {', '.join(_fits(spelling, 'value') for spelling in SPELLINGS)} "
        f"FROM (SELECT place, {_value('cell')} AS value FROM ({first_rows})) GROUP BY place"
    )
    candidates = [
        (columns[place], spelling)
        for place, *verdicts in screened
        for spelling, fits in zip(SPELLINGS, verdicts, strict=True)
        if fits is not False
    ]
    fitting: dict[str, list[Spelling]] = {column: [] for column in columns}
    # A column's first candidate nearly always holds. Both date orders must be tried, to tell.
    first = dict(reversed(candidates))
    likely = [(c, s) for c, s in candidates if s is first[c] or s.date_order]
    for column, spelling in _holding(engine, text, likely):
        fitting[column].append(spelling)
    rest = [(c, s) for c, s in candidates if not (fitting[c] or s is first[c] or s.date_order)]
    for column, spelling in _holding(engine, text, rest):
        fitting[column].append(spelling)
    return fitting


def _holding(
    engine: "DuckDBEngine", text: str, candidates: list[tuple[str, Spelling]]
) -> list[tuple[str, Spelling]]:
    """The pairs in which every value of the column has the spelling."""
    if not candidates:
        return []
    columns = dict.fromkeys(quote(column) for column, _ in candidates)
    tests = ", ".join(_fits(spelling, quote(column)) for column, spelling in candidates)
    values = ", ".join(f"{_value(column)} AS {column}" for column in columns)
    verdicts = engine.row(f"SELECT {tests} FROM (SELECT {values} FROM {text})")
    return [pair for pair, fits in zip(candidates, verdicts, strict=True) if fits]


def _choose(path: Path, column: str, fitting: list[Spelling]) -> Spelling:
    if len({spelling.date_order for spelling in fitting} - {None}) > 1:
        raise SourceError(
            f"{path}: the dates in column {column} could be day first or month first. "
            "Write them as YYYY-MM-DD."
        )
    return fitting[0] if fitting else TEXT
