"""The one family of errors that stop a run. Each names its cause and the way out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from schemalint.disclosure import without_cells


class SchemalintError(Exception):
    """The job could not be done."""


class ConfigError(SchemalintError):
    """The config or the options are wrong."""


class SourceError(SchemalintError):
    """A source could not be read."""


class DataError(SchemalintError):
    """The rows cannot support the task."""


class QueryError(SchemalintError):
    """An engine refused a query. Only the error's cause may quote a cell."""

    def __init__(self, message: str) -> None:
        super().__init__(without_cells(message))


class MissingExtraError(SchemalintError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the package {error.name}, which comes with the [{extra}] extra. "
            f'In a checkout of schemalint, run: pip install ".[{extra}]"'
        ) from error


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """The sentence that follows "no such name": the nearest name, or the first few there are."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(wanted.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]}?"
    names = list(by_folded.values())
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"
