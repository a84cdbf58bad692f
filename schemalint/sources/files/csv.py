"""CSV files: DuckDB reads the cells as text, and each column is then typed by all its values.

DuckDB's own types come from a sample, and its lax mode cuts long rows short, so neither is used.
"""

import csv
import glob
import shutil
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from schemalint.engines.sql import literal, quote
from schemalint.errors import QueryError, SourceError
from schemalint.model.schema import Skipped
from schemalint.sources.files.columns import ColumnReader
from schemalint.sources.files.layout import Layout, encoding_of, find_layout, open_text
from schemalint.sources.files.settings import CsvSettings
from schemalint.sources.files.text_cells import TextCells

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine

_MOST_REJECTED = 0.01
_TOTAL = r"(?i)((grand |sub)?totals?|sum|summe|gesamt|somme|suma):?"
_SPACE = "' ' || chr(9) || chr(13) || chr(160)"
_SPACES = r" \t\r\xa0"  # the same, within a pattern
# Trimming several characters takes longer than reading the cell, and few cells need it.
_TRIMMED = (
    f"IF(regexp_full_match(COLUMNS(*), '(?s)[{_SPACES}].*|.*[{_SPACES}]'), "
    f"TRIM(COLUMNS(*), {_SPACE}), COLUMNS(*))"
)


class _Text(NamedTuple):
    """Trimmed cells in columns c0, c1, ..., and the rows that did not fit them."""

    relation: str
    misfits: str  # a relation of each such row's line and csv_line
    kept: int
    rejected: int
    line: int | None  # of the first rejected row
    cause: str | None
    open_quote: int | None  # the line of a quote that may have swallowed later rows


def add_csv(
    engine: "DuckDBEngine",
    name: str,
    path: Path,
    settings: CsvSettings,
    skipped: list[Skipped],
    stored: str | None = None,
) -> list[tuple[str, str]]:
    """Add the file as a table, and return its columns with their types.

    `stored` names a second table, of the cells as text.
    """
    try:
        encoding = encoding_of(path, settings)
        layout = find_layout(path, encoding, settings)
        text = _read_text(engine, path, encoding, layout, settings)
    except UnicodeError as error:
        raise SourceError(
            f"{path} is not {settings.encoding or 'UTF-8'} text. Name its encoding under [csv], "
            'such as encoding = "cp1252", or save it again as UTF-8.'
        ) from error
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise SourceError(f"{path} could not be read. {error}") from error
    if layout.skip and settings.skip is None:
        why = f"the header is on line {layout.skip + 1}; if it is not, set skip under [csv]"
        skipped.append(Skipped(f"the top of {path.name}", why))
    _report_rejects(path, text, skipped)
    _drop_total(engine, path, text.relation, skipped)

    names = _names(engine, text.relation, layout.header)
    reader = ColumnReader(TextCells(engine, text.relation, path.name, names, settings, skipped))
    readings = reader.read_all(layout.separator)
    cells = ", ".join(f"{readings[cell].sql} AS {cell}" for cell in names)
    typed = engine.stage(f"SELECT {cells} FROM {text.relation}")
    named = [f"{cell} AS {quote(names[cell])}" for cell in names]
    engine.add_table(name, named, typed, "rowid")
    if stored:
        engine.add_table(stored, named, text.relation, "rowid")
        engine.add_table(misfits_of(stored), ["line", "csv_line"], text.misfits, "line")
    else:
        engine.rows(f"DROP TABLE {text.relation}")
    return [(column, readings[cell].type) for cell, column in names.items()]


def misfits_of(stored: str) -> str:
    """The name of a table of the lines that could not be read as rows."""
    return f"{stored}/misfits"


def _read_text(
    engine: "DuckDBEngine", path: Path, encoding: str, layout: Layout, settings: CsvSettings
) -> _Text:
    if encoding == "utf-8-sig":
        with suppress(QueryError):
            if not (text := _scan(engine, path, layout, settings)).rejected:
                return text
            engine.rows(f"DROP TABLE {text.relation}")
    # DuckDB's strict mode takes one kind of line end, and most encodings need a download.
    with TemporaryDirectory(prefix="schemalint-") as folder:
        copy = Path(folder, "plain.csv")
        with open_text(path, encoding) as given, copy.open("w", encoding="utf-8") as plain:
            shutil.copyfileobj(given, plain)
        text = _scan(engine, copy, layout, settings)
        if text.open_quote and not (other := _scan(engine, copy, layout, settings, "\\")).rejected:
            return other
        return text


