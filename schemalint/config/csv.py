"""The `[csv]` table, and `[csv.tables.NAME]` for one file."""

from schemalint.config.section import Section, located
from schemalint.errors import ConfigError
from schemalint.sources.files.settings import CsvSettings, DateOrder, FileSettings

_KEYS = tuple(CsvSettings.__dataclass_fields__)


def read_file_settings(top: Section) -> FileSettings:
    with located("csv"):
        section = Section(top.values.get("csv", {}), (*_KEYS, "tables"))
        shared, tables = _settings(section), []
        for name, own in (
            section.get("tables", dict, "written as [csv.tables.NAME]") or {}
        ).items():
            with located(f"tables.{name}"):
                merged = section.values | Section(own, _KEYS).values
                tables.append((name, _settings(Section(merged, merged))))
        return FileSettings(shared, tuple(tables))


def _settings(section: Section) -> CsvSettings:
    separator = section.get("separator", str, "one character")
    if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
        raise section.wrong("separator", "one character")
    skip = section.get("skip", int, "a whole number")
    if skip is not None and skip < 0:
        raise section.wrong("skip", "0 or more")
    return CsvSettings(
        encoding=_encoding(section),
        separator=separator,
        quoted=section.get("quoted", bool, "true or false") is not False,
        skip=skip,
        decimal=section.choice("decimal", ".,"),
        date_order=section.choice("date_order", DateOrder),
        time_zone=section.text("time_zone"),
        missing=section.names("missing"),
        text=section.names("text"),
        serial_dates=section.names("serial_dates"),
    )


def _encoding(section: Section) -> str | None:
    if name := section.text("encoding"):
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ConfigError(f"Unknown encoding {name}. Try cp1252 or shift_jis.") from None
    return name
