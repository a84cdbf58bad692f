"""Times that are written as text. An order of day and month is never guessed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

from schemalint.errors import SourceError
from schemalint.sources.files import spellings
from schemalint.sources.files.settings import DateOrder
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
from schemalint.sources.files.time_formats import ANY_ORDER, format_of

_MOST_BAD_TIMES = 0.05


class TimeReader:
    def __init__(self, cells: TextCells) -> None:
        self._cells = cells
        self.zoned: set[bool] = set()  # whether the times read have offsets

    def read_all(self) -> dict[str, Reading]:
        """For a typed file, whose other text is meant as text. A doubt is reported, not fatal."""
        cells = self._cells.open_to_typing
        likely = {c: form for part in batches(cells) for c, form in self._screen_times(part)}
        plain = self._cells.holding({cell: form for cell, form in likely.items() if form})
        found = {cell: form.read(self._cells.value(cell)) for cell, form in plain.items()}
        for cell in (cell for cell, form in plain.items() if form is spellings.ZONED):
            found[cell] = Reading(
                "TIMESTAMP", f"CAST({found[cell].sql} AS TIMESTAMP)", is_slow=True
            )
        for cell in likely:
            try:
                if cell not in plain and (options := self.options(cell)):
                    found |= self.settled({cell: options})
            except SourceError as error:
                self._cells.note("times", cell, f"left as text. {error}".rstrip("."))
        return found

    def options(self, cell: str) -> Options | None:
        return self._times_in_one_format(cell) or self._times_in_any_form(cell)

    def settled(self, columns: Mapping[str, Options]) -> dict[str, Reading]:
        found = {}
        for cell, options in columns.items():
            if not (reading := settle(options, proven(columns) - {ANY_ORDER})):
                orders = " or ".join(order.replace("-", " ") for order in options.readings)
                choices = " or ".join(f'"{order}"' for order in options.readings)
                raise SourceError(
                    f"{self._cells.file}: the dates in column {self._cells.names[cell]} could be "
                    f"{orders}. Under [csv], set date_order = {choices}."
                )
            found[cell] = reading
        return found

    def _screen_times(self, cells: Sequence[str]) -> Iterator[tuple[str, Spelling | None]]:
        """The columns whose first values look like times, each with its likely plain form."""
        forms = [spellings.DATE, spellings.ZONED] + [spellings.TIMESTAMP] * (
            not self._cells.settings.time_zone
        )
        firsts = (
            f"(SELECT {place} AS place, v {self._cells.values(cell)} LIMIT {SCREENED_ROWS})"
            for place, cell in enumerate(cells)
        )
        tests = ", ".join(f"BOOL_AND({form.fits('v')})" for form in forms)
        for place, *fitting in self._cells.engine.rows(
            f"SELECT place, {tests} FROM ({' UNION ALL '.join(firsts)}) GROUP BY place "
            f"HAVING AVG({spellings.looks_like_time('v')}::INT) >= 0.25 ORDER BY place"
        ):
            yield cells[place], next(compress(forms, fitting), None)

    def _times_in_one_format(self, cell: str) -> Options | None:
        first = self._cells.engine.rows(f"{self._cells.values(cell)} LIMIT 1")
        if not first or not (form := format_of(first[0][0], self._cells.settings.date_order)):
            return None
        times = [form.read("v", order, None).sql for order in form.days]
        readable = ", ".join(f"COUNT({time}) = COUNT(*)" for time in times)
        alike, differ, *holds = self._cells.engine.row(
            f"SELECT BOOL_AND({spellings.matches('v', form.pattern)}), "
            f"BOOL_OR({times[0]} <> {times[-1]}), {readable} {self._cells.values(cell)}"
        )
        if not (alike and any(holds)):
            return None
        if form.clock:
            self.zoned.add(False)
        zone, value = self._cells.settings.time_zone, self._cells.value(cell)
        readings = {order: form.read(value, order, zone) for order in compress(form.days, holds)}
        return Options(readings, bool(differ))

    def _times_in_any_form(self, cell: str) -> Options | None:
        zone, value = self._cells.settings.time_zone, self._cells.value(cell)
        clock, offset = (f"{spellings.clock_part('v', part)} <> ''" for part in (1, 3))
        like = spellings.looks_like_time("v")
        is_iso = spellings.matches("v", r"\d{4}\D.*")
        total, alike, clocks, zoned, iso = self._cells.tally(
            cell, (), [count(test) for test in ("true", like, clock, offset, is_iso)]
        )
        if not alike or 4 * alike < total:
            return None
        stated = self._cells.settings.date_order
        orders = [stated] if stated else [DateOrder.DAY] if iso == total else list(DateOrder)
        moments = [f"d{place}" for place in range(len(orders))]
        readable, differ, *counts = self._cells.tally(
            cell,
            [spellings.moment("v", order, zone) for order in orders],
            [
                count(f"COALESCE({', '.join(moments)}) IS NOT NULL"),
                f"BOOL_OR(LEAST({', '.join(moments)}) <> GREATEST({', '.join(moments)}))",
                *(count(f"{each} IS NOT NULL") for each in moments),
            ],
        )
        if 2 * readable < total:
            why = f"{total - readable:,} of {total:,} are in no known form, so all stay text"
            self._cells.note("times", cell, f"{why}; write them as YYYY-MM-DD, or check date_order")
            return None
        if max(counts) < readable:
            raise self._cells.error(
                cell, "mixes day-first and month-first dates. Write all one way"
            )
        if 0 < zoned < clocks and not zone:
            raise self._cells.error(
                cell,
                "has times with an offset and times without. Name the zone of those without "
                'under [csv], such as time_zone = "UTC"',
            )
        if bad := total - readable:
            why = f"{bad:,} of its {total:,} values are no date"
            fix = "Correct them, or list them under [csv] as missing = [...]"
            if bad > _MOST_BAD_TIMES * total:
                raise self._cells.error(cell, f"holds dates, but {why}. {fix}")
            self._cells.note("times", cell, f"{why}, and are read as missing. {fix}")
        if clocks:
            self.zoned.add(zoned > 0)
        readings: dict[str, Reading] = {
            order: Reading("TIMESTAMP", spellings.moment(value, order, zone), is_slow=True)
            if clocks
            else Reading("DATE", spellings.day(value, order), is_slow=True)
            for order, fitting in zip(orders, counts, strict=True)
            if fitting == readable
        }
        if iso == total:
            readings = {ANY_ORDER: readings[orders[0]]}
        return Options(readings, bool(differ))
