"""Score each stage on a labelled corpus, as it is and with every name made neutral.

    python benchmarks/corpus.py CORPUS

CORPUS holds a folder for each case: a RelBench data set or one CSV file, and an expected.toml.
"""

import argparse
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow
import yaml

from schemalint import api
from schemalint.engines.sql import literal, quote
from schemalint.model.report import Report
from schemalint.probes.evidence import CHECKS
from schemalint.sources import read_sources

STAGES: dict[str, Callable[..., Report]] = {
    "rules alone": api.check,
    "rows alone": lambda *a, **k: api.audit(*a, **k, model=False, select=CHECKS),
    "both": lambda *a, **k: api.audit(*a, **k, model=False),
}


@dataclass(frozen=True)
class Labelled:
    case: str
    name: str
    source: Path
    options: dict[str, Any]
    leaks: set[str]
    safe: set[str]


def labelled_tasks(case: Path) -> Iterator[Labelled]:
    for name, task in tomllib.loads((case / "expected.toml").read_text())["tasks"].items():
        is_dataset = (case / "manifest.yaml").exists()
        source = case if is_dataset else next(case.glob("*.csv"))
        options = {"tasks": [name]} if is_dataset else {"target": task["target"]}
        yield Labelled(case.name, name, source, options, set(task["leaks"]), set(task["safe"]))


def neutral_copy(tasks: list[Labelled], folder: Path) -> list[Labelled]:
    """The same case with tables named t0, t1, ... and columns c0, c1, ..."""
    origin = tasks[0].source
    source = read_sources([str(origin)], None)
    tables = {name: f"t{index}" for index, name in enumerate(source.schema.tables)}
    # A name gets one code in all tables, so that label queries can be rewritten word by word.
    names = dict.fromkeys(name for t in source.schema.tables.values() for name in t.columns)
    columns = {name: f"c{index}" for index, name in enumerate(names)}
    (folder / "db").mkdir(parents=True)
    assert source.connect
    with closing(source.connect()) as engine, duckdb.connect() as writer:
        for name, table in source.schema.tables.items():
            select = ", ".join(f"{quote(column)} AS {columns[column]}" for column in table.columns)
            if origin.is_dir():
                rows = f"read_parquet({literal(str(origin / 'db' / f'{name}.parquet'))})"
            else:
                arrays = engine.arrays(f"SELECT * FROM {engine.table(name)}")
                writer.register(
                    "rows", pyarrow.table(dict(zip(table.columns, arrays, strict=True)))
                )
                rows = "rows"
            path = folder / "db" / f"{tables[name]}.parquet"
            writer.execute(f"COPY (SELECT {select} FROM {rows}) TO {literal(str(path))}")
        if origin.is_dir():
            _copy_manifests(origin, folder, columns | tables, writer)

    def code(name: str) -> str:
        table, _, column = name.partition(".")
        return f"{tables[table]}.{columns[column]}"

    return [
        Labelled(
            task.case,
            task.name,
            folder if origin.is_dir() else folder / "db",
            task.options if origin.is_dir() else {"target": code(task.options["target"])},
            set(map(code, task.leaks)),
            set(map(code, task.safe)),
        )
        for task in tasks
    ]


def _copy_manifests(
    origin: Path, folder: Path, codes: dict[str, str], writer: duckdb.DuckDBPyConnection
) -> None:
    def rename(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            is_names = key in ("tables", "fkeys")
            return {
                codes[k] if is_names else k: rename(v, "" if is_names else k)
                for k, v in value.items()
            }
        if key == "sql":
            return re.sub(r"'[^']*'|\w+", lambda word: codes.get(word[0], word[0]), value)
        return codes.get(value, value) if isinstance(value, str) and key != "name" else value

    shutil.copytree(origin / "tasks", folder / "tasks", copy_function=shutil.copyfile)
    for path in [origin / "manifest.yaml", *origin.glob("tasks/*/manifest.yaml")]:
        renamed = rename(yaml.safe_load(path.read_text()))
        (folder / path.relative_to(origin)).write_text(yaml.safe_dump(renamed, sort_keys=False))
    for path in origin.glob("tasks/*/*.parquet"):
        rows = writer.read_parquet(str(path))
        select = ", ".join(
            f"{quote(name)} AS {quote(codes.get(name, name))}" for name in rows.columns
        )
        rows.project(select).write_parquet(str(folder / path.relative_to(origin)))


def score(tasks: list[Labelled], run: Callable[..., Report], *, verbose: bool) -> str:
    scores, hits, alarms = [], 0, 0
    for task in tasks:
        report = run([str(task.source)], isolated=True, **task.options)
        flagged = {str(column) for leak in report.leaks for column in leak.columns}
        found, false = flagged & task.leaks, flagged & task.safe
        size = len(found) + len(false) + len(task.leaks)
        scores.append(2 * len(found) / size if size else 1.0)
        hits, alarms = hits + len(found), alarms + len(false)
        if verbose:
            print(f"  {task.case}/{task.name}: {len(found)}/{len(task.leaks)}, {len(false)} false")
    leaks = sum(len(task.leaks) for task in tasks)
    return f"{mean(scores):.2f} | {hits / max(hits + alarms, 1):.2f} | {hits / leaks:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--stage", choices=STAGES, action="append")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    cases = [list(labelled_tasks(p.parent)) for p in sorted(options.corpus.glob("*/expected.toml"))]
    print("| Names | Stage | Mean F1 | Precision | Recall |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        versions = {
            "as published": [task for case in cases for task in case],
            "neutral": [
                t for case in cases for t in neutral_copy(case, Path(scratch, case[0].case))
            ],
        }
        for names, tasks in versions.items():
            for stage in options.stage or STAGES:
                figures = score(tasks, STAGES[stage], verbose=options.verbose)
                print(f"| {names} | {stage} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
