"""What a result records of its run, so that the run can be repeated."""

from collections.abc import Mapping
from typing import Any

from schemalint.graph import Reach
from schemalint.project import Project, ProjectOptions, task_names


def recorded_options(project: Project, options: ProjectOptions, **more: object) -> dict[str, Any]:
    """The keywords that shaped the result, with the config that was really used."""
    given = options.get("config")
    config: object = project.config.path
    if isinstance(given, Mapping):  # its sources may hold a password
        config = {key: value for key, value in given.items() if key != "sources"}
    recorded = {**options, **more, "config": config, "tasks": task_names(project.source, options)}
    return {name: value for name, value in recorded.items() if name != "task"}


def reached_tables(project: Project) -> set[str]:
    return {table for task in project.tasks for table in Reach(project.source.schema, task).routes}
