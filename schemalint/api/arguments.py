"""Check what a caller passes, as click does for the command line."""

import inspect
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, TypeAlias, TypeVar, get_args

from schemalint.errors import ConfigError, SourceError, suggestion
from schemalint.project import Project
from schemalint.sources.source import Connect

Progress: TypeAlias = Callable[[str, float], None]  # told what is being done, and the share done
Function = TypeVar("Function", bound=Callable[..., Any])

_LARGEST_SEED = 2**32 - 1


def checked(options: Mapping[str, Any], known: Any) -> None:
    """Refuse a keyword that the TypedDict `known` lacks."""
    names = sorted(known.__optional_keys__)
    for name in options:
        if name not in names:
            raise TypeError(f"There is no option {name}. {suggestion(name, names)}")


def spelled_out(function: Function) -> Function:
    """Show `**options: Unpack[...]` as its keywords in help() and in a notebook's completion."""
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    (options,) = get_args(rest.annotation)
    keywords = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=False if kind is bool else None)
        for name, kind in options.__annotations__.items()
    ]
    plain = [each.replace(annotation=each.empty) for each in named]  # the unions fill a screen
    vars(function)["__signature__"] = signature.replace(parameters=[*plain, *keywords])
    return function


def checked_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or not 0 <= seed <= _LARGEST_SEED:
        raise ConfigError(f"seed must be a whole number from 0 to {_LARGEST_SEED}, not {seed!r}.")
    return int(seed)


def no_progress(doing: str, done: float) -> None:
    pass


def rows_and_task(project: Project, job: str) -> Connect:
    """The way to the rows, for a job that needs both."""
    if project.source.connect is None:
        raise SourceError(
            f"{job} needs rows, and DDL has none. Add data files or frames to the sources, "
            "give a database instead, or run check."
        )
    require_task(project, job)
    return project.source.connect


def require_task(project: Project, job: str) -> None:
    if not project.tasks:
        raise ConfigError(
            f"{job} needs a task. Give --target TABLE.COLUMN (target= in Python), or declare a "
            "task in the config."
        )
