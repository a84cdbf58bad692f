"""Join the options, the config file and the sources into a schema and its tasks."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from schemalint.config.csv import check_file_names
from schemalint.config.file import config_from_values, load_config
from schemalint.config.fitting import fit_tables, fit_tasks
from schemalint.config.section import located
from schemalint.config.settings import Config
from schemalint.config.structure import declare_structure, settle_foreign_keys
from schemalint.config.tasks import TaskBuilder
from schemalint.errors import ConfigError, suggestion
from schemalint.model.schema import ColumnRef, Schema, match_name
from schemalint.model.task import Task
from schemalint.sources import names_models, read_sources
from schemalint.sources.given import LONE_FRAME, Inputs, Sources, sort_sources
from schemalint.sources.inference import infer_structure, unlinked_tables
from schemalint.sources.source import Source
from schemalint.vocabulary import Vocabulary

Names: TypeAlias = str | Collection[str]  # one, or several
FilePath: TypeAlias = str | os.PathLike[str]


class SourceOptions(TypedDict, total=False):
    """Each option overrides the config."""

    dialect: str | None
    config: FilePath | Mapping[str, Any] | None  # a file, or what one would hold
    isolated: bool


class ProjectOptions(SourceOptions, total=False):
    target: str | None
    task: str | None
    tasks: Names
    hops: int | None


@dataclass(frozen=True)
class Project:
    source: Source
    tasks: list[Task]  # those selected
    all_tasks: list[Task]
    config: Config
    vocabulary: Vocabulary
    inputs: Inputs = field(default_factory=Inputs)  # as given; empty where the config names them


def load_project(sources: Sources = (), options: ProjectOptions | None = None) -> Project:
    """Read the config and the sources, and select the tasks. The caller closes the source."""
    options = options or {}
    if (hops := options.get("hops")) is not None and not (isinstance(hops, Integral) and hops >= 0):
        raise ConfigError(f"hops must be 0 or more, not {hops!r}.")
    if not isinstance(target := options.get("target"), str | None):
        raise ConfigError(f"target must be one column's name, not a {type(target).__name__}.")
    settings = _settings(options)
    # A frame with no name takes that of the target's table.
    inputs = sort_sources(sources, (target or "").rpartition(".")[0] or LONE_FRAME)
    specs = inputs or _configured_sources(settings, is_named=options.get("config") is not None)
    source = read_sources(specs, options.get("dialect") or settings.dialect, settings.files)
    with source.closed_on_error():
        with located(settings.path):
            check_file_names(settings.files, source)
        _settle_structure(source, settings)
        return replace(_with_tasks(source, settings, options), inputs=inputs)


def project_of(source: Source, config: Path, tasks: Names) -> Project:
    """As `load_project`, for a source that is already read."""
    settings = load_config(config, isolated=False)
    _settle_structure(source, settings)
    return _with_tasks(source, settings, {"tasks": tasks})


def several(names: Names | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def task_names(source: Source, options: ProjectOptions) -> list[str]:
    """The tasks that were asked for by name, or by giving one as the source."""
    return several(source.selected) + several(options.get("task")) + several(options.get("tasks"))


def earlier_project(source: Source, settings: Config, options: ProjectOptions) -> Project:
    """Every task of an earlier schema, leaving out the settings and tasks that do not fit it."""
    _settle_structure(source, fit_tables(settings, source.schema))
    settings = fit_tasks(settings, source)
    options = {"hops": options.get("hops"), "target": options.get("target")}
    try:
        return _with_tasks(source, settings, options, every_task=True)
    except ConfigError:  # the target is not there yet
        return _with_tasks(source, settings, {"hops": options["hops"]})


def _settings(options: ProjectOptions) -> Config:
    given = options.get("config")
    if isinstance(given, Mapping):
        with located("config"):
            return config_from_values(_as_toml(given))
    if not isinstance(given, str | os.PathLike | None):
        raise ConfigError(f"config must be a path or a dict, not of type {type(given).__name__}.")
    path = None if given is None else Path(given)
    return load_config(path, isolated=options.get("isolated", False))


def _as_toml(value: Any) -> Any:
    """Python's nearest values as the ones that TOML has. None leaves a key out."""
    if isinstance(value, Mapping):
        return {str(key): _as_toml(item) for key, item in value.items() if item is not None}
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f} seconds"
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Collection):  # also a pandas Index
        return [_as_toml(item) for item in value]
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def _configured_sources(settings: Config, *, is_named: bool) -> Sequence[str]:
    if not settings.sources:
        raise ConfigError(
            "No source was given. Name a .sql file, a database, data files or a RelBench "
            "dataset, or list them under sources in schemalint.toml."
        )
    # A config that was merely found may have come with a download.
    if not is_named and (code := next(filter(names_models, settings.sources), None)):
        raise ConfigError(
            f"{settings.path} names the source {code}, and reading that runs Python code. "
            f"If you trust it, add --config {settings.path} (config= in Python)."
        )
    return settings.sources


def _find_target(schema: Schema, name: str) -> ColumnRef:
    """Where there is one table, the column's name is enough."""
    tables = list(schema.tables.values())
    if len(tables) == 1 and (column := match_name(name, tables[0].columns)):
        return ColumnRef(tables[0].name, column)
    return schema.find_column(name)


def _with_tasks(
    source: Source, settings: Config, options: ProjectOptions, *, every_task: bool = False
) -> Project:
    with located(settings.path):
        builder = TaskBuilder(source.schema, settings)
        known = builder.known_tasks(source.tasks)

    target, hops = options.get("target"), options.get("hops")
    selected = list(known) if every_task else _named_tasks(known, task_names(source, options))
    if target is not None:
        column = _find_target(source.schema, target)
        declared = next((task for task in known if task.target == column), None)
        if declared is None:
            declared = builder.target_task(column)
            known.append(declared)
        if declared not in selected:
            selected.append(replace(declared, name=str(column)))
    tasks = [task if hops is None else replace(task, hops=hops) for task in selected or known]
    return Project(source, tasks, known, settings, _vocabulary(settings))


def _settle_structure(source: Source, settings: Config) -> None:
    with located(settings.path):
        declared_times = declare_structure(source.schema, settings.tables)
        if not source.complete:
            infer_structure(
                source.schema, declared_times, _vocabulary(settings), source.undeclared_rows
            )
        settle_foreign_keys(source.schema, settings.tables)
    if source.connect and not source.complete and source.undeclared_rows is None:
        source.schema.skipped += unlinked_tables(source.schema)


def _vocabulary(settings: Config) -> Vocabulary:
    return Vocabulary.default().extended(settings.vocabulary)


def _named_tasks(known: Sequence[Task], names: Sequence[str]) -> list[Task]:
    by_name = {task.name: task for task in known}
    selected = {}
    for name in names:
        found = match_name(name, by_name)
        if found is None:
            hint = suggestion(name, by_name) if known else "Name a column with --target instead."
            raise ConfigError(f"There is no task {name}. {hint}")
        selected[found] = by_name[found]
    return list(selected.values())
