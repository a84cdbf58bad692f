"""Small pieces of wording that the formats share."""

from collections.abc import Iterable
from pathlib import Path
from unicodedata import east_asian_width


def printable(text: str) -> str:
    """Text with control characters written out, so that a name cannot drive the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def width_of(text: str) -> int:
    """In cells of a fixed-width font."""
    return len(text) + sum(east_asian_width(char) in "WF" for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object], limit: int | None = None) -> str:
    names = [str(item) for item in items]
    if limit is None or len(names) <= limit:
        return ", ".join(names)
    return f"{', '.join(names[:limit])} and {len(names) - limit} more"


def relative_path(path: str) -> str:
    """A path from the working directory, where it lies within that."""
    absolute = Path(path).resolve()
    return (
        absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute
    ).as_posix()
