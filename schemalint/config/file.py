"""Find the config file and read it."""

import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from schemalint import limits
from schemalint.config.additions import add_declarations
from schemalint.config.csv import read_file_settings
from schemalint.config.section import Section, header_locations, located
from schemalint.config.settings import (
    GLOB_KEYS,
    Assumptions,
    Config,
    KeySettings,
    QuerySettings,
    TableSettings,
    TaskSettings,
)
from schemalint.config.triage import TRIAGE_KEYS, read_triage
from schemalint.errors import ConfigError
from schemalint.model.task import TaskType
from schemalint.sources import resolve_spec
from schemalint.vocabulary import Meaning

T = TypeVar("T")

VERSION = 1
FILE_NAMES = ("schemalint.toml", "pyproject.toml")

_ASSUMPTION_KEYS = ("hops", "ties", "as_of", "entered_together", *GLOB_KEYS)
_TOP_KEYS = (
    "version",
    "sources",
    "dialect",
    "csv",
    "tables",
    "tasks",
    "declare",
    "vocabulary",
    *_ASSUMPTION_KEYS,
    *TRIAGE_KEYS,
)
_QUERY_KEYS = ("horizon", "entity_columns", "time_column", "label_column")
_TASK_KEYS = (
    *("target", "table", "label", "query", "description", "type", "filter"),
    *("prediction_time", "label_known_at", "split_times", *_QUERY_KEYS, *_ASSUMPTION_KEYS),
)


def load_config(path: Path | None, *, isolated: bool) -> Config:
    """The named file, else the nearest one at or above the working directory."""
    if path is not None:
        if isolated:
            raise ConfigError("--isolated ignores every config file. Drop it or --config.")
        if config := read_config(path):
            return config
        raise ConfigError(f"{path} has no [tool.schemalint] table.")
    if not isolated:
        for folder in (Path.cwd(), *Path.cwd().parents):
            for file in (folder / name for name in FILE_NAMES):
                if file.is_file() and (config := read_config(Path(os.path.relpath(file)))):
                    return config
    return Config()


def read_config(path: Path) -> Config | None:
    try:
        return parse_config(limits.read_file(path, limits.SETTINGS_BYTES), path)
    except OSError as error:
        raise ConfigError(f"{path}: Cannot read the config file: {error.strerror}.") from error


def parse_config(content: bytes, path: Path) -> Config | None:
    """The config that `content` is at `path`; None for a pyproject.toml that has none."""
    with located(path):
        try:
            text = content.decode("utf-8-sig")
            values: Any = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"This is not valid TOML in UTF-8: {error}.") from error
        if path.name == "pyproject.toml":
            tools = values.get("tool")
            values = tools.get("schemalint") if isinstance(tools, dict) else None
        return None if values is None else _config(values, path, text)


def config_from_values(values: dict[str, Any]) -> Config:
    """A config in the file's shape, but with no file: paths start at the working directory."""
    return _config({"version": VERSION} | values, None, "")


def _config(values: object, path: Path | None, text: str) -> Config:
    # The version comes first: a later one may well have keys that this one lacks.
    if isinstance(values, dict) and values.get("version", VERSION) != VERSION:
        raise ConfigError(f"This schemalint reads version = {VERSION}, not {values['version']!r}.")
    section = Section(values, _TOP_KEYS)
    if section.get("version", int, str(VERSION)) is None:
        raise ConfigError(f"The version is missing. Add the line: version = {VERSION}")
    tasks = _each(section, "tasks", _task)
    folder = path.parent if path else Path()
    config = Config(
        path=path,
        sources=tuple(resolve_spec(spec, folder) for spec in section.names("sources")),
        dialect=section.text("dialect"),
        files=read_file_settings(section),
        assumptions=_assumptions(section),
        tables=_each(section, "tables", _table),
        tasks=tasks,
        task_locations={
            name: place for name in tasks for place in header_locations(path, text, f"tasks.{name}")
        },
        vocabulary=_vocabulary(section),
        triage=read_triage(section, path, header_locations(path, text, "suppress")),
    )
    for block in section.blocks("declare"):
        with located("declare"):
            config = add_declarations(config, block)
    return config