def _scan(
    engine: "DuckDBEngine", path: Path, layout: Layout, settings: CsvSettings, escape: str = '"'
) -> _Text:
    cells = [f"c{place}" for place in range(len(layout.header))]
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    packing = "gzip" if path.suffix.lower() == ".gz" else "none"
    mark, escape = ('"', escape) if settings.quoted else ("", "")
    engine.rows("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")
    relation = engine.stage(
        f"SELECT {_TRIMMED} "
        f"FROM read_csv({literal(glob.escape(str(path)))}, auto_detect = false, header = true, "
        f"columns = {{{types}}}, "
        f"skip = {layout.skip}, delim = {literal(layout.separator)}, quote = {literal(mark)}, "
        f"escape = {literal(escape)}, compression = '{packing}', "
        "hive_partitioning = false, strict_mode = true, store_rejects = true) "
        f"WHERE regexp_matches(CONCAT({', '.join(cells)}), '[^-{_SPACES}]')"
    )
    misfits = engine.stage(
        "SELECT line, error_type, csv_line FROM reject_errors "
        f"WHERE TRIM(csv_line, {_SPACE} || chr(10) || {literal(layout.separator)}) <> ''"
    )
    counts = engine.row(
        f"SELECT (SELECT COUNT(*) FROM {relation}), COUNT(DISTINCT line), MIN(line), "
        "ARG_MIN(error_type, line), MIN(line) FILTER (error_type = 'UNQUOTED VALUE') "
        f"FROM {misfits}"
    )
    engine.rows("DROP TABLE reject_errors; DROP TABLE reject_scans")
    return _Text(relation, misfits, *counts)


def _report_rejects(path: Path, text: _Text, skipped: list[Skipped]) -> None:
    if text.open_quote:
        raise SourceError(
            f"{path}: a quote on line {text.open_quote} does not close at the end of its cell. "
            "Correct it, or set quoted = false under [csv] if quotes are ordinary characters."
        )
    if text.rejected:
        rows = f"{text.rejected:,} of {text.rejected + text.kept:,} rows of {path.name}"
        why = f"line {text.line} is the first: {str(text.cause).lower()}"
        if text.rejected > _MOST_REJECTED * (text.rejected + text.kept):
            raise SourceError(
                f"{rows} could not be read; {why}. Give each row as many cells as the header, "
                "or set separator or skip under [csv]."
            )
        skipped.append(Skipped(rows, why))


def _drop_total(engine: "DuckDBEngine", path: Path, text: str, skipped: list[Skipped]) -> None:
    """A last row that says Total where no other row does, and otherwise holds only numbers."""
    last = engine.rows(f"SELECT rowid, * FROM {text} WHERE rowid = (SELECT MAX(rowid) FROM {text})")
    if not last:
        return
    row, *cells = last[0]
    filled = [(place, cell) for place, cell in enumerate(cells) if cell]
    if len(filled) < 2 or any(letter.isalpha() for _, cell in filled[1:] for letter in cell):
        return
    says_total = f"regexp_full_match(c{filled[0][0]}, {literal(_TOTAL)})"
    if engine.row(f"SELECT MIN(rowid) FROM {text} WHERE {says_total}") == (row,):
        engine.rows(f"DELETE FROM {text} WHERE rowid = {row}")
        skipped.append(Skipped(f"the last row of {path.name}", "it is a total"))


def _names(engine: "DuckDBEngine", text: str, header: list[str]) -> dict[str, str]:
    """A distinct name for each column. One with neither a name nor a value is left out."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for place, given in enumerate(header):
        if given or engine.rows(f"SELECT 1 FROM {text} WHERE c{place} <> '' LIMIT 1"):
            name = given or f"column{place}"
            while name.casefold() in taken:
                name += "_1"
            taken.add(name.casefold())
            names[f"c{place}"] = name
    return names
