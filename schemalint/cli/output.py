"""Where a command's result goes, and the progress bar that precedes it."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from schemalint.cli.signals import raise_if_stopped
from schemalint.errors import ConfigError
from schemalint.writing import refuse_input, write_whole

if TYPE_CHECKING:
    from schemalint.reports.page import Page


@dataclass(frozen=True)
class Destination:
    path: Path | None  # None: standard output
    color: str

    @property
    def is_terminal(self) -> bool:
        return self.path is None and sys.stdout.isatty()

    @property
    def is_colored(self) -> bool:
        if self.color != "auto" or self.path is not None:
            return self.color == "always"
        if os.environ.get("NO_COLOR"):
            return False
        return self.is_terminal or bool(os.environ.get("FORCE_COLOR"))

    def check(self, inputs: Sequence[str | Path] = ()) -> None:
        """Refuse a path before the work is done, rather than after."""
        if self.path is None:
            return
        if not self.path.parent.is_dir():
            raise ConfigError(f"Cannot write {self.path}: there is no folder {self.path.parent}.")
        refuse_input(self.path, inputs)

    def page(self) -> "Page":
        from schemalint.reports.page import Page

        width = shutil.get_terminal_size().columns if self.is_terminal else None
        return Page(width=width, color=self.is_colored)

    def write(self, text: str) -> None:
        raise_if_stopped()
        try:
            if self.path is None:
                click.echo(text, nl=False, color=True)
            else:
                write_whole(self.path, text.encode(errors="backslashreplace"))
        except BrokenPipeError:
            raise
        except OSError as error:
            where = self.path or "to standard output"
            raise ConfigError(f"Cannot write {where}: {error.strerror}.") from error


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """A callback that draws on standard error, or None where that is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from schemalint.reports.text import printable

    columns = (
        SpinnerColumn(),
        BarColumn(bar_width=24),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        job = bar.add_task("Reading the sources", total=1)
        yield lambda doing, done: bar.update(job, description=printable(doing), completed=done)
