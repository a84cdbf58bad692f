"""Audit a RelBench data set on Spark and from its Parquet files, and compare the findings.

Usage: python benchmarks/spark.py MASTER DATA_SET:TASK [DATA_SET:TASK ...]
"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from schemalint import api
from schemalint.model.task import TableLabel
from schemalint.sources.relbench import read_dataset
from schemalint.sources.spark import read_spark


def on_spark(folder, master):
    """The data set's keys and tasks, over tables and stored labels that Spark reads."""
    declared = read_dataset(folder)
    declared.connect().close()
    engine = read_spark(f"spark://parquet/{folder / 'db'}?master={master}").connect()
    for task in declared.tasks:
        for name in task.label.stored.values() if isinstance(task.label, TableLabel) else ():
            engine.add_table(name, engine.session.read.parquet(str(folder / name)))
    return replace(declared, connect=lambda: engine)


def audit(folder, task):
    start = time.perf_counter()
    report = api.audit(folder, tasks=[task], model=False, isolated=True)
    found = {(f.rule, str(f.severity), *sorted(map(str, f.columns))) for f in report.findings}
    return found, time.perf_counter() - start


def main(master, *cases):
    differ = False
    for case in cases:
        path, _, task = case.rpartition(":")
        folder = Path(path).resolve()
        expected, peer = audit(folder, task)
        with patch("schemalint.project.read_sources", return_value=on_spark(folder, master)):
            found, seconds = audit(folder, task)
        print(
            f"{folder.name} {task}: {len(expected)} findings from files, {len(found)} on Spark, "
            f"{len(expected & found)} shared; Spark took {seconds / peer:.0f}x as long",
            flush=True,
        )
        for finding in sorted(expected ^ found):
            print("  only", "on Spark:" if finding in found else "from files:", *finding)
        differ |= expected != found
    return int(differ)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
