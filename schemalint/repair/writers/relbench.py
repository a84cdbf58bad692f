"""Write a RelBench folder: the tables, the manifests and the stored labels."""

from pathlib import Path
from typing import Any

import yaml

from schemalint.engines.sql import quote
from schemalint.graph import Reach
from schemalint.model.schema import ColumnRef, Table
from schemalint.model.task import TableLabel, Task
from schemalint.probes.labels.query import label_query, query_windows
from schemalint.repair.layout import Layout
from schemalint.repair.needs import query_needs
from schemalint.repair.sql.numbering import NewKey, Numbering
from schemalint.repair.writers.rows import FileSpelling
from schemalint.repair.writers.tables import TableWriter
from schemalint.sources.manifests import load_yaml
from schemalint.sources.relbench import MANIFEST, SPLIT_FILES
from schemalint.sources.source import Source

# A copy that is passed on needs its licence and its credits.
_PAPERS = ("readme", "licen", "copying", "notice", "citation")


def write_dataset(
    source: Source, layout: Layout, tables: TableWriter, folder: Path, seed: int
) -> list[Path]:
    assert source.dataset
    written = [tables.write(shape, layout, folder / "db")[0] for shape in layout.shapes.values()]
    manifest = load_yaml(source.dataset / MANIFEST)
    manifest["tables"] = {
        name: (manifest["tables"].get(name) or {}) | _table_spec(shape.table)
        for name, shape in layout.shapes.items()
    }
    written.append(_save(manifest, folder))
    numbering = Numbering(layout, FileSpelling(), seed)
    for task in layout.tasks:
        if given := source.task_folders.get(task.name):
            spec, home = load_yaml(given / MANIFEST), folder / "tasks" / task.name
            if removed := layout.unread(task):
                spec["remove_columns"] = [list(ref) for ref in removed if ref != task.target]
            written.append(_save(spec, home))
            written += _write_labels(task, spec, source, layout, numbering, tables, home)
    for paper in source.dataset.iterdir():
        if paper.name.lower().startswith(_PAPERS) and paper.is_file() and not paper.is_symlink():
            tables.copy(paper, folder / paper.name)
            written.append(folder / paper.name)
    return written


def _table_spec(table: Table) -> dict[str, Any]:
    keys = [key for key in table.foreign_keys if len(key.columns) == 1 and not key.discriminator]
    return {
        "pkey": table.primary_key[0] if len(table.primary_key) == 1 else None,
        "time_col": table.time_column,
        "fkeys": {key.columns[0]: key.references for key in keys},
    }


def _save(manifest: dict[str, Any], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    text = yaml.safe_dump(manifest, sort_keys=False, allow_unicode=True)
    (folder / MANIFEST).write_text(text, encoding="utf-8")
    return folder / MANIFEST


def _write_labels(
    task: Task,
    spec: dict[str, Any],
    source: Source,
    layout: Layout,
    numbering: Numbering,
    tables: TableWriter,
    home: Path,
) -> list[Path]:
    """The stored labels under their new keys, and those that the repaired rows would not give."""
    label = task.label
    if not isinstance(label, TableLabel):
        return []
    relations = {split: quote(name) for split, name in label.stored.items()}
    if len(relations) < len(SPLIT_FILES) and _query_is_affected(task, layout):
        relations = _computed_labels(task, label, layout, tables) | relations
    swaps, joins, cell = [], "", quote(label.entity_columns[0])
    if new := _new_key(task.entity, f"r.{cell}", layout, numbering):
        swaps, joins = [f"{new.value} AS {cell}"], new.joins
    cell = quote(label.label_column)
    if new := _new_key(spec.get("dst_entity_table"), "d.listed", layout, numbering):
        swaps.append(
            f"(SELECT COALESCE(LIST({new.value} ORDER BY {new.value}), []) "
            f"FROM UNNEST(r.{cell}) AS d(listed){new.joins} "
            f"WHERE {new.value} IS NOT NULL) AS {cell}"
        )
    order = ", ".join(map(quote, filter(None, (label.time_column, *label.entity_columns))))
    for split, relation in relations.items():
        path = home / SPLIT_FILES[split]
        if split in label.stored and not swaps:
            tables.copy(source.files[label.stored[split]][0], path)
            continue
        cells = f"r.* REPLACE ({', '.join(swaps)})" if swaps else "r.*"
        rows = f"FROM (SELECT {cells} FROM {relation} r{joins}) ORDER BY {order}"
        tables.save(rows, path, "FORMAT parquet")
    return [home / SPLIT_FILES[split] for split in relations]


def _new_key(table: str | None, cell: str, layout: Layout, numbering: Numbering) -> NewKey | None:
    key = layout.source.tables[table].primary_key if table in layout.source.tables else ()
    return numbering.new_key(ColumnRef(table, key[0]), cell, "k") if table and key else None


def _query_is_affected(task: Task, layout: Layout) -> bool:
    needs, plan = query_needs(task, layout.source), layout.plan
    moved = plan.clocks.keys() | plan.renumbered
    return any(ref in layout.barred[task.name] or ref.table in moved for ref in needs)


def _computed_labels(
    task: Task, label: TableLabel, layout: Layout, tables: TableWriter
) -> dict[str, str]:
    """As RelBench makes them from the source: only for entities that exist when testing starts."""
    engine, entity = tables.engine, layout.source.tables[task.entity]
    windows = query_windows(engine, Reach(layout.source, task), label)
    time = engine.time_of(entity, "e")
    known = f"SELECT {quote(entity.primary_key[0])} FROM {quote(entity.name)} AS e"
    known += f" WHERE {time} <= {windows[0].cut}" if time else ""
    return {
        split: f"(FROM {label_query(engine, Reach(layout.source, task), label, window)} "
        f"WHERE {quote(label.entity_columns[0])} IN ({known}))"
        for split, window in zip(SPLIT_FILES, windows, strict=True)
        if window.times
    }
