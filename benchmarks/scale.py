"""Audit a generated database at several sizes, and a table at two widths.

    python benchmarks/scale.py FOLDER [--millions 1 10 100]

The data is written to FOLDER once and kept. Each audit runs in its own process, with defaults.
"""

import argparse
import json
from pathlib import Path

import duckdb
from timing import timed_python

from schemalint.engines.sql import literal

CONFIG = """version = 1
sources = ["."]
[tables.c]
primary_key = "id"
time = "t0"
[tables.o]
primary_key = "id"
time = "t0"
foreign_keys = { c = "c" }
[tables.e]
time = "t0"
foreign_keys = { o = "o", c = "c" }
[tasks.y]
target = "o.y"
"""
WIDE_CONFIG = 'version = 1\nsources = ["o.parquet"]\n[tasks.y]\ntarget = "o.y"\n'
# A late time, the label recoded, and two counts over all time. The names say nothing.
LEAKS = {"o.x1", "o.x2", "o.x3", "c.x4"}
YEAR = 365 * 86_400

# Counts the rows that leave the engine, around an ordinary run of the command.
COUNTED_AUDIT = """
import atexit, sys
from schemalint.cli import run
from schemalint.engines.duckdb import DuckDBEngine as Engine
fetched, rows, arrays = [0], Engine.rows, Engine.arrays
def counting(fetch, size):
    def counted(self, sql):
        result = fetch(self, sql)
        fetched[0] += size(result)
        return result
    return counted
Engine.rows, Engine.arrays = counting(rows, len), counting(arrays, lambda a: len(a[0]))
atexit.register(lambda: print(fetched[0], file=sys.stderr))
run()
"""


def uniform(salt: int, of: str = "i") -> str:
    return f"(hash({of}, {salt}) % 1000003 / 1000003.0)"


def write(folder: Path, tables: dict[str, str], config: str) -> None:
    folder.mkdir(parents=True)
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        for name, sql in tables.items():
            path = literal(str(folder / f"{name}.parquet"))
            database.execute(f"COPY ({sql}) TO {path}; CREATE VIEW {name} AS FROM {path}")
    (folder / "schemalint.toml").write_text(config)


def tall(rows: int) -> dict[str, str]:
    """Customers `c`, orders `o` and events `e`. Five customers have a quarter of the orders."""
    customers, orders = rows // 100, rows * 3 // 10
    start = "TIMESTAMP '2020-01-01'"
    owner = f"CASE WHEN {uniform(1)} < 0.25 THEN i % 5 ELSE hash(i, 2) % {customers} END"
    base = (
        f"SELECT i, CAST({owner} AS BIGINT) AS c, {uniform(3)} AS a, "
        f"{start} + to_seconds(i * {3 * YEAR} // {orders}) AS t0, "
        f"CAST(IF(hash(i, 5) % 13 > 0, hash(i, 4) % 6, 0) AS BIGINT) AS events "
        f"FROM range({orders}) r(i)"
    )
    label = f"CAST(a + {uniform(6)} > 1.3 AS INTEGER)"
    return {
        "o": f"SELECT i AS id, t0, c, a, {label} AS y, "
        f"t0 + to_seconds(3600 + hash(i, 7) % 864000) AS x1, 'k' || {label} AS x2, events AS x3 "
        f"FROM ({base})",
        "e": f"SELECT o, c, t0 + to_seconds(60 + hash(o, n) % 500000) AS t0, "
        f"{uniform(8, 'o, n')} AS v FROM (SELECT id AS o, c, t0, UNNEST(range(x3)) AS n FROM o)",
        "c": f"SELECT i AS id, {start} - to_days(CAST(hash(i) % 900 AS INTEGER)) AS t0, "
        f"{uniform(9)} AS b, COALESCE(n, 0) AS x4 FROM range({customers}) r(i) "
        "LEFT JOIN (SELECT c, COUNT(*) AS n FROM o GROUP BY c) ON c = i ORDER BY i",
    }


def wide(columns: int) -> dict[str, str]:
    label = f"CAST({uniform(0)} + {uniform(1)} > 1.3 AS INTEGER)"
    cells = ", ".join(f"{uniform(n)} AS a{n}" for n in range(1, columns - 1))
    return {"o": f"SELECT {cells}, 'k' || {label} AS x2, {label} AS y FROM range(20000) r(i)"}


def audit(folder: Path, planted: set[str]) -> str:
    options = ["audit", "--format", "json", "--config", str(folder / "schemalint.toml")]
    run = timed_python("-c", COUNTED_AUDIT, *options)
    findings = json.loads(run.stdout)["findings"]
    leaks = {c for f in findings if f["severity"] != "note" for c in f["columns"]}
    return (
        f"{run.wall:.1f} | {run.cpu:.1f} | {run.peak_gb:.2f} | {int(run.stderr.split()[-1]):,} | "
        f"{len(leaks & planted)} of {len(planted)} | {len(leaks - planted)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, nargs="*", default=[1, 10, 100])
    parser.add_argument("--columns", type=int, nargs="*", default=[200, 2000])
    options = parser.parse_args()
    runs = [(f"{n} million rows", tall(n * 10**6), CONFIG, LEAKS) for n in options.millions]
    runs += [(f"{n} columns", wide(n), WIDE_CONFIG, {"o.x2"}) for n in options.columns]
    print("| Database | Wall s | CPU s | Peak GB | Rows fetched | Leaks found | False |")
    print("|---" * 7 + "|")
    for name, tables, config, planted in runs:
        folder = options.folder / name.replace(" ", "-")
        if not folder.exists():
            write(folder, tables, config)
        print(f"| {name} | {audit(folder, planted)} |", flush=True)


if __name__ == "__main__":
    main()
