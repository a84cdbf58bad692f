"""A fix: audit, repair, and audit what was written, until nothing more can be done."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from schemalint.engines.engine import Engine
from schemalint.errors import SchemalintError
from schemalint.graph import Reach
from schemalint.model.finding import Finding
from schemalint.model.repair import Repair
from schemalint.model.report import HiddenBy, HiddenFinding, Report
from schemalint.pipeline.fix.output import Output
from schemalint.project import Project
from schemalint.repair.changes import changes, notes
from schemalint.repair.destination import staged
from schemalint.repair.layout import Form
from schemalint.repair.plan import Plan
from schemalint.repair.planning.feedback import take_back
from schemalint.repair.planning.planner import Planner
from schemalint.repair.planning.rhythm import Rhythm
from schemalint.repair.planning.situation import Situation
from schemalint.repair.planning.stamps import Stamps
from schemalint.rules.reasoning.reading import Reading

# Audits a project on an engine, or checks it where there is none. Told which round this is.
Examine = Callable[[Project, Engine | None, int], Report]

MOST_ROUNDS = 6  # a leak can hide behind a stronger one, but seldom behind several
_PASSED = "It passes in the source, whose constraints and comments the repair does not carry."


def repair(
    project: Project, engine: Engine | None, output: Path, examine: Examine, seed: int
) -> Repair:
    project = _under_known_names(project)
    before = _with_accepted(examine(project, engine, 0))
    schema, plan = project.source.schema, Plan()
    rows = engine and _remembering(engine)
    stamps, rhythm = Stamps(Reading(schema, project.vocabulary), rows), Rhythm(schema, rows)
    excused, findings = list(before.hidden), _to_repair(before)
    state = None  # of what was last written

    with staged(output) as folder, closing(_output(project, folder, seed, engine, output)) as saved:
        for round_ in range(1, MOST_ROUNDS + 1):
            for task in project.tasks:
                own = [finding for finding in findings if finding.task == task.name]
                Planner(Situation(plan, schema, task, saved.tasks, stamps, rhythm)).add(own)
            if state == (plan, excused):
                break
            layout = saved.write(plan, excused)
            state = deepcopy(plan), list(excused)
            after = _examine_output(saved, examine, round_)
            if round_ == MOST_ROUNDS:
                break
            findings = list(take_back(_to_repair(after), layout))
            passed = [
                f for f in findings if saved.form != Form.DATASET and _passed(f, project, before)
            ]
            excused += [HiddenFinding(finding, HiddenBy.CONFIG, _PASSED) for finding in passed]
            findings = [finding for finding in findings if finding not in passed]
        files = tuple(sorted(path.relative_to(folder).as_posix() for path in saved.files))

    again = ["schemalint", after.command, "--config", str(output / saved.config.name)]
    if len(saved.tasks) > len(project.tasks):
        again += [word for task in project.tasks for word in ("--task", task.name)]
    return Repair(
        before,
        replace(after, sources=(str(output),), patch=None),
        tuple(change for task in project.tasks for change in changes(task, layout)),
        output,
        files,
        (*saved.notes, *_left_out(project, saved, before, excused), *notes(layout, after)),
        shlex.join(again),
    )


def _remembering(engine: Engine) -> Engine:
    """Planning asks the same of the rows for each column, task and round."""
    from schemalint.engines.sharing import Sharing  # needs numpy, which a fix of DDL does without

    return Sharing(engine)


def _examine_output(saved: Output, examine: Examine, round_: int) -> Report:
    try:
        with closing((written := saved.open()).source):
            connect = written.source.connect
            return examine(written, connect() if connect else None, round_)
    except SchemalintError as error:
        raise SchemalintError(
            f"The repair could not be audited, so nothing was written. {error}"
        ) from error


def _left_out(
    project: Project, saved: Output, before: Report, excused: Sequence[HiddenFinding]
) -> Iterator[str]:
    served = {task.name for task in saved.tasks}
    if others := [task.name for task in project.all_tasks if task.name not in served]:
        yield f"The output is not for {', '.join(others)}, and may lack what they read."
    if rules := before.rules_left_out:
        yield f"What these rules would find is not repaired: {', '.join(rules)}."
    if passed := [
        ref for each in excused if each.reason == _PASSED for ref in each.finding.columns
    ]:
        names = ", ".join(map(str, dict.fromkeys(passed)))
        yield f"The config suppresses guesses about {names}, which passed in the source."


def _output(
    project: Project, folder: Path, seed: int, engine: Engine | None, final: Path
) -> Output:
    source = project.source
    if source.files or source.frames:
        from schemalint.pipeline.fix.copies import DatasetOutput, FilesOutput

        return (DatasetOutput if source.dataset else FilesOutput)(project, folder, seed)
    from schemalint.pipeline.fix.views import ViewsOutput

    return ViewsOutput(project, folder, seed, engine, final)


def _under_known_names(project: Project) -> Project:
    """A task that was chosen by its target keeps its own name, which its manifest goes by."""
    names = {task.target: task.name for task in reversed(project.all_tasks) if task.target}
    known = {task.name for task in project.all_tasks}
    tasks = [
        t if t.name in known or not t.target else replace(t, name=names[t.target])
        for t in project.tasks
    ]
    return replace(project, tasks=list({task.name: task for task in tasks}.values()))


def _with_accepted(report: Report) -> Report:
    """A baseline lists leaks that await their fix, unlike a suppression."""
    accepted = [hidden.finding for hidden in report.hidden if hidden.by == HiddenBy.BASELINE]
    others = tuple(hidden for hidden in report.hidden if hidden.by != HiddenBy.BASELINE)
    return replace(report, findings=(*report.findings, *accepted), hidden=others)


def _to_repair(report: Report) -> Sequence[Finding]:
    return [finding for finding in report.failures if finding.is_leak]


def _passed(finding: Finding, project: Project, before: Report) -> bool:
    """Whether it is a guess about columns that the first audit saw, knowing more, and let pass."""
    task = next(task for task in project.tasks if task.name == finding.task)
    flagged = {ref for leak in before.leaks if leak.task == task.name for ref in leak.columns}
    reach = Reach(project.source.schema, task)
    return finding.is_guess and all(
        reach.is_visible(ref.table) and ref not in flagged for ref in finding.columns
    )
