"""Time every command on every kind of source, small and large, against a floor.

python benchmarks/matrix.py [--source NAME ...] [--command NAME ...] [--size small|large]
                            [--all] [--cpu]
"""

import argparse
import json
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir
from functools import partial
from pathlib import Path
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))  # for the tests' servers

import rental_sources as write
from floors import FRAME_READERS
from rentals import FORECAST, TARGET
from timing import timed_python

from tests.engines.servers import running

FLOORS = Path(__file__).resolve().with_name("floors.py")
SIZES = ("small", "large")
TABLES, ROWS, FEWER_ROWS = (10, 500), (20_000, 2_000_000), (20_000, 200_000)
_OTHER_READERS = ("csv-us", "parquet-us", "polars", "arrow")
_CONFIG, _REPAIR = "forecast.toml", "repair"


class Kind(NamedTuple):
    write: Callable[..., str]
    floor: str  # a reader in floors.py
    sizes: tuple[int, ...]
    server: str | None = None


KINDS = {
    "ddl": Kind(write.ddl, "sql", TABLES),
    "migrations": Kind(write.migrations, "sql", TABLES),
    "models": Kind(write.models, "models", TABLES),
    "dbt": Kind(write.dbt, "dbt", TABLES),
    "csv": Kind(write.csv, "csv", ROWS),
    "csv-us": Kind(write.american_csv, "csv", ROWS),
    "parquet": Kind(write.parquet, "parquet", ROWS),
    "parquet-us": Kind(write.american_parquet, "parquet", ROWS),
    "relbench": Kind(write.relbench, "parquet", ROWS),
    "duckdb": Kind(write.duckdb, "duckdb_file", ROWS),
    **{library: Kind(write.parquet, library, ROWS) for library in FRAME_READERS},
    "sqlite": Kind(write.sqlite, "database", FEWER_ROWS),
    "postgres": Kind(write.on_server, "database", FEWER_ROWS, "postgres"),
    "mariadb": Kind(write.on_server, "database", FEWER_ROWS, "mysql"),
    "spark": Kind(write.spark, "spark", ROWS[:1]),
}
# The command, and its options as the API's keywords.
COMMANDS = {
    "schema": ("schema", {}),
    "init": ("init", {"target": TARGET, "output": "-"}),
    "check": ("check", {"target": TARGET}),
    "rows": ("audit", {"target": TARGET, "model": False}),
    "audit": ("audit", {"target": TARGET}),
    "html": ("audit", {"target": TARGET, "format": "html"}),
    "forecast": ("audit", {"config": _CONFIG, "task": "member-rentals", "model": False}),
    "stress": ("stress", {"target": TARGET, "condition": "1-hop", "resume": False}),
    "fix": ("fix", {"target": TARGET, "model": False, "output": _REPAIR}),
}
WITHOUT_SOURCE = (["--help"], ["explain"], ["explain", "post-timestamp"], ["init", "--json-schema"])


def arguments_for(name: str, kind: Kind, source: str) -> list[object] | None:
    """What Python is run with; None where the command does not take this kind of source."""
    command, options = COMMANDS[name]
    if kind.sizes == TABLES and name == "html":
        command = "check"
    elif kind.sizes == TABLES and command in ("audit", "stress"):
        return None
    if kind.floor in FRAME_READERS:
        function = {"schema": "read_schema"}.get(command, command)
        keywords = {{"condition": "conditions"}.get(k, k): v for k, v in options.items()}
        call = [FLOORS, kind.floor, source, function, json.dumps(keywords)]
        return None if command == "init" else call
    flags = (f"--no-{k}" if v is False else f"--{k}={v}" for k, v in options.items())
    return ["-m", "schemalint", command, source, *flags]


def is_repeat(source: str, size: str, command: str) -> bool:
    """Whether the cell is left to --all: it takes long, and its work is timed in others."""
    if source == "spark":
        return command not in ("check", "rows")
    if size == "large" and source in _OTHER_READERS:
        return command != "rows"
    return size == "large" and KINDS[source].sizes != TABLES and command in ("init", "html")


def seconds(arguments: list[object], options: argparse.Namespace, cpu: bool) -> float | None:
    """None for a run that was stopped at the timeout."""
    shutil.rmtree(_REPAIR, ignore_errors=True)
    try:
        run = timed_python(*arguments, timeout=options.timeout)
    except TimeoutExpired:
        return None
    return run.cpu if cpu else run.wall


def cell(time: float | None, floor: float | None, timeout: float) -> str:
    if time is None:
        return f"over {timeout:g}"
    shown = f"{time:.{2 if time < 1 else 1}f}"
    return f"{shown} ({time / floor:.1f}x)" if floor else shown


def cells(
    kind: Kind, source: str, left_out: set[str], options: argparse.Namespace
) -> Iterator[str]:
    # What a server or a JVM spends is not among the command's own CPU seconds.
    cpu = options.cpu and not kind.server and kind.floor != "spark"
    floor = seconds([FLOORS, kind.floor, source], options, cpu)
    yield cell(floor, None, options.timeout)
    for name in options.command:
        if not (arguments := arguments_for(name, kind, source)):
            yield ""
        elif name in left_out:
            yield "-"
        else:
            yield cell(seconds(arguments, options, cpu), floor, options.timeout)


def print_row(*texts: str) -> None:
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def time_kind(name: str, options: argparse.Namespace) -> None:
    kind = KINDS[name]
    counts = {size: n for size, n in zip(SIZES, kind.sizes, strict=False) if size in options.size}
    unit = "tables" if kind.sizes == TABLES else "rows"
    with ExitStack() as stack:
        build = kind.write
        if kind.server:
            build = partial(build, server=stack.enter_context(running(kind.server)))
        for size, count in counts.items():
            left_out = {
                each for each in COMMANDS if not options.all and is_repeat(name, size, each)
            }
            with TemporaryDirectory() as folder, chdir(folder):
                source = build(count, Path(folder))
                Path(_CONFIG).write_text(f"version = 1\n{FORECAST}")
                print_row(name, f"{count:,} {unit}", *cells(kind, source, left_out, options))


def time_without_source(options: argparse.Namespace) -> None:
    floor = seconds([FLOORS, "nothing", ""], options, options.cpu)
    times = (seconds(["-m", "schemalint", *each], options, options.cpu) for each in WITHOUT_SOURCE)
    print_header("Floor", *(f"`{' '.join(each)}`" for each in WITHOUT_SOURCE))
    print_row(cell(floor, None, options.timeout), *(cell(t, floor, options.timeout) for t in times))
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sources = ["none", *KINDS]
    parser.add_argument("--source", nargs="+", choices=sources, default=sources)
    parser.add_argument("--command", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each cell")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine")
    parser.add_argument("--all", action="store_true", help="leave out no cell")
    options = parser.parse_args()
    if "none" in options.source:
        time_without_source(options)
    print_header("Source", "Size", "Floor", *options.command)
    for name in (name for name in options.source if name in KINDS):
        time_kind(name, options)


if __name__ == "__main__":
    main()
