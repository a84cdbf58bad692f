"""Audit every task of a data set in one run, against a run for each task.

    python benchmarks/all_tasks.py CORPUS [--millions 5] [--repeats 3]

The data sets are the RelBench folders in CORPUS, and a generated database with three tasks. Each
time is the least of the repeats, which alternate between the two ways. Status 1 means that a
task's results differ between them, or that one run took more than 60% of the wall time.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from scale import CONFIG, tall, write
from timing import Timed, timed_schemalint

MOST = 0.6
# Beside the outcome of an order: an amount on the same rows, and a forecast for each customer.
MORE_TASKS = """[tasks.a]
target = "o.a"
[tasks.returns]
table = "c"
type = "binary"
horizon = "90 days"
query = '''SELECT c.id, s.timestamp, CAST(count(o.id) > 2 AS INTEGER) AS label
FROM timestamps AS s JOIN c ON c.t0 <= s.timestamp
LEFT JOIN o ON o.c = c.id AND o.t0 > s.timestamp AND o.t0 <= s.timestamp + INTERVAL '{timedelta}'
GROUP BY c.id, s.timestamp'''
"""


def data_sets(corpus: Path, millions: Sequence[int]) -> Iterator[tuple[str, list[object]]]:
    for manifest in sorted(corpus.glob("*/manifest.yaml")):
        yield manifest.parent.name, [manifest.parent, "--isolated"]
    for size in millions:
        with TemporaryDirectory() as scratch:
            write(folder := Path(scratch, "data"), tall(size * 10**6), CONFIG + MORE_TASKS)
            yield f"{size} million rows", ["--config", folder / "schemalint.toml"]


def results(run: Timed) -> dict[str, object]:
    report = json.loads(run.stdout)
    return {
        name: (measured, [finding for finding in report["findings"] if finding["task"] == name])
        for name, measured in report["tasks"].items()
    }


def compare(arguments: Sequence[object], repeats: int) -> tuple[str, bool]:
    """The cells of one row, and whether it passes."""
    command = ["audit", *arguments, "--format", "json"]
    together, apart, same = [], {}, True
    for _ in range(repeats):
        together.append(timed_schemalint(*command))
        for name, result in results(together[-1]).items():
            apart.setdefault(name, []).append(timed_schemalint(*command, "--task", name))
            same &= results(apart[name][-1]) == {name: result}
    cells, ratios = [str(len(apart))], {}
    for clock in ("wall", "cpu"):
        one, *each = (min(getattr(r, clock) for r in runs) for runs in (together, *apart.values()))
        ratios[clock] = one / sum(each)
        cells += [f"{sum(each):.1f}", f"{one:.1f}", f"{ratios[clock]:.0%}"]
    cells += [f"{max(run.peak_gb for run in together):.2f}", "yes" if same else "NO"]
    return " | ".join(cells), same and ratios["wall"] <= MOST


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--millions", type=int, nargs="*", default=[5])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not options.corpus.is_dir():
        print(f"There is no folder {options.corpus}, so its data sets are skipped.\n")
    print(
        "| Data set | Model | Tasks | Separate, wall s | One run | Share "
        "| Separate, CPU s | One run | Share | Peak GB | Same results |"
    )
    print("|---" * 11 + "|")
    passed = True
    for name, arguments in data_sets(options.corpus, options.millions):
        for model, flags in (("yes", []), ("no", ["--no-model"])):
            cells, passes = compare([*arguments, *flags], options.repeats)
            print(f"| {name} | {model} | {cells} |", flush=True)
            passed &= passes
    sys.exit(not passed)


if __name__ == "__main__":
    main()
