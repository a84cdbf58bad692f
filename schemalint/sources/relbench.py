"""RelBench v3 data sets: a manifest, Parquet tables and a folder for each task.

The manifests are read here, and relbench is used only to download, because it would run a
data set's label queries unconfined.
"""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

from schemalint.errors import ConfigError, SourceError, needs_extra
from schemalint.model.duration import parse_duration
from schemalint.model.schema import ColumnRef, ForeignKey, Schema, Skipped
from schemalint.model.task import ColumnLabel, Label, TableLabel, Task, TaskType
from schemalint.sources.files import read_files
from schemalint.sources.manifests import contained, load_yaml
from schemalint.sources.source import Source

MANIFEST = "manifest.yaml"
_MANIFEST_VERSION = 1
SPLIT_FILES = {"train": "train.parquet", "validation": "val.parquet", "test": "test.parquet"}
_TASK_TYPES = {
    "regression": TaskType.REGRESSION,
    "binary_classification": TaskType.BINARY,
    "multiclass_classification": TaskType.MULTICLASS,
    "multilabel_classification": TaskType.MULTILABEL,
    "recommendation": TaskType.RECOMMENDATION,
}
# What a manifest with a missing or mistyped field raises on its way into our model.
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, OverflowError, ConfigError)


def read_hub_dataset(name: str) -> Source:
    with needs_extra("probes", f"There is no file {name}. Downloading it as a RelBench data set"):
        import relbench

    try:
        dataset = relbench.load_dataset(name)
        elsewhere = hosted_tasks(dataset)
    except Exception as error:  # the Hub client has no common base for its failures
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise SourceError(
            f"There is no file or folder {name}, and no RelBench data set of that name could be "
            f"downloaded ({cause}). Check the name, or give the path of a local copy."
        ) from error
    source = read_dataset(Path(dataset.dataset_dir), elsewhere)
    source.names = [name]
    return source


def hosted_tasks(dataset: Any) -> list[Path]:
    """The folders of a loaded data set's tasks that are hosted apart from its database."""
    import relbench

    own = {task.name for task in _task_folders(Path(dataset.dataset_dir))}
    names = [task for task in dataset.get_task_names() if task not in own]
    found = (relbench.hf.find_task_dir(dataset.manifest.name, task) for task in names)
    return [Path(task) for task in found if task]


def read_dataset(folder: Path, more_tasks: list[Path] | None = None) -> Source:
    manifest = _load(folder / MANIFEST, folder)
    tables = manifest.get("tables")
    if not isinstance(tables, dict) or not tables:
        raise SourceError(f"{folder / MANIFEST} lists no tables, so it is not a RelBench data set.")
    # Each task's folder, with the folder that its files must lie in.
    named = {task.name: task for task in (*_task_folders(folder), *(more_tasks or ()))}
    task_folders = {t: folder if t.parent == folder / "tasks" else t for t in named.values()}
    files = {str(name): [_table_file(folder, str(name))] for name in tables}
    for task_folder, home in task_folders.items():
        files |= {name: [contained(path, home)] for _, name, path in _stored_labels(task_folder)}
    schema, engine = read_files(files)
    schema.tables = {str(name): schema.tables[str(name)] for name in tables}

    path = folder / MANIFEST
    try:
        apply_keys(schema, tables)
        splits = (read_time(manifest["val_timestamp"]), read_time(manifest["test_timestamp"]))
        tasks = []
        for task_folder, home in task_folders.items():
            path = task_folder / MANIFEST
            stored = {split: name for split, name, _ in _stored_labels(task_folder)}
            tasks.append(read_task(schema, task_folder.name, _load(path, home), stored, splits))
    except SourceError:
        engine.close()
        raise
    except _MALFORMED as error:
        engine.close()
        cause = f"it lacks or does not know {error}" if isinstance(error, KeyError) else error
        raise SourceError(f"{path} is not a valid RelBench manifest: {cause}") from error
    return Source(
        [str(folder)],
        schema,
        tasks,
        lambda: engine,
        complete=True,
        files=files,
        dataset=folder,
        task_folders={path.name: path for path in task_folders},
        opened=engine,
    )


