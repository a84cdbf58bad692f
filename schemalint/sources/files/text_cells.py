"""Columns of text that are yet to be typed, and the conventions by which each could be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from schemalint.engines.sql import literal
from schemalint.errors import SourceError
from schemalint.model.schema import Skipped, match_name
from schemalint.sources.files import spellings
from schemalint.sources.files.numeric_times import numeric_time
from schemalint.sources.files.settings import CsvSettings
from schemalint.sources.files.spellings import Reading, Spelling

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine

SCREENED_ROWS = 100
_BATCH = 100  # columns to a query; DuckDB plans a wider one more slowly than its parts


@dataclass
class Options:
    """A column's readings, by the convention that each assumes."""

    readings: dict[str, Reading]
    differ: bool = False


@dataclass
class TextCells:
    engine: "DuckDBEngine"
    relation: str
    file: str
    names: Mapping[str, str]  # SQL for a text cell -> the column's name
    settings: CsvSettings
    skipped: list[Skipped]

    @property
    def open_to_typing(self) -> list[str]:
        return [c for c, name in self.names.items() if not match_name(name, self.settings.text)]

    def as_time(self, cell: str, reading: Reading) -> Reading:
        """The column as times, if it holds them as numbers."""
        place = (self.engine, self.relation, self.file, self.names[cell])
        return numeric_time(*place, reading, self.settings, self.skipped) or reading

    def value(self, cell: str, *, text: bool = False) -> str:
        missing = (*(spellings.MISSING_TEXT if text else spellings.MISSING), *self.settings.missing)
        value = f"nfc_normalize(replace({cell}, chr(160), ' '))" if text else cell
        return f"CASE WHEN {cell} NOT IN ({', '.join(map(literal, missing))}) THEN {value} END"

    def values(self, cell: str) -> str:
        return f"FROM (SELECT {self.value(cell)} AS v FROM {self.relation}) WHERE v IS NOT NULL"

    def holding(self, forms: Mapping[str, Spelling]) -> dict[str, Spelling]:
        """The columns in which every value has the form."""
        if not forms:
            return {}
        tests = (f"BOOL_AND({f.fits(c)}) FILTER ({c} IS NOT NULL)" for c, f in forms.items())
        values = ", ".join(f"{self.value(cell)} AS {cell}" for cell in forms)
        verdicts = self.engine.row(
            f"SELECT {', '.join(tests)} FROM (SELECT {values} FROM {self.relation})"
        )
        return {c: f for (c, f), holds in zip(forms.items(), verdicts, strict=True) if holds}

    def tally(self, cell: str, derived: Sequence[str], totals: Sequence[str]) -> tuple[Any, ...]:
        """Totals over the distinct values `v`, each `n` times there, with `derived` as d0, d1..."""
        distinct = f"SELECT v, COUNT(*) AS n FROM ({self.values(cell)}) GROUP BY v"
        columns = "".join(f", {sql} AS d{place}" for place, sql in enumerate(derived))
        return self.engine.row(
            f"SELECT {', '.join(totals)} FROM (SELECT v, n{columns} FROM ({distinct}))"
        )

    def note(self, values: str, cell: str, why: str) -> None:
        self.skipped.append(Skipped(f"the {values} in {self.names[cell]} of {self.file}", why))

    def error(self, cell: str, problem: str) -> SourceError:
        name = self.names[cell]
        return SourceError(
            f"{self.file}: column {name} {problem}. To leave it as text, list it in [csv] text."
        )


def batches(cells: Sequence[str]) -> list[Sequence[str]]:
    return [cells[start : start + _BATCH] for start in range(0, len(cells), _BATCH)]


def count(test: str) -> str:
    return f"COALESCE(SUM(n) FILTER ({test}), 0)"


def proven(columns: Mapping[str, Options]) -> set[str]:
    """The conventions that some column of the file cannot be read without."""
    return {each for c in columns.values() if len(c.readings) == 1 for each in c.readings}


def settle(options: Options, known: set[str]) -> Reading | None:
    if len(options.readings) == 1 or not options.differ:
        return next(iter(options.readings.values()))
    return options.readings.get(next(iter(known))) if len(known) == 1 else None
