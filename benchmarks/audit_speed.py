"""Time `schemalint audit` beside deepchecks' FeatureLabelCorrelation on 20,000 flights.

Usage: python benchmarks/audit_speed.py PYTHON

PYTHON is the interpreter of an environment that holds deepchecks. Run examples/flights/build.py
first. A time is the CPU time (user and system) of a whole process, the least of several runs.
The goals are set on the flat file, which both programs read. Exits 1 if one is missed.
"""

import argparse
import compileall
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from check_speed import Bench

import schemalint

EXAMPLE = Path(__file__).parents[1] / "examples" / "flights"
ROWS = 20_000
# By the flight's key: the parent table, and its key.
PARENTS = {
    "carrier": ("airlines", "carrier"),
    "tailnum": ("planes", "tailnum"),
    "origin": ("airports", "faa"),
    "dest": ("airports", "faa"),
}
# Each audit's options, and how many times faster than deepchecks it should be.
AUDITS = ((("--no-model",), 3), ((), 1))

DEEPCHECKS = """
import pandas
from deepchecks.tabular import Dataset
from deepchecks.tabular.checks import FeatureLabelCorrelation

flights = pandas.read_csv("flat.csv", parse_dates=["scheduled_at"])
dataset = Dataset(
    flights, label="arr_delay", label_type="regression",
    index_name="id", datetime_name="scheduled_at",
)
print(FeatureLabelCorrelation().run(dataset).value)
"""


def write_task(folder: Path) -> None:
    """The same labelled flights twice: as the example's tables, and joined in flat.csv."""
    shutil.copy(EXAMPLE / "schemalint.toml", folder)
    shutil.copytree(EXAMPLE / "data", folder / "data")
    with duckdb.connect() as db:
        for path in (folder / "data").glob("*.csv"):
            db.read_csv(str(path), all_varchar=True).create(path.stem)
        db.sql(
            "CREATE TABLE chosen AS FROM "
            f"(FROM flights WHERE arr_delay IS NOT NULL ORDER BY md5(id) LIMIT {ROWS}) "
            "ORDER BY CAST(id AS INT)"
        )
        db.table("chosen").write_csv(str(folder / "data" / "flights.csv"))
        columns, joins = ["chosen.*"], []
        for link, (table, key) in PARENTS.items():
            names = [name for name in db.table(table).columns if name != key]
            columns += [f"of_{link}.{name} AS {link}_{name}" for name in names]
            joins.append(f"LEFT JOIN {table} AS of_{link} ON of_{link}.{key} = chosen.{link}")
        flat = f"SELECT {', '.join(columns)} FROM chosen {' '.join(joins)} ORDER BY CAST(id AS INT)"
        db.sql(flat).write_csv(str(folder / "flat.csv"))


def compile_package() -> None:
    """Write the bytecode that an installed copy has. A checkout links to two of its folders."""
    package = Path(schemalint.__file__).parent
    for folder in (package, package / "rules", package / "probes"):
        compileall.compile_dir(folder, quiet=1)


def beside_deepchecks(bench: Bench, python: Path) -> None:
    peer = bench.seconds(python, "-c", DEEPCHECKS)
    print("\n| Program | Flat file | Five tables | Goal |\n| --- | --- | --- | --- |")
    print(f"| deepchecks | {peer:.2f} | | |")
    for options, factor in AUDITS:
        audit = (sys.executable, "-m", "schemalint", "audit", *options)
        flat = bench.seconds(*audit, "--isolated", "flat.csv", "--target", "flat.arr_delay")
        goal = bench.goal(f"{peer / flat:.1f}x deepchecks, {factor}x", met=peer >= factor * flat)
        tables = bench.seconds(*audit)
        print(f"| {' '.join(('audit', *options))} | {flat:.2f} | {tables:.2f} | {goal} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if not (EXAMPLE / "data").is_dir():
        sys.exit(f"The flights are not there yet. Run: python {EXAMPLE / 'build.py'}")
    python = arguments.python.absolute()  # resolving the link would leave the environment
    version = "from importlib.metadata import version; print('deepchecks', version('deepchecks'))"
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    print(subprocess.check_output([python, "-c", version], text=True).strip())
    os.environ["DISABLE_LATEST_VERSION_CHECK"] = "true"
    compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        write_task(Path(scratch))
        bench = Bench(arguments.runs, Path(scratch))
        beside_deepchecks(bench, python)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