def _load(path: Path, home: Path) -> dict[str, Any]:
    if not contained(path, home).is_file():
        raise SourceError(f"{path} is missing. Download the data set again.")
    manifest = load_yaml(path)
    if not isinstance(manifest, dict):
        raise SourceError(f"{path} is not a RelBench manifest: it holds no keys.")
    if (version := manifest.get("manifest_version", _MANIFEST_VERSION)) != _MANIFEST_VERSION:
        raise SourceError(f"{path} has manifest version {version}; only version 1 can be read.")
    return manifest


def _task_folders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"tasks/*/{MANIFEST}"))


def _table_file(folder: Path, name: str) -> Path:
    path = folder / "db" / f"{name}.parquet"
    if path.parent != folder / "db":
        raise SourceError(f"{folder / MANIFEST} names a table outside its db folder: {name}")
    if not path.is_file():
        raise SourceError(f"{folder / MANIFEST} lists the table {name}, but {path} is missing.")
    return contained(path, folder)


def _stored_labels(task_folder: Path) -> list[tuple[str, str, Path]]:
    """Each split that has a file, with the name that the engine knows it by."""
    return [
        (split, f"tasks/{task_folder.name}/{file}", task_folder / file)
        for split, file in SPLIT_FILES.items()
        if (task_folder / file).is_file()
    ]


def read_time(value: str | date) -> datetime:
    return datetime.fromisoformat(str(value))


def apply_keys(schema: Schema, specs: Mapping[str, Any]) -> None:
    for table, spec in zip(schema.tables.values(), specs.values(), strict=True):
        if spec.get("pkey"):
            table.primary_key = (table.find_column(spec["pkey"]).name,)
        if spec.get("time_col"):
            table.time_column = table.find_column(spec["time_col"]).name
    for table, spec in zip(schema.tables.values(), specs.values(), strict=True):
        for column, parent_name in (spec.get("fkeys") or {}).items():
            parent = schema.find_table(parent_name)
            if not parent.primary_key:
                raise ValueError(
                    f"{table.name}.{column} refers to {parent.name}, which has no pkey"
                )
            columns = (table.find_column(column).name,)
            table.foreign_keys.append(
                ForeignKey(table.name, columns, parent.name, parent.primary_key)
            )


def read_task(
    schema: Schema,
    name: str,
    spec: Mapping[str, Any],
    stored: dict[str, str],
    splits: tuple[datetime, datetime],
) -> Task:
    task_type = _TASK_TYPES[spec["task_type"]]
    recommends = task_type == TaskType.RECOMMENDATION
    entity = schema.find_table(spec["src_entity_table" if recommends else "entity_table"])
    label: Label
    if spec["kind"] == "autocomplete":
        label = ColumnLabel(entity.find_column(spec["target_col"]).name)
    elif spec["kind"] in ("forecast", "external"):
        label = TableLabel(
            entity_columns=(spec["src_entity_col" if recommends else "entity_col"],),
            time_column=spec.get("time_col"),
            label_column=spec["dst_entity_col" if recommends else "target_col"],
            sql=spec["sql"] if spec["kind"] == "forecast" else None,
            horizon=parse_duration(spec["timedelta"]) if spec.get("timedelta") else None,
            evaluation_windows=int(spec.get("num_eval_timestamps", 1)),
            stored=stored,
        )
    else:
        raise KeyError(spec["kind"])

    return Task(
        name=name,
        entity=entity.name,
        label=label,
        type=task_type,
        description=str(spec.get("description") or "").strip(),
        dialect="duckdb",
        split_times=splits,
        unread=removed_columns(schema, name, spec.get("remove_columns") or []),
    )


def removed_columns(schema: Schema, task: str, pairs: Iterable[Any]) -> frozenset[ColumnRef]:
    removed = set()
    for table, column in pairs:
        if table in schema.tables and column in schema.tables[table].columns:
            removed.add(ColumnRef(table, column))
        else:  # relbench warns and goes on too
            why = f"task {task} removes it, but the data set has no such column"
            schema.skipped.append(Skipped(f"{table}.{column}", why))
    return frozenset(removed)
