"""The functions behind the commands. Their keywords are the command line's options."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Unpack, cast

from schemalint.errors import ConfigError, SourceError, needs_extra, suggestion
from schemalint.model.report import Report
from schemalint.model.schema import Schema
from schemalint.pipeline.lint import lint_task
from schemalint.pipeline.manuals import manuals
from schemalint.pipeline.triage import Options, Triage
from schemalint.project import ProjectOptions, SourceOptions, load_project

__all__ = ["Options", "audit", "check", "manuals", "read_schema"]

Progress = Callable[[str, float], None]


def check(sources: Sequence[str] = (), **options: Unpack[Options]) -> Report:
    """Run the static rules, or survey the schema where there is no task. No row is read."""
    _refuse_unknown(options, Options.__optional_keys__)
    project = load_project(sources, options)
    triage = Triage(project, sources, options)
    outcomes = [lint_task(project, task, triage.selection) for task in project.tasks]
    return triage.report("check", outcomes)


def audit(
    sources: Sequence[str] = (),
    *,
    model: bool = True,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Report:
    """Run the static rules, then probe the rows."""
    _refuse_unknown(options, Options.__optional_keys__)
    tell = progress or (lambda doing, done: None)
    tell("reading the sources", 0)
    project = load_project(sources, options)
    if project.source.connect is None:
        raise SourceError(
            "An audit needs rows, and DDL has none. Add the data files to the sources, give a "
            "database instead, or run check."
        )
    if not project.tasks:
        raise ConfigError(
            "An audit needs a task. Give --target TABLE.COLUMN, or declare a task in the config."
        )
    triage = Triage(project, sources, options)
    with needs_extra("probes", "An audit"):
        from schemalint.pipeline.audit import Auditor

    with closing(project.source.connect()) as engine:
        outcomes = Auditor(project, engine, triage, model=model, seed=seed, progress=tell).run()
    return replace(triage.report("audit", outcomes), seed=seed)


def read_schema(sources: Sequence[str] = (), **options: Unpack[SourceOptions]) -> Schema:
    """What was read, with declared and inferred keys and time columns."""
    _refuse_unknown(options, SourceOptions.__optional_keys__)
    return load_project(sources, cast(ProjectOptions, options)).source.schema


def _refuse_unknown(options: Collection[str], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            raise TypeError(f"There is no option {name}. {suggestion(name, sorted(known))}")
