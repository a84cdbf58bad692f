"""An audit, from the sources to the report."""

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Unpack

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
from schemalint.project import Project, load_project
from schemalint.sources import read_sources
from schemalint.sources.given import LONE_FRAME, Sources, sort_sources

if TYPE_CHECKING:
    from schemalint.engines.engine import Engine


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
    auditing = Auditing(model, encoder, head, device, seed)
    tell = progress or no_progress
    tell("reading the sources", 0)
    project = load_project(sources, options)
    with closing(project.source):
        connect = rows_and_task(project, "An audit")
        with closing(connect()) as engine:
            return auditing.run(project, engine, options, tell, previous)


class Auditing:
    """The settings of an audit, checked before any source is read."""

    def __init__(
        self, model: bool, encoder: str | None, head: str | None, device: str, seed: int
    ) -> None:
        self.model, self.seed = model, checked_seed(seed)
        self._spec = ModelSpec.parse(encoder, head, device)
        self._recorded = {"model": model, "encoder": encoder, "head": head, "device": device}

    def run(
        self,
        project: Project,
        engine: "Engine",
        options: Options,
        progress: Progress,
        previous: Sources = (),
    ) -> Report:
        triage = Triage(project, options)
        with needs_extra("probes", "An audit"):
            from schemalint.pipeline.audit import Auditor
            from schemalint.probes.evidence.case import Snapshot

        with ExitStack() as stack:
            snapshot = older = None
            if inputs := sort_sources(previous, next(iter(project.inputs.frames), LONE_FRAME)):
                dialect = options.get("dialect") or project.config.dialect
                older = read_sources(inputs, dialect, project.config.files)
                if older.connect is None:
                    raise SourceError(
                        "--previous needs rows, and DDL has none. Give an older export."
                    )
                snapshot = Snapshot(older.schema, stack.enter_context(closing(older.connect())))
            outcomes = Auditor(
                project,
                engine,
                triage,
                model=self.model,
                seed=self.seed,
                progress=progress,
                previous=snapshot,
                spec=self._spec,
            ).run()
        older_names = older.names if older else []
        return as_result(
            Report,
            triage.report("audit", outcomes),
            seed=self.seed,
            fingerprint=take_fingerprint(project.source, engine, reached_tables(project)),
            options=recorded_options(project, options, **self._recorded, previous=older_names),
        )
