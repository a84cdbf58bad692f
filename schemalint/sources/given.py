"""What a caller may give as sources, sorted by kind without importing a library to ask."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Union

from schemalint.errors import SourceError

if TYPE_CHECKING:
    import sqlalchemy

ENVIRONMENT = "env:"  # before the name of a variable that holds a URL
LONE_FRAME = "data"  # the table of a frame that was given with no name
_FRAME_CLASSES = ("pandas.DataFrame", "polars.DataFrame", "polars.LazyFrame")
_SERIES_CLASSES = ("pandas.Series", "polars.Series", "pyarrow.ChunkedArray")
_RELBENCH_CLASSES = ("relbench.base.Dataset", "relbench.base.BaseTask", "relbench.base.Database")


# Protocols, since the name of a library that is not installed would let any argument pass.
class _HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


class _Models(Protocol):
    @property
    def metadata(self) -> "sqlalchemy.MetaData": ...


class _RelBenchDatasetOrTask(Protocol):
    def get_db(self) -> Any: ...


class _RelBenchDatabase(Protocol):
    @property
    def table_dict(self) -> Any: ...


Frame: TypeAlias = _HasColumns | _ArrowStream
OneSource: TypeAlias = Union[
    str,
    os.PathLike[str],
    Frame,
    Mapping[str, object],  # of frames; a type checker sees no more in a mix of libraries
    "sqlalchemy.URL",
    "sqlalchemy.Engine",
    "sqlalchemy.MetaData",
    _Models,
    _RelBenchDatasetOrTask,
    _RelBenchDatabase,
]
Sources: TypeAlias = Union[OneSource, Sequence[OneSource], "Inputs"]


@dataclass
class Inputs:
    specs: list[str] = field(default_factory=list, repr=False)  # as on the command line
    frames: dict[str, Any] = field(default_factory=dict, repr=False)
    metadata: "list[sqlalchemy.MetaData]" = field(default_factory=list)
    engines: "list[sqlalchemy.Engine]" = field(default_factory=list)
    relbench: list[Any] = field(default_factory=list)

    def __len__(self) -> int:
        kinds = (self.specs, self.frames, self.metadata, self.engines, self.relbench)
        return sum(map(len, kinds))

    @property
    def has_objects(self) -> bool:
        return len(self) > len(self.specs)


def sort_sources(sources: Sources, lone_frame: str = LONE_FRAME) -> Inputs:
    if isinstance(sources, Inputs):
        return sources
    inputs = Inputs()
    for source in _each(sources):
        if isinstance(source, str | os.PathLike):
            inputs.specs.append(os.fsdecode(source))
        elif is_a(source, "sqlalchemy.URL"):
            inputs.specs.append(source.render_as_string(hide_password=False))
        elif is_a(source, "sqlalchemy.Engine"):
            inputs.engines.append(source)
        elif is_a(source, *_RELBENCH_CLASSES):
            inputs.relbench.append(source)
        elif _is_frame(source):
            _add_frames(inputs, {lone_frame: source})
        elif isinstance(source, Mapping):
            _add_frames(inputs, source)
        elif is_a(metadata := getattr(source, "metadata", source), "sqlalchemy.MetaData"):
            inputs.metadata.append(metadata)
        else:
            raise SourceError(
                f"A value of type {type(source).__name__} is no source. Give a path, a URL, a dict "
                "of pandas, Polars or Arrow frames, a SQLAlchemy Engine, MetaData or declarative "
                "base, or a RelBench data set or task."
            )
    return inputs


def is_a(value: object, *class_paths: str) -> bool:
    """A class whose module was never imported has no instances."""
    places = (path.rpartition(".") for path in class_paths)
    return any(isinstance(value, getattr(sys.modules.get(at), name, ())) for at, _, name in places)


def _each(sources: object) -> Iterator[Any]:
    # A URL is a tuple too.
    if isinstance(sources, Sequence) and not (
        isinstance(sources, str | bytes) or is_a(sources, "sqlalchemy.URL")
    ):
        yield from sources
    elif sources is not None:
        yield sources


def _is_frame(value: object) -> bool:
    is_stream = hasattr(type(value), "__arrow_c_stream__") and not is_a(value, *_SERIES_CLASSES)
    return is_stream or is_a(value, *_FRAME_CLASSES)


def _add_frames(inputs: Inputs, frames: Mapping[Any, Any]) -> None:
    if not frames:
        raise SourceError('The dict of frames is empty. Give one such as {"orders": orders}.')
    taken = {name.casefold() for name in inputs.frames}
    for name, frame in frames.items():
        if not isinstance(name, str) or not name:
            raise SourceError(f"A frame's key names its table, so it must be text, not {name!r}.")
        if not _is_frame(frame):
            raise SourceError(
                f"Table {name} is of type {type(frame).__name__}. Each value of the dict must be "
                "a pandas, Polars or Arrow frame."
            )
        if name.casefold() in taken:
            raise SourceError(
                f"Two frames would be the table {name}. Name each one in a dict, with keys that "
                "differ by more than letter case."
            )
        taken.add(name.casefold())
        inputs.frames[name] = frame
