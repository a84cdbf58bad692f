"""Time leave-one-column-out over 100 columns beside embedding and fitting anew for each.

Usage: python benchmarks/loco.py

Both start from the same fetched cells, on one thread, and times are CPU seconds.
Exits 1 if the results differ or ours is under 20 times faster.
"""

import platform
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1]))

from schemalint.model.predictor import ModelSpec
from schemalint.probes.model.bench import Bench
from schemalint.probes.model.encoder import embed
from schemalint.probes.model.head import RidgeHead
from tests.databases import Database

ROWS, PARENTS, GOAL, TOLERANCE = 5000, 500, 20, 1e-5
CONFIG = """
[tables.parents]
primary_key = "id"
time = false
[tables.items]
time = false
foreign_keys = { parent = "parents" }
[tasks.t]
target = "items.y"
"""


def database(folder):
    """60 columns on the predicted rows and their siblings, and 40 on their parents."""
    draw = np.random.default_rng(0)
    own, shared = draw.normal(size=(ROWS, 60)), draw.normal(size=(PARENTS, 40))
    parent = draw.integers(PARENTS, size=ROWS)
    y = own[:, :5].sum(1) + shared[parent, :3].sum(1) + draw.normal(size=ROWS) > 0

    def named(prefix, values):
        return {f"{prefix}{index}": value for index, value in enumerate(values.tolist())}

    items = [named("a", own[i]) | {"parent": int(parent[i]), "y": int(y[i])} for i in range(ROWS)]
    parents = [named("b", shared[i]) | {"id": i} for i in range(PARENTS)]
    return Database.write(folder, {"items": items, "parents": parents}, CONFIG)


def anew(reach, sample, tables, targets, columns):
    seeds = sample.seeds
    validation = slice(seeds.train, seeds.support)

    def error(left_out):
        fewer = {
            name: replace(table, columns={r: c for r, c in table.columns.items() if r != left_out})
            for name, table in tables.items()
        }
        embedding = embed(reach, sample, fewer)
        head = RidgeHead(embedding, targets, seeds.train, validation)
        outputs = head.fit(embedding.dimensions(()))(None)
        return float((outputs - targets[validation]).square().mean())

    full = error(None)
    return {column: error(column) - full for column in columns}


def main():
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        reach, labels, sample, tables = database(Path(folder)).sampled()
    start = time.process_time()
    bench = Bench(ModelSpec(), reach, sample, tables, labels.classes, 0)
    ours = bench.leave_one_out()
    fast = time.process_time() - start
    columns = [column for column in ours if column.column != "parent"]
    start = time.process_time()
    theirs = anew(reach, sample, tables, bench.scorer.targets, columns)
    slow = time.process_time() - start
    gap = max(abs(ours[column] - theirs[column]) for column in columns)

    print(f"{len(columns)} columns, {sample.seeds.support} support rows, {platform.machine()}")
    print(f"ours {fast:.2f} s, anew {slow:.1f} s: {slow / fast:.0f}x (goal {GOAL}x)")
    print(f"largest difference {gap:.1e}; largest score {max(theirs.values()):.1e}")
    return int(slow / fast < GOAL or gap > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
