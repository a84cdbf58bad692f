"""Load data sets into each engine, and compare its findings with those from the Parquet files.

Usage: python benchmarks/engines.py CORPUS [--engine NAME ...] [--case NAME ...] [--task NAME ...]
"""

import argparse
import json
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import sqlglot
import yaml
from sqlglot.optimizer.qualify_columns import quote_identifiers

sys.path.insert(0, str(Path(__file__).parents[1]))  # for the tests' servers

from schemalint import api
from tests.engines.loading import into_duckdb, into_server, into_sqlite
from tests.engines.servers import running

DIALECTS = {
    "duckdb": "duckdb",
    "sqlite": "duckdb",
    "postgres": "postgres",
    "mysql": "mysql",
    "spark": "spark",
}


@contextmanager
def load(engine, tables, scratch):
    """The source that names a folder of Parquet files, once the engine holds them."""
    files = sorted(tables.glob("*.parquet"))
    if engine == "spark":
        yield f"spark://parquet/{tables}?master=local[2]"
    elif engine in ("postgres", "mysql"):
        with running(engine) as server:
            yield into_server(files, server)
    else:
        yield {"sqlite": into_sqlite, "duckdb": into_duckdb}[engine](files, scratch)


def read_yaml(path):
    return yaml.safe_load(path.read_text())


def config(case, dialect):
    """The data set's keys and tasks. Labels come from their queries, run inside the engine."""
    manifest, lines = read_yaml(case / "manifest.yaml"), ["version = 1"]
    for name, table in manifest["tables"].items():
        keys = ", ".join(f'{key} = "{parent}"' for key, parent in table["fkeys"].items())
        lines += [f"[tables.{name}]", f"foreign_keys = {{{keys}}}"]
        lines += [f"time = {json.dumps(table['time_col'] or False)}"]
        lines += [f'primary_key = "{table["pkey"]}"'] if table["pkey"] else []
    splits = ", ".join(str(manifest[f"{split}_timestamp"]) for split in ("val", "test"))
    for task in map(read_yaml, sorted(case.glob("tasks/*/manifest.yaml"))):
        settings = {"target": f"{task['entity_table']}.{task['target_col']}"}
        if task["kind"] == "forecast":
            query = sqlglot.parse_one(task["sql"].format(**task), read="duckdb")
            settings = {
                "table": task["entity_table"],
                "horizon": task["timedelta"],
                "query": quote_identifiers(query).sql(dialect),
                "entity_columns": [task["entity_col"]],
                "label_column": task["target_col"],
            }
        lines += [f"[tasks.{task['name']}]", f"split_times = [{splits}]"]
        lines += [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    return "\n".join(lines)


def audit(source, settings, tasks, scratch):
    path = scratch / "schemalint.toml"
    path.write_text(settings)
    start = time.perf_counter()
    report = api.audit([source], config=path, tasks=tasks, model=False)
    found = {
        (f.task, f.rule, str(f.severity), *sorted(map(str, f.columns))) for f in report.findings
    }
    return found, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--engine", nargs="+", choices=DIALECTS, default=list(DIALECTS))
    parser.add_argument("--case", nargs="+", default=["stack-quantum", "f1"])
    parser.add_argument("--task", nargs="+", default=[])
    arguments, differ = parser.parse_args(), False
    for case in (arguments.corpus.resolve() / name for name in arguments.case):
        with tempfile.TemporaryDirectory() as folder:
            scratch, tasks = Path(folder), arguments.task
            expected, peer = audit(str(case / "db"), config(case, "duckdb"), tasks, scratch)
            for engine in arguments.engine:
                with load(engine, case / "db", scratch) as source:
                    found, seconds = audit(source, config(case, DIALECTS[engine]), tasks, scratch)
                print(
                    f"{case.name} in {engine}: {len(found)} findings, {len(expected)} from "
                    f"Parquet, {len(found & expected)} shared; {seconds / peer:.1f}x the time",
                    flush=True,
                )
                for finding in sorted(found ^ expected):
                    print("  only in", engine if finding in found else "Parquet", *finding)
                differ |= found != expected
    return int(differ)


if __name__ == "__main__":
    sys.exit(main())
