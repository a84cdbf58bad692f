"""Time `schemalint check` beside `sqlfluff lint` and `squawk`, and on schemas that grow.

Usage: python benchmarks/check_speed.py FOLDER

FOLDER is laid out as for schemas.py. Both peers must be on PATH. A time is the CPU time (user and
system) of a whole process, the least of several runs. Exits 1 if a goal is missed.
"""

import argparse
import platform
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

# The file, a target in it, and how many times faster than sqlfluff the check should be.
REAL = (
    ("mimic-iv/create.sql", "admissions.hospital_expire_flag", 3),
    ("pagila/pagila-schema.sql", "customer.active", 12),
    ("odoo/schema.sql", "res_partner.active", 35),
)
LARGEST = ("ctu-relational/schema.sql", "financial.loan.status")
SIZES = (250, 1000, 4000)
REPEAT_SECONDS = 10  # a command that has used this much is not run again


class Bench:
    def __init__(self, runs: int, scratch: Path) -> None:
        self.runs, self.scratch, self.missed = runs, scratch, False

    def seconds(self, *command: object) -> float:
        times: list[float] = []
        while len(times) < self.runs and sum(times) < REPEAT_SECONDS:
            before = _children_cpu()
            run = subprocess.run(list(map(str, command)), capture_output=True, cwd=self.scratch)
            times.append(_children_cpu() - before)
            if run.returncode not in (0, 1) or not run.stdout or b"Traceback" in run.stderr:
                sys.exit(f"{command} failed: {run.stderr.decode()}")
        return min(times)

    def check(self, path: Path, target: str, *options: str) -> float:
        program = (sys.executable, "-m", "schemalint", "check", "--isolated")
        return self.seconds(*program, path, "--target", target, *options)

    def goal(self, text: str, *, met: bool) -> str:
        self.missed |= not met
        return f"{text}: {'met' if met else 'missed'}"


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def _heading(*cells: object) -> None:
    print()
    _row(*cells)
    _row(*("---" for _ in cells))


def beside_peers(bench: Bench, folder: Path) -> None:
    # By default sqlfluff passes over a file above 20 kB, and gives up on a large syntax tree.
    (bench.scratch / "fluff.cfg").write_text(
        "[sqlfluff]\nlarge_file_skip_byte_limit = 0\nmax_parse_nodes = 0\n"
    )
    lint = ("sqlfluff", "lint", "--dialect", "postgres", "--config", "fluff.cfg")
    _heading("Schema", "check", "sqlfluff", "squawk", "squawk, gcc output", "Goal")
    for name, target, factor in REAL:
        path = folder / name
        ours, fluff = bench.check(path, target), bench.seconds(*lint, path)
        squawk = bench.seconds("squawk", path)
        gcc = bench.seconds("squawk", "--reporter", "gcc", path)
        goal = bench.goal(f"{fluff / ours:.1f}x sqlfluff, {factor}x", met=fluff >= factor * ours)
        if path.parent.name == "odoo":
            goal += "; " + bench.goal(f"{squawk / ours:.1f}x squawk, 4x", met=squawk >= 4 * ours)
        _row(path.parent.name, ours, fluff, squawk, gcc, goal)
    ours = bench.check(folder / LARGEST[0], LARGEST[1])
    _row("ctu-relational", ours, "", "", "", bench.goal("under 2 s", met=ours < 2))


def _schema(size: int, parents: Callable[[int], Sequence[int]]) -> str:
    """Tables, then their keys, as a dump has them."""
    tables, keys = [], []
    for n in range(size):
        links = "".join(f", link{k}_id int" for k, _ in enumerate(parents(n)))
        tables.append(
            f"CREATE TABLE t{n} (id int PRIMARY KEY, created_at timestamp NOT NULL,"
            f" closed_at timestamp, churned boolean, amount{n} numeric{links});"
        )
        keys += (
            f"ALTER TABLE t{n} ADD FOREIGN KEY (link{k}_id) REFERENCES t{parent} (id);"
            for k, parent in enumerate(parents(n))
        )
    return "\n".join(tables + keys)


def growth(bench: Bench) -> None:
    shapes: dict[str, Callable[[int], str]] = {
        "tree": lambda size: _schema(size, lambda n: [n // 3] if n else []),
        "hub": lambda size: _schema(size, lambda n: [0] if n else []),
        # Every table refers to every other, so `size` counts keys here.
        "dense cycle": lambda size: _schema(round(size**0.5), lambda _: range(round(size**0.5))),
    }
    _heading("Shape, at 4 hops", *(f"{size:,} keys" for size in SIZES), "Goal")
    path = bench.scratch / "generated.sql"
    for name, build in shapes.items():
        times = []
        for size in SIZES:
            path.write_text(build(size))
            times.append(bench.check(path, "t1.churned", "--hops", "4"))
        # Differences cancel the start-up. Linear growth gives 4 and quadratic growth 16.
        step = (times[2] - times[1]) / max(times[1] - times[0], 0.01)
        _row(name, *times, bench.goal(f"step ratio {step:.1f}, under 8", met=step < 8))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    for peer in ("sqlfluff", "squawk"):
        if not shutil.which(peer):
            sys.exit(f"{peer} is not on PATH. Run: pip install sqlfluff squawk-cli")
        print(subprocess.check_output([peer, "--version"], text=True).strip())
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.runs, Path(scratch))
        beside_peers(bench, arguments.folder.resolve())
        growth(bench)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
