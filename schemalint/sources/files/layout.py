"""Where the table starts in a CSV file.

DuckDB's sniffer takes a padded title for the header, and gives up on the separator at a short one.
"""

import codecs
import csv
import gzip
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, TextIO

from schemalint.errors import SourceError
from schemalint.sources.files.settings import CsvSettings

_HEAD_LINES = 200
_LONGEST_LINE = 2_000_000  # DuckDB's limit
_SEPARATORS = "\t;|,"
_DATE_OR_DECIMAL = re.compile(r"-?\d+[.,]\d+|\d+[-/.]\d+[-/.]\d+([ T][\d:.]+)?")

Rows = list[tuple[int, list[str]]]  # each with the number of lines above it


@dataclass(frozen=True)
class Layout:
    separator: str
    skip: int
    header: list[str]  # as written, so some names may be empty or repeated


def encoding_of(path: Path, settings: CsvSettings) -> str:
    """A byte-order mark is the file's own statement, so it beats the setting."""
    with gzip.open(path) if _is_gzip(path) else path.open("rb") as file:
        start = file.read(3)
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    return settings.encoding if settings.encoding and start != codecs.BOM_UTF8 else "utf-8-sig"


def open_text(path: Path, encoding: str) -> TextIO:
    return (
        gzip.open(path, "rt", encoding=encoding) if _is_gzip(path) else path.open(encoding=encoding)
    )


def find_layout(path: Path, encoding: str, settings: CsvSettings) -> Layout:
    with open_text(path, encoding) as file:
        lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _HEAD_LINES))
    if lines and "\0" in lines[0]:
        raise UnicodeError
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    readings = {each: _rows(lines, each, settings) for each in settings.separator or _SEPARATORS}
    separator = max(readings, key=lambda each: (*_regularity(readings[each]), each == ","))
    if not (rows := readings[separator]):
        raise SourceError(f"{path} is empty. A CSV file needs a header and rows.")
    skip, header = rows[0] if settings.skip is not None else _header(path, rows)
    return Layout(separator, skip, [unicodedata.normalize("NFC", name) for name in header])


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _rows(lines: list[str], separator: str, settings: CsvSettings) -> Rows:
    above = start = settings.skip or 0
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if settings.quoted else csv.QUOTE_NONE
    reader = csv.reader(lines[start:], delimiter=separator, quoting=quoting, skipinitialspace=True)
    rows = []
    for row in reader:
        if any(cells := [" ".join(cell.split()) for cell in row]):
            rows.append((above, cells))
        above = start + reader.line_num
    return rows


def _regularity(rows: Rows) -> tuple[float, int]:
    """The share of rows that have the usual width, and that width."""
    widths = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda each: (widths[each], each), default=1)
    return (widths[width] / len(rows), width) if width > 1 else (0, 1)


def _header(path: Path, rows: Rows) -> tuple[int, list[str]]:
    width = _regularity(rows)[1]
    used = len({place for _, cells in rows for place, cell in enumerate(cells[:width]) if cell})
    # A title fills few cells. A data frame's header leaves only the first one empty.
    full = (
        (above, cells)
        for above, cells in rows
        if 2 * sum(map(bool, cells)) > used or (not cells[0] and all(cells[1:]))
    )
    above, cells = next(full, rows[0])
    if re.fullmatch(r"[1-9]\d*", cells[0]) or any(map(_DATE_OR_DECIMAL.fullmatch, cells)):
        raise SourceError(
            f"{path}: line {above + 1} looks like values, not column names. Add a header, or set "
            f"skip under [csv] to the number of lines above it (skip = {above} for that line)."
        )
    return above, cells
