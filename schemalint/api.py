"""The functions behind the commands."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from schemalint import verdict
from schemalint.errors import ConfigError, SourceError, needs_extra
from schemalint.model.report import Report
from schemalint.model.schema import Schema, Skipped
from schemalint.pipeline.lint import TaskOutcome, lint_task
from schemalint.project import Project, load_project
from schemalint.rules import manuals

__all__ = ["audit", "check", "manuals", "read_schema"]

Progress = Callable[[str, float], None]


def check(
    sources: Sequence[str],
    *,
    target: str | None = None,
    tasks: Sequence[str] = (),
    hops: int | None = None,
    dialect: str | None = None,
    config: Path | None = None,
    isolated: bool = False,
) -> Report:
    """Run the static rules. No row is read."""
    project = load_project(
        sources,
        target=target,
        task_names=tasks,
        hops=hops,
        dialect=dialect,
        config=config,
        isolated=isolated,
    )
    return _report("check", project, [lint_task(project, task) for task in project.tasks])


def audit(
    sources: Sequence[str],
    *,
    target: str | None = None,
    tasks: Sequence[str] = (),
    hops: int | None = None,
    dialect: str | None = None,
    config: Path | None = None,
    isolated: bool = False,
    model: bool = True,
    seed: int = 0,
    progress: Progress | None = None,
) -> Report:
    """Run the static rules, then probe the rows."""
    tell = progress or (lambda doing, done: None)
    tell("reading the sources", 0)
    project = load_project(
        sources,
        target=target,
        task_names=tasks,
        hops=hops,
        dialect=dialect,
        config=config,
        isolated=isolated,
    )
    if project.source.connect is None:
        raise SourceError(
            "An audit needs rows, and DDL has none. Add the data files to the sources, give a "
            "database instead, or run check."
        )
    if not project.tasks:
        raise ConfigError(
            "An audit needs a task. Give --target TABLE.COLUMN, or declare a task in the config."
        )
    with needs_extra("probes", "An audit"):
        from schemalint.pipeline.audit import Auditor

    with closing(project.source.connect()) as engine:
        outcomes = Auditor(project, engine, model=model, seed=seed, progress=tell).run()
    return replace(_report("audit", project, outcomes), seed=seed)


def read_schema(
    sources: Sequence[str],
    *,
    dialect: str | None = None,
    config: Path | None = None,
    isolated: bool = False,
) -> Schema:
    """What was read, with declared and inferred keys and time columns."""
    project = load_project(
        sources,
        target=None,
        task_names=(),
        hops=None,
        dialect=dialect,
        config=config,
        isolated=isolated,
    )
    return project.source.schema


def _report(command: str, project: Project, outcomes: Sequence[TaskOutcome]) -> Report:
    schema = project.source.schema
    skipped = [*schema.skipped, *(item for outcome in outcomes for item in outcome.skipped)]
    if not outcomes:
        skipped.append(Skipped("every rule", "there is no task; give --target TABLE.COLUMN"))
    return Report(
        command=command,
        sources=tuple(project.source.names),
        schema=schema,
        tasks=tuple(outcome.report for outcome in outcomes),
        findings=tuple(f for outcome in outcomes for f in verdict.worst_first(outcome.findings)),
        skipped=tuple(dict.fromkeys(skipped)),
    )
