"""Type a column by all its values. What could be read two ways is never guessed."""

from collections.abc import Mapping, Sequence

from schemalint.model.schema import Skipped
from schemalint.sources.files import spellings
from schemalint.sources.files.spellings import Reading, Spelling
from schemalint.sources.files.text_cells import (
    SCREENED_ROWS,
    Options,
    TextCells,
    batches,
    count,
    proven,
    settle,
)
from schemalint.sources.files.times import TimeReader

_MOSTLY_NUMBERS = 0.6


class ColumnReader:
    def __init__(self, cells: TextCells) -> None:
        self._cells, self._times = cells, TimeReader(cells)

    def read_all(self, separator: str) -> dict[str, Reading]:
        cells = self._cells.open_to_typing
        found = {
            cell: Reading("VARCHAR", self._cells.value(cell, text=True))
            for cell in self._cells.names
        }
        times: dict[str, Options] = {}
        numbers: dict[str, Options] = {}
        for batch in batches(cells):
            screened = self._screen(batch)
            plain = self._cells.holding(
                {cell: form for cell, (form, _, _) in screened.items() if form}
            )
            for cell, (_, like_time, like_number) in screened.items():
                if cell in plain:
                    found[cell] = plain[cell].read(self._cells.value(cell))
                    if plain[cell] is spellings.DECIMAL:
                        numbers[cell] = Options({".": found[cell]})
                    elif plain[cell] is spellings.TIMESTAMP:
                        self._times.zoned.add(False)
                elif like_time and (options := self._times.options(cell)):
                    times[cell] = options
                elif like_number and (options := self._numbers(cell)):
                    numbers[cell] = options
                elif like_time and like_number:  # no value was screened
                    for form in self._cells.holding({cell: spellings.BOOLEAN}).values():
                        found[cell] = form.read(self._cells.value(cell))
        found |= self._times.settled(times) | self._settle_numbers(numbers, separator)
        if len(self._times.zoned) > 1 and not self._cells.settings.time_zone:
            why = "only some columns have offsets; the others are read as UTC unless time_zone"
            self._cells.skipped.append(
                Skipped(f"the zones of {self._cells.file}", f"{why} is set under [csv]")
            )
        return {cell: self._cells.as_time(cell, reading) for cell, reading in found.items()}

    def _screen(self, cells: Sequence[str]) -> dict[str, tuple[Spelling | None, bool, bool]]:
        """From a sample: the likely plain form, and whether it may hold times or numbers."""
        sample = (
            f"SELECT UNNEST(range({len(cells)})) AS place, UNNEST([{', '.join(cells)}]) AS cell "
            f"FROM (SELECT {', '.join(cells)} FROM {self._cells.relation} WHERE rowid % "
            f"(SELECT COUNT(*) // {SCREENED_ROWS} + 1 FROM {self._cells.relation}) = 0)"
        )
        tests = [form.fits("v") for form in spellings.PLAIN]
        tests += [spellings.looks_like_time("v"), spellings.looks_like_number("v")]
        tests += [spellings.matches("v", r"[-+]?(\d+|[1-9]\d?\d?\.\d{3})")]
        shares = ", ".join(f"AVG(({test})::INT) FILTER (v IS NOT NULL)" for test in tests)
        found: dict[str, tuple[Spelling | None, bool, bool]] = {}
        for place, *plain, time, number, either_mark in self._cells.engine.rows(
            f"SELECT place, {shares} FROM (SELECT place, {self._cells.value('cell')} AS v "
            f"FROM ({sample})) GROUP BY place ORDER BY place"
        ):
            fitting = (f for f, share in zip(spellings.PLAIN, plain, strict=True) if share == 1)
            form = next(fitting, None)
            if form is spellings.DECIMAL and (
                either_mark == 1 or self._cells.settings.decimal == ","
            ):
                form = None
            if form is spellings.TIMESTAMP and self._cells.settings.time_zone:
                form = None
            found[cells[place]] = (form, time is None or time > 0, time is None or number >= 0.4)
        return found

    def _numbers(self, cell: str) -> Options | None:
        marks = [self._cells.settings.decimal] if self._cells.settings.decimal else [".", ","]
        totals = [
            count("true"),
            count(spellings.matches("v", r"0\d.*|\d{19,}")),
            f"COUNT(DISTINCT NULLIF(regexp_extract(v, '{spellings.UNIT}'), ''))",
            f"BOOL_OR(d0 <> d{len(marks) - 1})",
        ]
        for place in range(len(marks)):
            totals += [count(f"d{place} IS NOT NULL"), count(spellings.INTEGER.fits(f"d{place}"))]
        total, codes, units, differ, *counts = self._cells.tally(
            cell, [spellings.number("v", mark) for mark in marks], totals
        )
        readings = {}
        for mark, fitting, whole in zip(marks, counts[::2], counts[1::2], strict=True):
            if total and fitting == total and units < 2:
                form = spellings.INTEGER if whole == total else spellings.DECIMAL
                readings[mark] = form.read(spellings.number(self._cells.value(cell), mark))
        best = max(counts[::2])
        if not readings and total and not codes and best >= _MOSTLY_NUMBERS * total:
            why = (
                f"{total - best:,} of {total:,} values are no number"
                if units < 2
                else "units differ"
            )
            fix = "correct them, or set missing, decimal or text under [csv]"
            self._cells.note("numbers", cell, f"{why}, so all stay text; {fix}")
        return Options(readings, bool(differ)) if readings else None

    def _settle_numbers(self, columns: Mapping[str, Options], separator: str) -> dict[str, Reading]:
        found, known = {}, proven(columns)
        for cell, options in columns.items():
            reading = settle(options, known)
            # Files with a decimal comma are separated by semicolons, so elsewhere 1.234 is plain.
            is_usual = not reading and separator != ";" and "," not in known
            if is_usual and self._cells.holding({cell: spellings.DECIMAL}):
                reading = options.readings["."]
            if not reading:
                raise self._cells.error(
                    cell,
                    "has numbers such as 1.234 or 1,234, whose mark could set off thousands or "
                    'decimals. Under [csv], set decimal = "." or ","',
                )
            found[cell] = reading
        return found
