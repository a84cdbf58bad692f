"""The config's `[csv]` table: what a file cannot say about itself."""

from dataclasses import dataclass
from enum import StrEnum


class DateOrder(StrEnum):
    DAY = "day-first"
    MONTH = "month-first"
    YEAR = "year-first"


@dataclass(frozen=True)
class CsvSettings:
    encoding: str | None = None
    separator: str | None = None
    quoted: bool = True
    skip: int | None = None  # lines above the header
    decimal: str | None = None
    date_order: DateOrder | None = None
    time_zone: str | None = None  # of times that carry no offset
    missing: tuple[str, ...] = ()
    text: tuple[str, ...] = ()  # columns to leave as they are
    serial_dates: tuple[str, ...] = ()  # columns that count days, as spreadsheets do


@dataclass(frozen=True)
class FileSettings:
    shared: CsvSettings = CsvSettings()
    tables: tuple[tuple[str, CsvSettings], ...] = ()

    def of(self, table: str) -> CsvSettings:
        own = (each for name, each in self.tables if name.casefold() == table.casefold())
        return next(own, self.shared)
