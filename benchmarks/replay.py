"""Replay a folder of migrations one at a time, and list those that the hook would have blocked.

    python benchmarks/replay.py MIGRATIONS --config schemalint.toml --dialect postgres

Each version is compared with the one before it, as `check --since` compares them.
"""

import argparse
import multiprocessing
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from schemalint.config.file import load_config
from schemalint.config.settings import Config
from schemalint.model.finding import Finding, Severity
from schemalint.model.schema import Schema
from schemalint.pipeline.history import state_of
from schemalint.rules import manuals
from schemalint.sources.ddl import migration_files
from schemalint.sources.ddl.catalog import Catalog
from schemalint.sources.ddl.dialects import known_dialect
from schemalint.sources.ddl.resolution import resolve
from schemalint.sources.ddl.script import Script
from schemalint.sources.ddl.statements import apply_script
from schemalint.sources.source import Source
from schemalint.triage.since import Since, State
from schemalint.triage.subjects import divide


def replay(
    folder: Path, dialect: str, config: Config
) -> Iterator[tuple[Path, bool, list[Finding]]]:
    """Each migration, whether a task was checked after it, and the leaks it introduced."""
    catalog, before = Catalog(known_dialect(dialect)), State(Schema())
    for path in migration_files(folder):
        apply_script(catalog, Script(str(path), path.read_text("utf-8-sig"), catalog.dialect))
        after = _state(catalog, config)
        tasks = [result.task for result in after.tasks]
        since = Since("the last migration", before, after.schema, tasks, Severity.WARNING)
        introduced, _ = divide(after.findings, after.schema, since.judge)
        yield path, bool(tasks), [finding for finding in introduced if finding.is_leak]
        before = after


def _state(catalog: Catalog, config: Config) -> State:
    """Resolving changes a catalog, so a fork does it. Reading afresh would take quadratic time."""

    def check(pipe: Connection) -> None:
        pipe.send(state_of(Source([], resolve(catalog)), config, {}, frozenset(manuals())))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    multiprocessing.get_context("fork").Process(target=check, args=[sender]).start()
    sender.close()
    return receiver.recv()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("migrations", type=Path)
    parser.add_argument("--config", type=Path, required=True, help="declares the task")
    parser.add_argument("--dialect", required=True)
    arguments = parser.parse_args()
    config = load_config(arguments.config, isolated=False)

    total = checked = blocked = 0
    for script, has_task, leaks in replay(arguments.migrations, arguments.dialect, config):
        total, checked, blocked = total + 1, checked + has_task, blocked + bool(leaks)
        if leaks:
            print(script.relative_to(arguments.migrations), flush=True)
        for leak in leaks:
            print(f"  {leak.severity}[{leak.rule}] {leak.message}", flush=True)
    print(f"{total} migrations, {checked} with a task, {blocked} blocked ({blocked / total:.1%})")


if __name__ == "__main__":
    main()
