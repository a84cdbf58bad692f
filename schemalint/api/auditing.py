"""An audit, from the sources to the report."""

from contextlib import ExitStack, closing
from typing import Unpack

from schemalint.api.arguments import (
    Progress,
    checked,
    checked_seed,
    no_progress,
    rows_and_task,
    spelled_out,
)
from schemalint.api.provenance import reached_tables, recorded_options
from schemalint.api.results import Report
from schemalint.api.views import as_result
from schemalint.errors import SourceError, needs_extra
from schemalint.model.predictor import ModelSpec
from schemalint.pipeline.fingerprint import take_fingerprint
from schemalint.pipeline.triage import Options, Triage
from schemalint.project import load_project
from schemalint.sources import read_sources
from schemalint.sources.given import LONE_FRAME, Sources, sort_sources


@spelled_out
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
    """Find leaks in the schema and the rows, and measure what they do to a model.

    Sources and options are those of `check`. `model=False` reads the rows but fits no model.
    `previous` is an older export of the same data, to find the cells that change. `progress` is
    called with what is being done and the share that is done.
    """
    checked(options, Options)
    spec, seed = ModelSpec.parse(encoder, head, device), checked_seed(seed)
    tell = progress or no_progress
    tell("reading the sources", 0)
    project = load_project(sources, options)
    with closing(project.source), ExitStack() as stack:
        connect = rows_and_task(project, "An audit")
        triage = Triage(project, options)
        with needs_extra("probes", "An audit"):
            from schemalint.pipeline.audit import Auditor
            from schemalint.probes.evidence.case import Snapshot

        snapshot = older = None
        if inputs := sort_sources(previous, next(iter(project.inputs.frames), LONE_FRAME)):
            dialect = options.get("dialect") or project.config.dialect
            older = read_sources(inputs, dialect, project.config.files)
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
        fingerprint = take_fingerprint(project.source, engine, reached_tables(project))
    recorded = recorded_options(project, options, encoder=encoder, head=head, device=device)
    return as_result(
        Report,
        triage.report("audit", outcomes),
        seed=seed,
        fingerprint=fingerprint,
        options=recorded | {"model": model, "previous": older.names if older else []},
    )
