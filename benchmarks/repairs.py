"""Run fix on each labelled task, and judge the copy: python -m benchmarks.repairs CORPUS

The judge reads only the files that were written, through RelBench or pandas. A labelled leak is
gone where the task's model has no such column, or cannot reach it. It is repaired where the
column's table has a later clock. A safe column is lost where no table within reach still has it.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import tomllib
import warnings
from collections import Counter
from pathlib import Path

import networkx as nx
import pandas as pd
import relbench

HOPS = 2


def schemalint(*arguments):
    command = [sys.executable, "-m", "schemalint", *map(str, arguments), "--isolated"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def digest(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def within_reach(database, entity):
    graph = nx.Graph()
    graph.add_nodes_from(database.table_dict)
    for name, table in database.table_dict.items():
        graph.add_edges_from((name, parent) for parent in table.fkey_col_to_pkey_table.values())
    return nx.single_source_shortest_path_length(graph, entity, HOPS)


def labels(task, split):
    """Without the entity's key where that may have been renumbered."""
    frame = task.get_table(split, mask_input_cols=False).df
    columns = [task.time_col, task.target_col]
    if task.kind != "autocomplete":
        columns.append(task.entity_col)
    return frame[columns].sort_values(columns).reset_index(drop=True)


def verify_dataset(source, copy, names=None):
    """Every task loads with the same labels, and every key resolves."""
    old, new = relbench.load_dataset(source), relbench.load_dataset(copy)
    assert old.get_task_names() == new.get_task_names()
    for name in names or old.get_task_names():
        before, after = old.load_task(name), new.load_task(name)
        for split in ("train", "val", "test"):
            pd.testing.assert_frame_equal(labels(before, split), labels(after, split))
        tables = after.get_db().table_dict
        for table in tables.values():
            for column, parent in table.fkey_col_to_pkey_table.items():
                keys = tables[parent].df[tables[parent].pkey_col]
                assert table.df[column].dropna().isin(keys).all(), (name, column)


def dataset_fates(source, copy, name):
    """For each column of the source: kept, repaired, moved or gone."""
    old = relbench.load_dataset(source).get_db().table_dict
    task = relbench.load_dataset(copy).load_task(name)
    database = task.get_db()
    reached = {
        table: database.table_dict[table] for table in within_reach(database, task.entity_table)
    }
    fates = {}
    for table, stored in old.items():
        added = [t for n, t in database.table_dict.items() if n not in old and n.startswith(table)]
        for column in stored.df:
            fate = "moved" if any(column in other.df for other in added) else "gone"
            if table in reached and column in reached[table].df:
                fate = "kept" if reached[table].time_col == stored.time_col else "repaired"
            fates[f"{table}.{column}"] = fate
    return fates


def file_fates(source, copy):
    old, new = (
        pd.read_csv(f, sep=None, engine="python", encoding="utf-8-sig") for f in (source, copy)
    )
    aside = copy.with_suffix(".unread.txt")
    ragged = aside.read_text().splitlines() if aside.exists() else []
    _, *lines = filter(None, source.read_text(encoding="utf-8-sig").splitlines())
    whole = old[[line not in ragged for line in lines]].reset_index(drop=True)
    pd.testing.assert_frame_equal(whole[new.columns].astype(new.dtypes), new)
    return {f"{source.stem}.{c}": "kept" if c in new else "gone" for c in old}


def judge(case, name, expected, folder):
    is_dataset = (case / "manifest.yaml").exists()
    source = case if is_dataset else next(case.glob("*.csv"))
    copy = folder if is_dataset else folder / source.name
    task = ["--task", name] if is_dataset else ["--target", expected["target"]]
    before = digest(case)
    done = schemalint("fix", source, *task, "--output", folder)
    assert done.returncode in (0, 1), done.stderr
    assert digest(case) == before, "the source changed"
    passes = schemalint("audit", copy, *task).returncode == 0
    if is_dataset:
        verify_dataset(case, folder)
    fates = dataset_fates(case, folder, name) if is_dataset else file_fates(source, copy)
    leaks = {column: fates[column] for column in expected.get("leaks", {})}
    lost = [column for column in expected["safe"] if fates[column] in ("gone", "moved")]
    left = [column for column, fate in leaks.items() if fate == "kept"]
    print(f"{case.name}/{name}: audit {'passes' if passes else 'FAILS'}; left {left}; lost {lost}")
    counts = {"tasks": 1, "pass": passes, "leaks": len(leaks), "safe": len(expected["safe"])}
    return Counter(leaks.values()) + Counter(counts | {"lost": len(lost)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", default="", help="the start of a case's name")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    total = Counter()
    for labelled in sorted(options.corpus.glob(f"{options.only}*/expected.toml")):
        for name, expected in tomllib.loads(labelled.read_text())["tasks"].items():
            with tempfile.TemporaryDirectory() as scratch:
                total += judge(labelled.parent, name, expected, Path(scratch, "fixed"))
    mended = total["leaks"] - total["kept"]
    print(f"audit passes on {total['pass']} of {total['tasks']} copies")
    print(
        f"leaks gone or repaired: {mended} of {total['leaks']} ({mended / total['leaks']:.1%}); "
        f"{total['repaired']} re-dated, {total['moved']} moved to dated rows, {total['gone']} gone"
    )
    lost, safe = total["lost"], total["safe"]
    print(f"safe columns lost: {lost} of {safe} ({lost / safe:.1%})")


if __name__ == "__main__":
    main()
