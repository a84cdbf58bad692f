"""The objects of the relbench package: a data set, a task, or a bare database.

One that `load_dataset` gave is read from its folder. One that the caller defined is asked for its
frames.
"""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from relbench.base import AutoCompleteTask, BaseTask, Database
from relbench.load import RelBenchDataset

from schemalint.errors import ConfigError, SourceError
from schemalint.model.schema import Skipped
from schemalint.model.task import TableLabel
from schemalint.sources import relbench
from schemalint.sources.files import read_files
from schemalint.sources.frames import arrow_tables
from schemalint.sources.source import Source

_SPLITS = {"train": "train", "validation": "val", "test": "test"}
_LABEL_FIELDS = (
    *("entity_table", "entity_col", "target_col", "time_col"),
    *("src_entity_table", "src_entity_col", "dst_entity_col"),
)


def read_object(given: Any) -> Source:
    task = given if isinstance(given, BaseTask) else None
    dataset = given if task is None else task.dataset
    is_stored = getattr(type(dataset), "make_db", None) is RelBenchDataset.make_db
    if is_stored and (task is None or getattr(task, "_task_dir", None)):
        return _from_folder(dataset, task)
    return _from_memory(dataset, task)


def _from_folder(dataset: Any, task: Any) -> Source:
    folder = Path(dataset.dataset_dir)
    elsewhere = [Path(task._task_dir)] if task else relbench.hosted_tasks(dataset)
    source = relbench.read_dataset(folder, elsewhere)
    source.tasks = [replace(each, split_times=_splits(dataset)) for each in source.tasks]
    if task:
        source.selected = name = Path(task._task_dir).name
        place = [each.name for each in source.tasks].index(name)
        found = source.tasks[place]
        label = found.label
        if task._regenerate and isinstance(label, TableLabel):
            label = replace(label, stored={})
        # The caller may have changed the list since the manifest was read.
        unread = relbench.removed_columns(source.schema, name, task.remove_columns)
        source.tasks[place] = replace(found, label=label, unread=unread)
    return source


def _from_memory(dataset: Any, task: Any) -> Source:
    is_bare = isinstance(dataset, Database)
    database = dataset if is_bare else dataset.get_db(upto_test_timestamp=False)
    frames = {name: table.df for name, table in database.table_dict.items()}
    name = getattr(task, "name", None) or type(task).__name__
    stored = {}
    if task and not isinstance(task, AutoCompleteTask):
        for split, theirs in _SPLITS.items():
            stored[split] = f"tasks/{name}/{theirs}"
            frames[stored[split]] = task.get_table(theirs, mask_input_cols=False).df
    skipped: list[Skipped] = []
    tables = arrow_tables(frames, skipped)
    schema, engine = read_files({}, frames=tables)
    schema.tables = {table: schema.tables[table] for table in database.table_dict}
    schema.skipped += skipped
    shown = f"<{type(dataset).__name__}>"
    source = Source([shown], schema, [], lambda: engine, True, frames=tables, opened=engine)
    keys = {
        table: {"pkey": t.pkey_col, "time_col": t.time_col, "fkeys": t.fkey_col_to_pkey_table}
        for table, t in database.table_dict.items()
    }
    try:
        relbench.apply_keys(schema, keys)
        if task:
            spec = _manifest(task)
            source.tasks = [relbench.read_task(schema, name, spec, stored, _splits(dataset))]
            source.selected = name
    except (ConfigError, ValueError) as error:
        source.close()
        raise SourceError(f"{shown} is not a valid RelBench database: {error}") from error
    return source


def _manifest(task: Any) -> dict[str, Any]:
    """The task as its manifest would describe it."""
    return {
        "kind": "autocomplete" if isinstance(task, AutoCompleteTask) else "external",
        "task_type": task.task_type.value,
        "timedelta": f"{task.timedelta.total_seconds():f} seconds",
        "num_eval_timestamps": task.num_eval_timestamps,
        "remove_columns": task.remove_columns,
    } | {field: getattr(task, field, None) for field in _LABEL_FIELDS}


def _splits(dataset: Any) -> tuple[datetime, datetime]:
    return relbench.read_time(dataset.val_timestamp), relbench.read_time(dataset.test_timestamp)