def _vocabulary(section: Section) -> dict[str, tuple[str, ...]]:
    with located("vocabulary"):
        lists = Section(section.values.get("vocabulary", {}), list(Meaning))
        return {meaning: lists.names(meaning) for meaning in lists.values}


def _each(section: Section, key: str, read: Callable[[object], T]) -> dict[str, T]:
    entries = {}
    for name, values in (section.get(key, dict, f"written as [{key}.NAME]") or {}).items():
        with located(f"{key}.{name}"):
            entries[name] = read(values)
    return entries


def _assumptions(section: Section) -> Assumptions:
    hops = section.get("hops", int, "a whole number")
    if hops is not None and hops < 0:
        raise section.wrong("hops", "0 or more")
    return Assumptions(
        hops=hops,
        ties=section.get("ties", bool, "true or false"),
        as_of=section.time("as_of"),
        entered_together=section.groups("entered_together"),
        known=section.names("known"),
        not_known=section.names("not_known"),
        unread=section.names("unread"),
        not_followed=section.names("not_followed"),
    )


def _table(values: object) -> TableSettings:
    section = Section(values, ("primary_key", "time", "foreign_keys"))
    time = section.values.get("time")
    if not (time is None or time is False or isinstance(time, str)):
        raise section.wrong("time", "a column's name, or false for none")
    keys = section.values.get("foreign_keys", [])
    if isinstance(keys, dict):
        keys = [{"columns": column, "references": parent} for column, parent in keys.items()]
    if not isinstance(keys, list):
        raise section.wrong("foreign_keys", 'written as { customer_id = "customers" }')
    with located("foreign_keys"):
        foreign_keys = tuple(map(_foreign_key, keys))
    return TableSettings(section.names("primary_key"), time, foreign_keys)


def _foreign_key(values: object) -> KeySettings:
    section = Section(values, ("columns", "references", "referenced_columns"))
    references = section.values.get("references")
    if not (references is False or isinstance(references, str)):
        raise section.wrong("references", "a table's name, or false for no key")
    if not section.names("columns"):
        raise ConfigError("A key needs its columns.")
    return KeySettings(section.names("columns"), references, section.names("referenced_columns"))


def _task(values: object) -> TaskSettings:
    section = Section(values, _TASK_KEYS)
    _check_label_keys(section)
    return TaskSettings(
        target=section.text("target"),
        table=section.text("table"),
        label=section.text("label"),
        query=_query(section),
        description=section.text("description"),
        type=section.choice("type", TaskType),
        filter=section.text("filter"),
        prediction_time=section.text("prediction_time"),
        label_known_at=section.text("label_known_at"),
        split_times=section.time_range("split_times"),
        assumptions=_assumptions(section),
    )


def _check_label_keys(section: Section) -> None:
    given = [key for key in ("target", "table", "label", "query") if key in section]
    if given not in ([], ["target"], ["table", "label"], ["table", "query"]):
        raise ConfigError(
            "A task takes target, or table and label, or table and query; "
            f"this one has {' and '.join(given)}."
        )
    for key in _QUERY_KEYS:
        if key in section and "query" not in section:
            raise ConfigError(f"{key} applies only to a task with a query.")


def _query(section: Section) -> QuerySettings | None:
    sql = section.text("query")
    if sql is None:
        return None
    if "horizon" not in section:
        raise ConfigError('A query needs a horizon, such as horizon = "30 days".')
    return QuerySettings(
        sql=sql,
        horizon=section.duration("horizon"),
        entity_columns=section.names("entity_columns"),
        time_column=section.text("time_column") or "timestamp",
        label_column=section.text("label_column") or "label",
    )
