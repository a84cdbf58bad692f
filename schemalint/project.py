"""Join the options, the config file and the sources into a schema and its tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from schemalint.config.file import load_config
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


@dataclass(frozen=True)
class Project:
    source: Source
    tasks: list[Task]  # those selected
    all_tasks: list[Task]


def load_project(
    sources: Sequence[str] = (),
    *,
    target: str | None = None,
    task_names: Sequence[str] = (),
    hops: int | None = None,
    dialect: str | None = None,
    config: Path | None = None,
    isolated: bool = False,
) -> Project:
    """Read the sources and select the tasks. Each argument overrides the config."""
    if hops is not None and hops < 0:
        raise ConfigError(f"hops must be 0 or more, not {hops}.")
    settings = load_config(config, isolated=isolated)
    source = _read_source(sources, dialect, settings)
    with located(settings.path):
        builder = TaskBuilder(source.schema, settings)
        known = builder.known_tasks(source.tasks)

    selected = _named_tasks(known, task_names)
    if target is not None:
        column = source.schema.find_column(target)
        declared = next((task for task in known if task.target == column), None)
        if declared is None:
            declared = builder.target_task(column)
            known.append(declared)
        if declared not in selected:
            selected.append(replace(declared, name=str(column)))
    tasks = [task if hops is None else replace(task, hops=hops) for task in selected or known]
    return Project(source, tasks, known)


def _read_source(sources: Sequence[str], dialect: str | None, settings: Config) -> Source:
    if not (specs := sources or settings.sources):
        raise ConfigError(
            "No source was given. Name a .sql file, a database, data files or a RelBench "
            "dataset, or list them under sources in schemalint.toml."
        )
    source = read_sources(specs, dialect or settings.dialect)
    with located(settings.path):
        declared_times = declare_structure(source.schema, settings.tables)
        if not source.complete:
            infer_structure(source.schema, declared_times)
        settle_foreign_keys(source.schema, settings.tables)
    return source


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
