"""Replay a folder of migrations one at a time, and list those that the hook would have blocked.

    python benchmarks/replay.py MIGRATIONS --config schemalint.toml [--dialect postgres]

Each version is compared with the one before it, as `check --since` compares them.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from schemalint.config.file import load_config
from schemalint.config.settings import Config
from schemalint.model.finding import Finding, Severity
from schemalint.model.schema import Schema
from schemalint.pipeline.history import state_of
from schemalint.sources.ddl import migration_files
from schemalint.triage.since import Since, State
from schemalint.triage.subjects import divide


def replay(
    folder: Path, dialect: str | None, config: Config
) -> Iterator[tuple[Path, bool, list[Finding]]]:
    """Each migration, whether a task was checked after it, and the leaks it introduced."""
    scripts = migration_files(folder)
    before = State(Schema())
    for count, script in enumerate(scripts, 1):
        after = state_of([str(path) for path in scripts[:count]], dialect, config, {})
        tasks = [result.task for result in after.tasks]
        since = Since("the last migration", before, after.schema, tasks, Severity.WARNING)
        introduced, _ = divide(after.findings, after.schema, since.judge)
        yield script, bool(tasks), [finding for finding in introduced if finding.is_leak]
        before = after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("migrations", type=Path)
    parser.add_argument("--config", type=Path, required=True, help="declares the task")
    parser.add_argument("--dialect")
    arguments = parser.parse_args()
    config = load_config(arguments.config, isolated=False)

    total = checked = blocked = 0
    for script, has_task, leaks in replay(
        arguments.migrations, arguments.dialect or config.dialect, config
    ):
        total, checked, blocked = total + 1, checked + has_task, blocked + bool(leaks)
        if leaks:
            print(script.relative_to(arguments.migrations), flush=True)
        for leak in leaks:
            print(f"  {leak.severity}[{leak.rule}] {leak.message}", flush=True)
    print(f"{total} migrations, {checked} with a task, {blocked} blocked ({blocked / total:.1%})")


if __name__ == "__main__":
    main()
