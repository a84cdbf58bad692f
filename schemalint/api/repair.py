"""A fix, from the sources to the repaired copy and its audit."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, Unpack, cast

from schemalint.api.arguments import Progress, checked, no_progress, require_task, spelled_out
from schemalint.api.auditing import Auditing
from schemalint.api.checking import check_project
from schemalint.api.results import Report
from schemalint.api.views import Result, as_result, saved
from schemalint.model import repair as data
from schemalint.pipeline.fix import repair
from schemalint.pipeline.triage import Options, SelectionOptions
from schemalint.project import FilePath, Project, load_project
from schemalint.repair.destination import check_output
from schemalint.reports.repair import render_repair, repair_headline, repair_json
from schemalint.sources.given import Sources

if TYPE_CHECKING:
    from schemalint.engines.engine import Engine
    from schemalint.reports.frames import Records


class Repair(Result, data.Repair):
    """What was changed, with the audits `before` and `after`. `print` gives the whole report."""

    before: Report
    after: Report

    def assert_clean(self) -> None:
        """Raise AssertionError if the audit of the repair still fails."""
        __tracebackhide__ = True
        self.after.assert_clean()

    def to_json(self, path: FilePath | None = None) -> str:
        """As `--format json`; also written to `path`, if given."""
        return saved(repair_json(self), path, self.before.sources)

    def __bool__(self) -> NoReturn:
        raise TypeError("A repair is neither true nor false. Call repair.assert_clean().")

    def __str__(self) -> str:
        from schemalint.reports.page import Page

        return render_repair(self, Page()).rstrip("\n")

    def _repr_html_(self) -> str:
        from schemalint.reports.html import repair_fragment

        return repair_fragment(self)

    def _brief(self) -> str:
        return repair_headline(self)

    def _records(self) -> "Records":
        from schemalint.reports.frames import change_records

        return change_records(self)


@spelled_out
def fix(
    sources: Sources = (),
    *,
    output: FilePath,
    model: bool = True,
    encoder: str | None = None,
    head: str | None = None,
    device: str = "cpu",
    seed: int = 0,
    previous: Sources = (),
    progress: Progress | None = None,
    **options: Unpack[SelectionOptions],
) -> Repair:
    """Write a repair into the new folder `output`, and audit it. The source is never changed.

    Files, frames and RelBench folders give a copy; a database or DDL gives point-in-time views.
    The other arguments are those of `audit`.
    """
    checked(options, SelectionOptions)
    auditing, folder = Auditing(model, encoder, head, device, seed), Path(output)
    check_output(folder)
    tell = progress or no_progress
    tell("reading the sources", 0)
    project = load_project(sources, options)

    def examine(subject: Project, engine: "Engine | None", round_: int) -> Report:
        given = cast(Options, {**options, "exit_zero": False})
        if round_:  # the repair has a config of its own
            given.update({"config": subject.config.path, "dialect": None, "target": None})
        if engine is None:
            return check_project(subject, given)
        what, start = ("the repair", 1 - 0.5**round_) if round_ else ("the source", 0)

        def tell_part(doing: str, done: float) -> None:
            tell(f"{what}: {doing}", start + done * (1 - start) / 2)

        return auditing.run(subject, engine, given, tell_part, () if round_ else previous)

    with closing(project.source), ExitStack() as stack:
        require_task(project, "A fix")
        check_output(folder, [*project.source.names, *filter(None, [project.source.dataset])])
        connect = project.source.connect
        engine = stack.enter_context(closing(connect())) if connect else None
        return as_result(Repair, repair(project, engine, folder, examine, auditing.seed))
