"""Typed access to one TOML table, with errors that say where the mistake is."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from schemalint.errors import ConfigError, suggestion
from schemalint.model.duration import parse_duration
from schemalint.model.schema import Location

T = TypeVar("T")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file or a key in front of any ConfigError raised in the block."""
    try:
        yield
    except ConfigError as error:
        if place is None:
            raise
        raise ConfigError(f"{place}: {error}") from error


def header_locations(path: Path | None, text: str, key: str) -> list[Location]:
    """The lines that open the table `key`. tomllib keeps no positions."""
    header = re.compile(rf"\s*\[+\s*(tool\.schemalint\.)?{re.escape(key)}\s*\]")
    return [
        Location(str(path), number, 1, line)
        for number, line in enumerate(text.split("\n"), 1)
        if header.match(line.replace('"', ""))
    ]


class Section:
    def __init__(self, values: object, keys: Collection[str]) -> None:
        if not isinstance(values, dict):
            raise ConfigError(f"Expected a table of settings, not {values!r}.")
        for key in values:
            if key not in keys:
                raise ConfigError(f"Unknown key {key}. {suggestion(key, keys)}")
        self.values: dict[str, Any] = values

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def wrong(self, key: str, expected: str) -> ConfigError:
        return ConfigError(f"{key} must be {expected}, not {self.values.get(key)!r}.")

    def get(self, key: str, kind: type[T], expected: str) -> T | None:
        value = self.values.get(key)
        # Not isinstance, for which true is an integer.
        if value is None or type(value) is kind:
            return value
        raise self.wrong(key, expected)

    def text(self, key: str) -> str | None:
        value = self.get(key, str, "a string")
        if value is not None and not value.strip():
            raise ConfigError(f"{key} is empty. Give it a value or leave it out.")
        return value

    def names(self, key: str) -> tuple[str, ...]:
        """A list of strings, or one string alone."""
        value = self.values.get(key, [])
        names = [value] if isinstance(value, str) else value
        if not _is_names(names):
            raise self.wrong(key, "a string or a list of strings")
        return tuple(names)

    def choice(self, key: str, choices: Iterable[T]) -> T | None:
        by_name = {str(choice): choice for choice in choices}
        name = self.text(key)
        if name is not None and name not in by_name:
            raise ConfigError(f"Unknown {key} {name}. {suggestion(name, by_name)}")
        return None if name is None else by_name[name]

    def blocks(self, key: str) -> list[object]:
        return self.get(key, list, f"written as [[{key}]]") or []

    def groups(self, key: str) -> tuple[tuple[str, ...], ...]:
        """A list of lists of strings, or one list alone."""
        value = self.values.get(key, [])
        groups = [value] if value and _is_names(value) else value
        if not isinstance(groups, list) or not all(map(_is_names, groups)):
            raise self.wrong(key, "a list of strings, or a list of such lists")
        return tuple(map(tuple, groups))

    def time(self, key: str) -> datetime | None:
        return self._as_time(key, self.values[key]) if key in self else None

    def time_range(self, key: str) -> tuple[datetime, datetime] | None:
        expected = "two dates, the earlier first"
        values = self.get(key, list, expected)
        if values is None:
            return None
        times = [self._as_time(key, value) for value in values]
        if len(times) != 2 or times[0] >= times[1]:
            raise ConfigError(f"{key} must be {expected}, such as [2024-01-01, 2024-07-01].")
        return times[0], times[1]

    def duration(self, key: str) -> timedelta:
        try:
            return parse_duration(self.text(key) or "")
        except (ValueError, OverflowError):
            units = "seconds, minutes, hours, days or weeks"
            raise self.wrong(key, f'a positive number of {units}, such as "30 days"') from None

    def _as_time(self, key: str, value: object) -> datetime:
        try:
            time = datetime.fromisoformat(str(value) if isinstance(value, str | date) else "")
        except ValueError:
            raise self.wrong(key, "written as 2024-01-31 or 2024-01-31T12:00:00") from None
        return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) and name for name in value)
