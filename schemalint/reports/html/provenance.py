"""What it takes to repeat a run: its command, and the versions that bear on its figures."""

import platform
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from os import PathLike, fspath
from pathlib import PurePath

from schemalint import __version__
from schemalint.reports.summary import has_objects
from schemalint.reports.text import listed, relative_path

_FLAGS = {"tasks": "--task", "conditions": "--condition"}
_DEFAULTS = {"device": "cpu", "model": True, "repeats": 1}
_NO_BEARING = ("exit_zero", "resume", "show_suppressed", "write_baseline")  # on the findings
_PYTHON_ONLY = ("known_leaks",)
_LIBRARIES = {
    "check": ("sqlglot",),
    "audit": ("sqlglot", "duckdb", "numpy", "scipy", "scikit-learn", "torch", "captum"),
}
_MODEL_LIBRARIES = {"graph": "torch-geometric", "tabpfn": "tabpfn", "tabicl": "tabicl"}


def title(sources: Sequence[str]) -> str:
    """The data set's name: that of the source, or of the folder that holds them all."""
    paths = [PurePath(source.partition("?")[0]) for source in sources]
    if len(paths) > 1 and len({path.parent for path in paths}) == 1 and paths[0].parent.name:
        return paths[0].parent.name
    return listed((path.name or str(path) for path in paths), 3)


def shown_sources(sources: Sequence[str]) -> list[str]:
    return [relative_path(name) if PurePath(name).is_absolute() else name for name in sources]


def command(
    name: str, sources: Sequence[str], options: Mapping[str, object], seed: int | None
) -> str:
    """A command line, or a Python call for what no command line can say."""
    given = {
        key: relative_path(fspath(value)) if isinstance(value, PathLike) else value
        for key, value in sorted({**options, "seed": seed}.items())
        if key not in _NO_BEARING and _is_given(key, value)
    }
    names = shown_sources(sources)
    is_python_only = isinstance(given.get("config"), Mapping) or given.keys() & _PYTHON_ONLY
    if has_objects(sources) or is_python_only:
        values = [source if source.startswith("<") else repr(source) for source in names]
        first = values[0] if len(values) == 1 else f"[{listed(values)}]"
        return f"schemalint.{name}({listed([first, *(f'{k}={v!r}' for k, v in given.items())])})"
    flags = (word for key, value in given.items() for word in _flag(key, value))
    return shlex.join(["schemalint", name, *names, *flags])


def versions(name: str, models: Sequence[str]) -> dict[str, str]:
    found = {"schemalint": __version__, "Python": platform.python_version()}
    used = [library for part, library in _MODEL_LIBRARIES.items() if part in " ".join(models)]
    for library in (*_LIBRARIES.get(name, _LIBRARIES["audit"]), *used):
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def _is_given(key: str, value: object) -> bool:
    if key in _DEFAULTS:
        return value != _DEFAULTS[key]
    if key in _PYTHON_ONLY:  # an empty list says that there are none
        return value is not None
    return value is not False and value not in (None, (), [])


def _flag(key: str, value: object) -> Iterator[str]:
    word = key.replace("_", "-")
    if isinstance(value, bool):
        yield f"--{word}" if value else f"--no-{word}"
        return
    for each in value if isinstance(value, list | tuple) else [value]:
        yield from (_FLAGS.get(key, f"--{word}"), str(each))
