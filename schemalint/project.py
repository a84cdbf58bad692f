"""Join the options, the config file and the sources into a schema and its tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from schemalint.config.file import load_config
from schemalint.config.fitting import fit_tables, fit_tasks
from schemalint.config.section import located
from schemalint.config.settings import Config
from schemalint.config.structure import declare_structure, settle_foreign_keys
from schemalint.config.tasks import TaskBuilder
from schemalint.errors import ConfigError, suggestion
from schemalint.model.schema import match_name
from schemalint.model.task import Task
from schemalint.sources import read_sources
from schemalint.sources.inference import infer_structure
from schemalint.sources.source import Source
from schemalint.vocabulary import Vocabulary


class SourceOptions(TypedDict, total=False):
    """Each option overrides the config."""

    dialect: str | None
    config: Path | None
    isolated: bool


class ProjectOptions(SourceOptions, total=False):
    target: str | None
    tasks: Sequence[str]
    hops: int | None


@dataclass(frozen=True)
class Project:
    source: Source
    tasks: list[Task]  # those selected
    all_tasks: list[Task]
    config: Config
    vocabulary: Vocabulary


def load_project(sources: Sequence[str] = (), options: ProjectOptions | None = None) -> Project:
    """Read the config and the sources, and select the tasks."""
    options = options or {}
    if (hops := options.get("hops")) is not None and hops < 0:
        raise ConfigError(f"hops must be 0 or more, not {hops}.")
    settings = load_config(options.get("config"), isolated=options.get("isolated", False))
    if not (specs := sources or settings.sources):
        raise ConfigError(
            "No source was given. Name a .sql file, a database, data files or a RelBench "
            "dataset, or list them under sources in schemalint.toml."
        )
    source = read_sources(specs, options.get("dialect") or settings.dialect, settings.files)
    _settle_structure(source, settings)
    return _with_tasks(source, settings, options)


def earlier_project(source: Source, settings: Config, options: ProjectOptions) -> Project:
    """Every task of an earlier schema, leaving out the settings and tasks that do not fit it."""
    _settle_structure(source, fit_tables(settings, source.schema))
    settings = fit_tasks(settings, source)
    options = {"hops": options.get("hops"), "target": options.get("target")}
    try:
        return _with_tasks(source, settings, options, every_task=True)
    except ConfigError:  # the target is not there yet
        return _with_tasks(source, settings, {"hops": options["hops"]})


def _with_tasks(
    source: Source, settings: Config, options: ProjectOptions, *, every_task: bool = False
) -> Project:
    with located(settings.path):
        builder = TaskBuilder(source.schema, settings)
        known = builder.known_tasks(source.tasks)

    target, hops = options.get("target"), options.get("hops")
    selected = list(known) if every_task else _named_tasks(known, options.get("tasks", ()))
    if target is not None:
        column = source.schema.find_column(target)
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
