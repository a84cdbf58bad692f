"""The functions behind the commands. Their keywords are the command line's options."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Unpack, cast

from schemalint.errors import ConfigError, SourceError, needs_extra, suggestion
from schemalint.model.report import Report
from schemalint.model.schema import Schema
from schemalint.pipeline.lint import lint_task
from schemalint.pipeline.manuals import manuals
from schemalint.pipeline.triage import Options, Triage
from schemalint.project import ProjectOptions, SourceOptions, load_project
from schemalint.sources import read_sources

__all__ = ["Options", "audit", "check", "manuals", "read_schema"]

Progress = Callable[[str, float], None]
Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]  # one, or several


def check(sources: Sources = (), **options: Unpack[Options]) -> Report:
    """Run the static rules, or survey the schema where there is no task. No row is read."""
    _refuse_unknown(options, Options.__optional_keys__)
    sources = _specs(sources)
    project = load_project(sources, options)
    triage = Triage(project, sources, options)
    outcomes = [lint_task(project, task, triage.selection) for task in project.tasks]
    return triage.report("check", outcomes)


def audit(
    sources: Sources = (),
    *,
    model: bool = True,
    seed: int = 0,
    previous: Sources = (),
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Report:
    """Run the static rules, then probe the rows. `previous` is an older export of them."""
    _refuse_unknown(options, Options.__optional_keys__)
    tell = progress or (lambda doing, done: None)
    tell("reading the sources", 0)
    sources = _specs(sources)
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
        from schemalint.probes.evidence.case import Snapshot

    with ExitStack() as stack:
        snapshot = None
        if specs := _specs(previous or ()):
            older = read_sources(specs, options.get("dialect") or project.config.dialect)
            if older.connect is None:
                raise SourceError("--previous needs rows, and DDL has none. Give an older export.")
            snapshot = Snapshot(older.schema, stack.enter_context(closing(older.connect())))
        engine = stack.enter_context(closing(project.source.connect()))
        outcomes = Auditor(
            project, engine, triage, model=model, seed=seed, progress=tell, previous=snapshot
        ).run()
    return replace(triage.report("audit", outcomes), seed=seed)


def read_schema(sources: Sources = (), **options: Unpack[SourceOptions]) -> Schema:
    """What was read, with declared and inferred keys and time columns."""
    _refuse_unknown(options, SourceOptions.__optional_keys__)
    return load_project(_specs(sources), cast(ProjectOptions, options)).source.schema


def _specs(sources: Sources) -> list[str]:
    several = [sources] if isinstance(sources, str | os.PathLike) else sources
    return [os.fspath(source) for source in several]


def _refuse_unknown(options: Collection[str], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            raise TypeError(f"There is no option {name}. {suggestion(name, sorted(known))}")
