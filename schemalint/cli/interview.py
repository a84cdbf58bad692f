"""The questions that init asks on a terminal. Enter always takes a safe default."""

import os
import shlex
from collections.abc import Callable, Sequence
from typing import TypeVar

import click

from schemalint.errors import ConfigError
from schemalint.model.schema import ColumnRef, match_name
from schemalint.pipeline.setup.draft import Clock, Hub
from schemalint.reports.text import printable

T = TypeVar("T")

_SKIP = "skip"
_NONE = "none"


class TerminalInterviewer:
    def sources(self, found: Sequence[str]) -> Sequence[str]:
        _ask("Where is the schema? Give a .sql file, a folder, a database file or a URL.")
        return _answer("Sources", shlex.join(found) or None, _words)

    def targets(
        self, likely: Sequence[ColumnRef], find: Callable[[str], ColumnRef]
    ) -> Sequence[ColumnRef]:
        def one(word: str) -> ColumnRef:
            return _numbered(word, likely) if word.isdecimal() else find(word)

        def several(answer: str) -> list[ColumnRef]:
            if answer.lower() == _SKIP:
                return []
            try:
                return [one(answer)]  # a name may itself hold commas and spaces
            except ConfigError:
                is_numbers = answer.replace(" ", "").isdecimal()
                words = answer.split() if is_numbers else answer.split(",")
                return [one(word.strip()) for word in words if word.strip()]

        _ask("Which columns do you predict?", likely)
        label = "Numbers or TABLE.COLUMN" if likely else "TABLE.COLUMN"
        return _answer(f"{label}, with commas between", _SKIP, several)

    def follows(self, hub: Hub) -> bool | None:
        def parse(answer: str) -> bool | None:
            return None if answer.lower() == _SKIP else bool(click.BOOL(answer))

        _ask(
            f"{hub.column} links {hub.holders} tables to {hub.table}. Does your model follow it "
            "from one of them to the others? If not, what lies beyond it goes unchecked."
        )
        return _answer("yes or no", _SKIP, parse)

    def clock(self, clock: Clock) -> str | bool | None:
        columns = [name for name in (clock.column, *clock.rivals) if name]

        def parse(answer: str) -> str | bool | None:
            if answer.lower() in (_SKIP, _NONE):
                return None if answer.lower() == _SKIP else False
            return match_name(answer, columns) or _numbered(answer, columns)

        now = f"The guess is {clock.column}." if clock.column else "None is used so far."
        _ask(f"Which column says when a row of {clock.table} came to exist? {now}", columns)
        return _answer(f"A number, or {_NONE}", _SKIP, parse)


def _ask(question: str, choices: Sequence[object] = ()) -> None:
    click.secho(f"\n{printable(question)}", bold=True, err=True)
    for number, choice in enumerate(choices, 1):
        click.echo(f"  {number}  {printable(str(choice))}", err=True)


def _answer(label: str, default: str | None, parse: Callable[[str], T]) -> T:
    while True:
        try:
            answer = click.prompt(label, default, type=str, err=True)
        except click.Abort:  # Ctrl-C or Ctrl-D
            click.echo(err=True)
            raise KeyboardInterrupt from None
        try:
            return parse(answer.strip() or default or "")
        except (ConfigError, click.BadParameter, ValueError) as error:
            click.echo(printable(str(error)), err=True)


def _numbered(word: str, choices: Sequence[T]) -> T:
    if word.isdecimal() and 1 <= int(word) <= len(choices):
        return choices[int(word) - 1]
    raise ConfigError(f"{word} is not on the list.")


def _words(answer: str) -> list[str]:
    return [answer] if os.path.exists(answer) else [*map(os.path.expanduser, shlex.split(answer))]  # noqa: PTH110
