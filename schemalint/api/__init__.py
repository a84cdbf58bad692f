"""The functions behind the commands. Their keywords are the command line's options."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack, cast

from schemalint.errors import ConfigError, SourceError, needs_extra, suggestion
from schemalint.model.predictor import ModelSpec
from schemalint.model.report import Report
from schemalint.model.schema import Schema
from schemalint.pipeline.lint import lint_task
from schemalint.pipeline.manuals import manuals
from schemalint.pipeline.triage import Options, Triage
from schemalint.project import Project, ProjectOptions, SourceOptions, load_project
from schemalint.sources import read_sources

if TYPE_CHECKING:
    from schemalint.engines.engine import Engine
    from schemalint.model.study import Study

__all__ = ["Options", "audit", "check", "manuals", "read_schema", "stress"]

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
    encoder: str | None = None,
    head: str | None = None,
    device: str = "cpu",
    seed: int = 0,
    previous: Sources = (),
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Report:
    """Run the static rules, then probe the rows. `previous` is an older export of them."""
    _refuse_unknown(options, Options.__optional_keys__)
    spec = ModelSpec.parse(encoder, head, device)
    tell = progress or (lambda doing, done: None)
    tell("reading the sources", 0)
    sources = _specs(sources)
    project = load_project(sources, options)
    connect = _rows_and_task(project, "An audit")
    triage = Triage(project, sources, options)
    with needs_extra("probes", "An audit"):
        from schemalint.pipeline.audit import Auditor
        from schemalint.probes.evidence.case import Snapshot

    with ExitStack() as stack:
        snapshot = None
        if specs := _specs(previous or ()):
            dialect = options.get("dialect") or project.config.dialect
            older = read_sources(specs, dialect, project.config.files)
            if older.connect is None:
                raise SourceError("--previous needs rows, and DDL has none. Give an older export.")
            snapshot = Snapshot(older.schema, stack.enter_context(closing(older.connect())))
        engine = stack.enter_context(closing(connect()))
        outcomes = Auditor(
            project,
            engine,
            triage,
            model=model,
            seed=seed,
            progress=tell,
            previous=snapshot,
            spec=spec,
        ).run()
    return replace(triage.report("audit", outcomes), seed=seed)


def stress(
    sources: Sources = (),
    *,
    conditions: str | Sequence[str] = (),
    encoder: str | Sequence[str] = (),
    head: str | Sequence[str] = (),
    device: str = "cpu",
    repeats: int = 1,
    seed: int = 0,
    known_leaks: str | Sequence[str] | None = None,
    resume: bool = True,
    progress: Progress | None = None,
    **options: Unpack[ProjectOptions],
) -> "Study":
    """Plant leakers, measure what they do to each model, and score the detectors.

    The first encoder and head are the baseline; each further one replaces its part of that.
    `known_leaks` names the columns to remove first, in place of the config's and an audit's.
    """
    from schemalint.model.study import CONDITIONS, DEFAULT_CONDITIONS

    _refuse_unknown(options, ProjectOptions.__optional_keys__)
    conditions = _several(conditions) or DEFAULT_CONDITIONS
    for name in conditions:
        if name not in CONDITIONS:
            raise ConfigError(f"There is no condition {name}. {suggestion(name, CONDITIONS)}")
    if repeats < 1:
        raise ConfigError(f"repeats must be 1 or more, not {repeats}.")
    models = _one_change_at_a_time(_several(encoder), _several(head), device)
    tell = progress or (lambda doing, done: None)
    tell("reading the sources", 0)
    sources = _specs(sources)
    project = load_project(sources, options)
    connect = _rows_and_task(project, "A stress study")
    find = project.source.schema.find_column
    leaks = None if known_leaks is None else [find(name) for name in _several(known_leaks)]
    with needs_extra("probes", "A stress study"):
        from schemalint.pipeline.stress import Stresser

    with closing(connect()) as engine:
        return Stresser(
            project,
            engine,
            sources or project.config.sources,
            conditions=conditions,
            models=models,
            repeats=repeats,
            seed=seed,
            known_leaks=leaks,
            resume=resume,
            progress=tell,
        ).run()


def read_schema(sources: Sources = (), **options: Unpack[SourceOptions]) -> Schema:
    """What was read, with declared and inferred keys and time columns."""
    _refuse_unknown(options, SourceOptions.__optional_keys__)
    return load_project(_specs(sources), cast(ProjectOptions, options)).source.schema


def _rows_and_task(project: Project, job: str) -> "Callable[[], Engine]":
    if project.source.connect is None:
        raise SourceError(
            f"{job} needs rows, and DDL has none. Add the data files to the sources, give a "
            "database instead, or run check."
        )
    if not project.tasks:
        raise ConfigError(
            f"{job} needs a task. Give --target TABLE.COLUMN, or declare a task in the config."
        )
    return project.source.connect


def _one_change_at_a_time(encoders: list[str], heads: list[str], device: str) -> list[ModelSpec]:
    encoder, head = next(iter(encoders), None), next(iter(heads), None)
    pairs = [(encoder, head), *((e, head) for e in encoders), *((encoder, h) for h in heads)]
    return list(dict.fromkeys(ModelSpec.parse(*pair, device) for pair in pairs))


def _several(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _specs(sources: Sources) -> list[str]:
    several = [sources] if isinstance(sources, str | os.PathLike) else sources
    return [os.fspath(source) for source in several]


def _refuse_unknown(options: Collection[str], known: Collection[str]) -> None:
    for name in options:
        if name not in known:
            raise TypeError(f"There is no option {name}. {suggestion(name, sorted(known))}")
