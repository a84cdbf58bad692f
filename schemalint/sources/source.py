"""What reading the sources gives: a schema, any tasks they ship, and a way to their rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from schemalint.model.schema import Schema
from schemalint.model.task import Task

if TYPE_CHECKING:
    import pyarrow as pa

    from schemalint.engines.engine import Engine

Connect: TypeAlias = Callable[[], "Engine"]


@dataclass
class Source:
    names: list[str]  # safe to show: no passwords
    schema: Schema
    tasks: list[Task] = field(default_factory=list)
    connect: Connect | None = None  # None where there are no rows, as in DDL
    complete: bool = False  # keys and time columns are all stated, so none is to be inferred
    undeclared_rows: "Engine | None" = None  # of data with no declared keys, to infer them from
    files: dict[str, list[Path]] = field(default_factory=dict)  # of each table that has any
    dataset: Path | None = None  # the folder of a RelBench data set
    task_folders: dict[str, Path] = field(default_factory=dict)  # of that data set's tasks
    frames: "dict[str, pa.Table]" = field(default_factory=dict)  # of each table given in memory
    selected: str | None = None  # the task that was itself given as the source
    opened: "Engine | None" = None  # already running, because reading the source needed it

    def close(self) -> None:
        if self.opened:
            self.opened.close()

    @contextmanager
    def closed_on_error(self) -> Iterator[None]:
        """A notebook keeps the last traceback, and with it whatever was left open."""
        try:
            yield
        except BaseException:
            self.close()
            raise
