"""The forms that every result takes: text, a notebook's view and frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from schemalint.errors import ConfigError, MissingExtraError
from schemalint.project import FilePath
from schemalint.reports.text import printable
from schemalint.writing import refuse_input, write_whole

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    from schemalint.reports.frames import Records

R = TypeVar("R", bound="Result")


class Result(ABC):
    @abstractmethod
    def _brief(self) -> str: ...

    @abstractmethod
    def _records(self) -> "Records": ...

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(self._brief())}>"

    def to_dicts(self) -> list[dict[str, Any]]:
        """The rows of `to_pandas`, with no library needed."""
        return self._records().rows

    def to_arrow(self) -> "pa.Table":
        """The rows of `to_pandas`, as an Arrow table."""
        arrow, (types, rows) = _library("pyarrow"), self._records()
        names = {str: "string", int: "int64", float: "float64", bool: "bool"}
        schema = arrow.schema({column: names[kind] for column, kind in types.items()})
        table: pa.Table = arrow.Table.from_pylist(rows, schema)
        return table

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each finding of a report, effect of a study or column of a schema."""
        types, rows = self._records()
        frame: pd.DataFrame = _library("pandas").DataFrame(rows, columns=list(types))
        return frame.astype(
            {name: "string" if kind is str else kind for name, kind in types.items()}
        )

    def to_polars(self) -> "pl.DataFrame":
        """The rows of `to_pandas`, as a Polars frame."""
        types, rows = self._records()
        frame: pl.DataFrame = _library("polars").DataFrame(rows, schema=types)
        return frame


def as_result(kind: type[R], data: Any, **changes: object) -> R:
    """A value of the data model, which may not know of formats, as the subclass that does."""
    return kind(**{field.name: getattr(data, field.name) for field in fields(data)} | changes)


def saved(text: str, path: FilePath | None, sources: Iterable[str] = ()) -> str:
    if path is not None:
        refuse_input(Path(path), sources)
        try:
            write_whole(Path(path), text.encode(errors="backslashreplace"))
        except OSError as error:
            raise ConfigError(f"Cannot write {path}: {error.strerror}.") from error
    return text


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This frame needs the package {name}. Run pip install {name}, or use to_dicts()."
        ) from error
