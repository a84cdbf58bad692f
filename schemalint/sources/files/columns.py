"""Type a column by all its values. What could be read two ways is never guessed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING, Any

from schemalint.engines.sql import literal
from schemalint.errors import SourceError
from schemalint.model.schema import Skipped, match_name
from schemalint.sources.files import spellings
from schemalint.sources.files.numeric_times import numeric_time
from schemalint.sources.files.settings import CsvSettings, DateOrder
from schemalint.sources.files.spellings import Reading, Spelling
from schemalint.sources.files.time_formats import ANY_ORDER, format_of

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine

_SCREENED_ROWS = 100
_MOST_BAD_TIMES = 0.05
_MOSTLY_NUMBERS = 0.6
_BATCH = 100  # columns to a query; DuckDB plans a wider one more slowly than its parts


@dataclass
class _Options:
    """A column's readings, by the convention that each assumes."""

    readings: dict[str, Reading]
    differ: bool = False


@dataclass
class ColumnReader:
    engine: "DuckDBEngine"
    relation: str
    file: str
    names: Mapping[str, str]  # SQL for a text cell -> the column's name
    settings: CsvSettings
    skipped: list[Skipped]
    _zoned: set[bool] = field(default_factory=set)  # whether the times read have offsets

    def read_all(self, separator: str) -> dict[str, Reading]:
        cells = [c for c, name in self.names.items() if not match_name(name, self.settings.text)]
        found = {cell: Reading("VARCHAR", self._value(cell, text=True)) for cell in self.names}
        times: dict[str, _Options] = {}
        numbers: dict[str, _Options] = {}
        for batch in _batches(cells):
            screened = self._screen(batch)
            plain = self._holding({cell: form for cell, (form, _, _) in screened.items() if form})
            for cell, (_, like_time, like_number) in screened.items():
                if cell in plain:
                    found[cell] = plain[cell].read(self._value(cell))
                    if plain[cell] is spellings.DECIMAL:
                        numbers[cell] = _Options({".": found[cell]})
                    elif plain[cell] is spellings.TIMESTAMP:
                        self._zoned.add(False)
                elif like_time and (options := self._times(cell)):
                    times[cell] = options
                elif like_number and (options := self._numbers(cell)):
                    numbers[cell] = options
                elif like_time and like_number:  # no value was screened
                    for form in self._holding({cell: spellings.BOOLEAN}).values():
                        found[cell] = form.read(self._value(cell))
        found |= self._settle_times(times) | self._settle_numbers(numbers, separator)
        if len(self._zoned) > 1 and not self.settings.time_zone:
            why = "only some columns have offsets; the others are read as UTC unless time_zone"
            self.skipped.append(Skipped(f"the zones of {self.file}", f"{why} is set under [csv]"))
        return {cell: self.as_time(cell, reading) for cell, reading in found.items()}

    def read_times(self) -> dict[str, Reading]:
        """For a typed file, whose other text is meant as text. A doubt is reported, not fatal."""
        cells = [c for c, name in self.names.items() if not match_name(name, self.settings.text)]
        likely = {c: form for part in _batches(cells) for c, form in self._screen_times(part)}
        plain = self._holding({cell: form for cell, form in likely.items() if form})
        found = {cell: form.read(self._value(cell)) for cell, form in plain.items()}
        for cell in (cell for cell, form in plain.items() if form is spellings.ZONED):
            found[cell] = Reading(
                "TIMESTAMP", f"CAST({found[cell].sql} AS TIMESTAMP)", is_slow=True
            )
        for cell in likely:
            try:
                if cell not in plain and (options := self._times(cell)):
                    found |= self._settle_times({cell: options})
            except SourceError as error:
                self._note("times", cell, f"left as text. {error}".rstrip("."))
        return found

    def as_time(self, cell: str, reading: Reading) -> Reading:
        """The column as times, if it holds them as numbers."""
        place = (self.engine, self.relation, self.file, self.names[cell])
        return numeric_time(*place, reading, self.settings, self.skipped) or reading

    def _value(self, cell: str, *, text: bool = False) -> str:
        missing = (*(spellings.MISSING_TEXT if text else spellings.MISSING), *self.settings.missing)
        value = f"nfc_normalize(replace({cell}, chr(160), ' '))" if text else cell
        return f"CASE WHEN {cell} NOT IN ({', '.join(map(literal, missing))}) THEN {value} END"

    def _values(self, cell: str) -> str:
        return f"FROM (SELECT {self._value(cell)} AS v FROM {self.relation}) WHERE v IS NOT NULL"

    def _screen(self, cells: Sequence[str]) -> dict[str, tuple[Spelling | None, bool, bool]]:
        """From a sample: the likely plain form, and whether it may hold times or numbers."""
        sample = (
            f"SELECT UNNEST(range({len(cells)})) AS place, UNNEST([{', '.join(cells)}]) AS cell "
            f"FROM (SELECT {', '.join(cells)} FROM {self.relation} WHERE rowid % "
            f"(SELECT COUNT(*) // {_SCREENED_ROWS} + 1 FROM {self.relation}) = 0)"
        )
        tests = [form.fits("v") for form in spellings.PLAIN]
        tests += [spellings.looks_like_time("v"), spellings.looks_like_number("v")]
        tests += [spellings.matches("v", r"[-+]?(\d+|[1-9]\d?\d?\.\d{3})")]
        shares = ", ".join(f"AVG(({test})::INT) FILTER (v IS NOT NULL)" for test in tests)
        found: dict[str, tuple[Spelling | None, bool, bool]] = {}
        for place, *plain, time, number, either_mark in self.engine.rows(
            f"SELECT place, {shares} FROM (SELECT place, {self._value('cell')} AS v "
            f"FROM ({sample})) GROUP BY place ORDER BY place"
        ):
            fitting = (f for f, share in zip(spellings.PLAIN, plain, strict=True) if share == 1)
            form = next(fitting, None)
            if form is spellings.DECIMAL and (either_mark == 1 or self.settings.decimal == ","):
                form = None
            if form is spellings.TIMESTAMP and self.settings.time_zone:
                form = None
            found[cells[place]] = (form, time is None or time > 0, time is None or number >= 0.4)
        return found

    def _screen_times(self, cells: Sequence[str]) -> Iterator[tuple[str, Spelling | None]]:
        """The columns whose first values look like times, each with its likely plain form."""
        forms = [spellings.DATE, spellings.ZONED] + [spellings.TIMESTAMP] * (
            not self.settings.time_zone
        )
        firsts = (
            f"(SELECT {place} AS place, v {self._values(cell)} LIMIT {_SCREENED_ROWS})"
            for place, cell in enumerate(cells)
        )
        tests = ", ".join(f"BOOL_AND({form.fits('v')})" for form in forms)
        for place, *fitting in self.engine.rows(
            f"SELECT place, {tests} FROM ({' UNION ALL '.join(firsts)}) GROUP BY place "
            f"HAVING AVG({spellings.looks_like_time('v')}::INT) >= 0.25 ORDER BY place"
        ):
            yield cells[place], next(compress(forms, fitting), None)

    def _holding(self, forms: Mapping[str, Spelling]) -> dict[str, Spelling]:
        """The columns in which every value has the form."""
        if not forms:
            return {}
        tests = (f"BOOL_AND({f.fits(c)}) FILTER ({c} IS NOT NULL)" for c, f in forms.items())
        values = ", ".join(f"{self._value(cell)} AS {cell}" for cell in forms)
        verdicts = self.engine.row(
            f"SELECT {', '.join(tests)} FROM (SELECT {values} FROM {self.relation})"
        )
        return {c: f for (c, f), holds in zip(forms.items(), verdicts, strict=True) if holds}

    def _tally(self, cell: str, derived: Sequence[str], totals: Sequence[str]) -> tuple[Any, ...]:
        """Totals over the distinct values `v`, each `n` times there, with `derived` as d0, d1..."""
        distinct = f"SELECT v, COUNT(*) AS n FROM ({self._values(cell)}) GROUP BY v"
        columns = "".join(f", {sql} AS d{place}" for place, sql in enumerate(derived))
        return self.engine.row(
            f"SELECT {', '.join(totals)} FROM (SELECT v, n{columns} FROM ({distinct}))"
        )

    def _times(self, cell: str) -> _Options | None:
        return self._times_in_one_format(cell) or self._times_in_any_form(cell)

    def _times_in_one_format(self, cell: str) -> _Options | None:
        first = self.engine.rows(f"{self._values(cell)} LIMIT 1")
        if not first or not (form := format_of(first[0][0], self.settings.date_order)):
            return None
        times = [form.read("v", order, None).sql for order in form.days]
        readable = ", ".join(f"COUNT({time}) = COUNT(*)" for time in times)
        alike, differ, *holds = self.engine.row(
            f"SELECT BOOL_AND({spellings.matches('v', form.pattern)}), "
            f"BOOL_OR({times[0]} <> {times[-1]}), {readable} {self._values(cell)}"
        )
        if not (alike and any(holds)):
            return None
        if form.clock:
            self._zoned.add(False)
        zone, value = self.settings.time_zone, self._value(cell)
        readings = {order: form.read(value, order, zone) for order in compress(form.days, holds)}
        return _Options(readings, bool(differ))

    def _times_in_any_form(self, cell: str) -> _Options | None:
        zone, value = self.settings.time_zone, self._value(cell)
        clock, offset = (f"{spellings.clock_part('v', part)} <> ''" for part in (1, 3))
        like = spellings.looks_like_time("v")
        is_iso = spellings.matches("v", r"\d{4}\D.*")
        total, alike, clocks, zoned, iso = self._tally(
            cell, (), [_count(test) for test in ("true", like, clock, offset, is_iso)]
        )
        if not alike or 4 * alike < total:
            return None
        stated = self.settings.date_order
        orders = [stated] if stated else [DateOrder.DAY] if iso == total else list(DateOrder)
        moments = [f"d{place}" for place in range(len(orders))]
        readable, differ, *counts = self._tally(
            cell,
            [spellings.moment("v", order, zone) for order in orders],
            [
                _count(f"COALESCE({', '.join(moments)}) IS NOT NULL"),
                f"BOOL_OR(LEAST({', '.join(moments)}) <> GREATEST({', '.join(moments)}))",
                *(_count(f"{each} IS NOT NULL") for each in moments),
            ],
        )
        if 2 * readable < total:
            why = f"{total - readable:,} of {total:,} are in no known form, so all stay text"
            self._note("times", cell, f"{why}; write them as YYYY-MM-DD, or check date_order")
            return None
        if max(counts) < readable:
            raise self._error(cell, "mixes day-first and month-first dates. Write all one way")
        if 0 < zoned < clocks and not zone:
            raise self._error(
                cell,
                "has times with an offset and times without. Name the zone of those without "
                'under [csv], such as time_zone = "UTC"',
            )
        if bad := total - readable:
            why = f"{bad:,} of its {total:,} values are no date"
            fix = "Correct them, or list them under [csv] as missing = [...]"
            if bad > _MOST_BAD_TIMES * total:
                raise self._error(cell, f"holds dates, but {why}. {fix}")
            self._note("times", cell, f"{why}, and are read as missing. {fix}")
        if clocks:
            self._zoned.add(zoned > 0)
        readings: dict[str, Reading] = {
            order: Reading("TIMESTAMP", spellings.moment(value, order, zone), is_slow=True)
            if clocks
            else Reading("DATE", spellings.day(value, order), is_slow=True)
            for order, count in zip(orders, counts, strict=True)
            if count == readable
        }
        if iso == total:
            readings = {ANY_ORDER: readings[orders[0]]}
        return _Options(readings, bool(differ))

    def _numbers(self, cell: str) -> _Options | None:
        marks = [self.settings.decimal] if self.settings.decimal else [".", ","]
        totals = [
            _count("true"),
            _count(spellings.matches("v", r"0\d.*|\d{19,}")),
            f"COUNT(DISTINCT NULLIF(regexp_extract(v, '{spellings.UNIT}'), ''))",
            f"BOOL_OR(d0 <> d{len(marks) - 1})",
        ]
        for place in range(len(marks)):
            totals += [_count(f"d{place} IS NOT NULL"), _count(spellings.INTEGER.fits(f"d{place}"))]
        total, codes, units, differ, *counts = self._tally(
            cell, [spellings.number("v", mark) for mark in marks], totals
        )
        readings = {}
        for mark, fitting, whole in zip(marks, counts[::2], counts[1::2], strict=True):
            if total and fitting == total and units < 2:
                form = spellings.INTEGER if whole == total else spellings.DECIMAL
                readings[mark] = form.read(spellings.number(self._value(cell), mark))
        best = max(counts[::2])
        if not readings and total and not codes and best >= _MOSTLY_NUMBERS * total:
            why = (
                f"{total - best:,} of {total:,} values are no number"
                if units < 2
                else "units differ"
            )
            fix = "correct them, or set missing, decimal or text under [csv]"
            self._note("numbers", cell, f"{why}, so all stay text; {fix}")
        return _Options(readings, bool(differ)) if readings else None

    def _settle_times(self, columns: Mapping[str, _Options]) -> dict[str, Reading]:
        found = {}
        for cell, options in columns.items():
            if not (reading := _settle(options, _proven(columns) - {ANY_ORDER})):
                orders = " or ".join(order.replace("-", " ") for order in options.readings)
                choices = " or ".join(f'"{order}"' for order in options.readings)
                raise SourceError(
                    f"{self.file}: the dates in column {self.names[cell]} could be {orders}. "
                    f"Under [csv], set date_order = {choices}."
                )
            found[cell] = reading
        return found

    def _settle_numbers(
        self, columns: Mapping[str, _Options], separator: str
    ) -> dict[str, Reading]:
        found, proven = {}, _proven(columns)
        for cell, options in columns.items():
            reading = _settle(options, proven)
            # Files with a decimal comma are separated by semicolons, so elsewhere 1.234 is plain.
            is_usual = not reading and separator != ";" and "," not in proven
            if is_usual and self._holding({cell: spellings.DECIMAL}):
                reading = options.readings["."]
            if not reading:
                raise self._error(
                    cell,
                    "has numbers such as 1.234 or 1,234, whose mark could set off thousands or "
                    'decimals. Under [csv], set decimal = "." or ","',
                )
            found[cell] = reading
        return found

    def _note(self, values: str, cell: str, why: str) -> None:
        self.skipped.append(Skipped(f"the {values} in {self.names[cell]} of {self.file}", why))

    def _error(self, cell: str, problem: str) -> SourceError:
        name = self.names[cell]
        return SourceError(
            f"{self.file}: column {name} {problem}. To leave it as text, list it in [csv] text."
        )


def _batches(cells: Sequence[str]) -> list[Sequence[str]]:
    return [cells[start : start + _BATCH] for start in range(0, len(cells), _BATCH)]


def _count(test: str) -> str:
    return f"COALESCE(SUM(n) FILTER ({test}), 0)"


def _proven(columns: Mapping[str, _Options]) -> set[str]:
    """The conventions that some column of the file cannot be read without."""
    return {each for c in columns.values() if len(c.readings) == 1 for each in c.readings}


def _settle(options: _Options, proven: set[str]) -> Reading | None:
    if len(options.readings) == 1 or not options.differ:
        return next(iter(options.readings.values()))
    return options.readings.get(next(iter(proven))) if len(proven) == 1 else None
