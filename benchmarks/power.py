"""Measure how often the noise ceiling flags a column made from its descendants' labels.

Usage: python -m benchmarks.power [--first SEED] [--trials N] [--parents N ...]

Every combination of factors gets N trials. Exits 1 if a goal is missed over all trials.
"""

import argparse
import sys
from collections import defaultdict
from itertools import count, product

import numpy as np

from benchmarks.synthetic import Design, families

NOISES = (0, 0.25, 0.45, 0.5, 0.75, 1, 1.5)
FACTORS = {
    "binary": ("regression", "binary"),
    "skewed": ("equal families", "skewed families"),
    "effects": ("no true effects", "true effects"),
    "grandparent": ("parent", "grandparent"),
    "half_empty": ("filled", "half empty"),
    "one_size": ("noise scaled per parent", "noise of one size"),
}
COLUMNS = [*(f"n{index}" for index in range(len(NOISES))), "v1", "v2"]


def groups(design: Design) -> list[str]:
    """The rows of the table that a trial counts towards."""
    fill = FACTORS["half_empty"][design.half_empty]
    sizes = FACTORS["skewed"][design.skewed]
    return [
        "all",
        f"{design.parents} parents, {fill}",
        f"{design.parents} parents, {fill}, {sizes}",
        *(names[getattr(design, factor)] for factor, names in FACTORS.items()),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=10_000)
    parser.add_argument("--trials", type=int, default=4)
    parser.add_argument("--parents", type=int, nargs="+", default=[50, 100])
    options = parser.parse_args()
    seeds, results = count(options.first), defaultdict(list)
    for parents, *levels in product(options.parents, *[(False, True)] * len(FACTORS)):
        design = Design(parents, **dict(zip(FACTORS, levels, strict=True)))
        for _ in range(options.trials):
            findings = families(next(seeds), design, NOISES).audit(select=["noise-ceiling"])
            flagged = {ref.column for finding in findings for ref in finding.columns}
            for group in groups(design):
                results[group].append([column in flagged for column in COLUMNS])
    print(f"| Trials | Count | {' | '.join(map(str, NOISES))} | Earlier period | True effect |")
    print("|---" * (len(COLUMNS) + 2) + "|")
    for group, trials in sorted(results.items(), key=lambda item: (-len(item[1]), item[0])):
        shares = " | ".join(f"{share:.0%}" for share in np.mean(trials, axis=0))
        print(f"| {group} | {len(trials)} | {shares} |")
    *power, earlier, _ = np.mean(results["all"], axis=0)
    weakest = min(share for noise, share in zip(NOISES, power, strict=True) if noise < 0.5)
    return int(weakest < 0.9 or earlier > 0.05)


if __name__ == "__main__":
    sys.exit(main())
