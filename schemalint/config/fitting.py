"""Cut a config down to what applies to an earlier schema, which lacks some of its names."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from schemalint.config.declarations import resolve_declarations
from schemalint.config.settings import GLOB_KEYS, Assumptions, Config
from schemalint.config.structure import declare_structure
from schemalint.config.tasks import TaskBuilder
from schemalint.errors import ConfigError
from schemalint.model.schema import Schema
from schemalint.sources.source import Source


def fit_tables(config: Config, schema: Schema) -> Config:
    if not config.tables:
        return config
    trial = deepcopy(schema)
    tables = {}
    for name, table in config.tables.items():
        keys = tuple(
            key
            for key in table.foreign_keys
            if _works(_find_columns, schema, name, key.columns)
            and (
                not key.references
                or _works(_find_columns, schema, key.references, key.referenced_columns)
            )
        )
        fitted = replace(table, foreign_keys=keys)
        if _works(declare_structure, trial, {name: fitted}):
            tables[name] = fitted
    return replace(config, tables=tables)


def fit_tasks(config: Config, source: Source) -> Config:
    schema = source.schema
    config = replace(config, assumptions=_fit(config.assumptions, schema))
    tasks = {}
    for name, task in config.tasks.items():
        fitted = replace(task, assumptions=_fit(task.assumptions, schema))
        builder = TaskBuilder(schema, replace(config, tasks={name: fitted}))
        if _works(builder.known_tasks, source.tasks):
            tasks[name] = fitted
    return replace(config, tasks=tasks)


def _fit(assumptions: Assumptions, schema: Schema) -> Assumptions:
    def matching(key: str, globs: tuple[str, ...]) -> tuple[str, ...]:
        def alone(glob: str) -> Assumptions:
            lists: dict[str, Any] = {key: (glob,)}
            return Assumptions(**lists)

        return tuple(glob for glob in globs if _works(resolve_declarations, schema, alone(glob)))

    groups = tuple(matching("known", group) for group in assumptions.entered_together)
    lists: dict[str, Any] = {key: matching(key, getattr(assumptions, key)) for key in GLOB_KEYS}
    return replace(assumptions, entered_together=groups, **lists)


def _find_columns(schema: Schema, name: str, columns: tuple[str, ...]) -> None:
    table = schema.find_table(name)
    for column in columns:
        table.find_column(column)


def _works(step: Callable[..., object], *arguments: object) -> bool:
    try:
        step(*arguments)
    except ConfigError:
        return False
    return True
