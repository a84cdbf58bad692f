"""The `[csv]` table, and `[csv.tables.NAME]` for one file."""

from collections.abc import Collection, Iterable
from typing import Any

from schemalint.config.section import Section, located
from schemalint.config.toml_text import Value
from schemalint.errors import ConfigError, suggestion
from schemalint.sources.files.settings import CsvSettings, DateOrder, FileSettings
from schemalint.sources.source import Source

_KEYS = tuple(CsvSettings.__dataclass_fields__)
_COLUMN_KEYS = ("text", "serial_dates")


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


def parse_assignments(assignments: Iterable[str]) -> dict[str, Value]:
    """Settings as a command line gives them, KEY=VALUE. A list's key may be repeated."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, is_assignment, text = assignment.partition("=")
        if not is_assignment:
            raise ConfigError(f"Write --csv {assignment} as KEY=VALUE, such as encoding=cp1252.")
        if key in ("missing", *_COLUMN_KEYS):
            values.setdefault(key, []).append(text)
        elif key == "skip" and text.isdecimal():
            values[key] = int(text)
        else:
            values[key] = {"true": True, "false": False, "\\t": "\t"}.get(text, text)
    return values


def check_file_names(settings: FileSettings, source: Source) -> None:
    """Refuse a table or column that the files lack, whose setting would silently do nothing."""
    if not (source.files or source.frames) or source.dataset:
        return  # no setting was used, as when only the DDL is checked
    tables = source.schema.tables
    with located("csv"):
        columns = [column for table in tables.values() for column in table.columns]
        for key in _COLUMN_KEYS:
            _check_names(key, getattr(settings.shared, key), columns)
        for name, own in settings.tables:
            _check_names("tables", [name], tables)
            columns = [
                c for t in tables if t.casefold() == name.casefold() for c in tables[t].columns
            ]
            for key in _COLUMN_KEYS:
                if getattr(own, key) != getattr(settings.shared, key):  # or else it is inherited
                    _check_names(f"tables.{name}: {key}", getattr(own, key), columns)


def _check_names(place: str, names: Collection[str], known: Collection[str]) -> None:
    folded = {name.casefold() for name in known}
    for name in names:
        if name.casefold() not in folded:
            raise ConfigError(f"{place}: {name} is not in the files. {suggestion(name, known)}")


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
