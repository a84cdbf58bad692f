"""The finished steps of a study, kept on disk until the study ends so that it can resume."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import asdict, fields, is_dataclass
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import schemalint
from schemalint.model.measurement import Change, Effect
from schemalint.model.predictor import ModelSpec
from schemalint.model.schema import ColumnRef, Skipped
from schemalint.model.study import Run, Screening
from schemalint.writing import write_whole

VERSION = 1
Step = TypeVar("Step", Screening, Run)


class Journal:
    """A step is filed under a digest of all that it depends on, so a stale one is never found."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._paths = folder, list[Path]()
        self.skipped: list[Skipped] = []
        package = Path(schemalint.__file__).parent
        # The links to rules and probes are not followed by a search from the package.
        code = file_stamps([package, package / "rules", package / "probes"]) if folder else []
        self._program = digest(VERSION, code, _installed() if folder else [])

    def recall(self, key: object, read: Callable[[Any], Step], compute: Callable[[], Step]) -> Step:
        if self._folder is None:
            return compute()
        path = self._folder / f"{digest(self._program, key)}.json"
        self._paths.append(path)
        with suppress(OSError, ValueError, KeyError, TypeError):  # absent or damaged
            return read(json.loads(path.read_bytes()))
        step = compute()
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(path, json.dumps(asdict(step)).encode())
        except OSError as error:
            why = f"{self._folder} cannot be written ({error.strerror}); set XDG_CACHE_HOME"
            self.skipped.append(Skipped("saving steps to resume from", why))
            self._folder = None
        return step

    def discard(self) -> None:
        for path in self._paths:
            with suppress(OSError):
                path.unlink()


def read_screening(saved: Any) -> Screening:
    rankings, cuts = (
        {name: tuple(ColumnRef(*ref) for ref in refs) for name, refs in saved[part].items()}
        for part in ("rankings", "cuts")
    )
    return Screening(rankings, cuts)


def read_run(saved: Any) -> Run:
    effect = saved["effect"]
    changes = Change(**effect["inflation"]), Change(**effect["production"])
    return Run(
        saved["scores"],
        saved["auroc"],
        Effect(*changes, effect["predictions_changed"]),
        saved["after"],
        {arm: Change(**margin) for arm, margin in saved["margins"].items()},
    )


def digest(*values: object) -> str:
    """Equal for equal contents, in any process."""
    return hashlib.sha256(repr([_plain(value) for value in values]).encode()).hexdigest()


def file_stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """What changes when a file, or one in a folder, is written."""
    files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    return sorted(
        (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns)
        for file in files
        if "__pycache__" not in file.parts
    )


def model_stamp(spec: ModelSpec) -> str:
    """The spec, with its checkpoints and the packages that its import paths name."""
    paths = []
    for part in (spec.encoder, spec.head):
        if part.checkpoint:
            paths.append(Path(part.checkpoint))
        if part.is_imported:
            package = part.kind.partition(":")[0].partition(".")[0]
            if found := PathFinder.find_spec(package, [str(Path.cwd()), *sys.path]):
                paths += map(Path, found.submodule_search_locations or [str(found.origin)])
    return digest(spec, file_stamps(paths))


def _installed() -> list[str]:
    return sorted({f"{each.name} {each.version}" for each in metadata.distributions()})


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if is_dataclass(value):
        return [_plain(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, Mapping):
        return [_plain(item) for item in value.items()]
    if isinstance(value, Set):
        return sorted(repr(_plain(item)) for item in value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
