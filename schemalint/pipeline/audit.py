"""An audit: the static stage, then evidence from the rows, then the model probes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from schemalint import verdict
from schemalint.engines.engine import Engine
from schemalint.engines.sharing import Sharing
from schemalint.errors import needs_extra
from schemalint.graph import Reach
from schemalint.model.finding import Finding
from schemalint.model.predictor import RIDGE, ModelSpec
from schemalint.model.report import Stage
from schemalint.model.schema import Skipped
from schemalint.model.task import Task, TaskType
from schemalint.pipeline.lint import TaskOutcome, lint_task, placed
from schemalint.pipeline.together import Step, run_together
from schemalint.pipeline.triage import Triage
from schemalint.probes.cells import fetch_cells
from schemalint.probes.evidence import CHECKS
from schemalint.probes.evidence.case import Case, Snapshot
from schemalint.probes.evidence.tools.strength import suspicion
from schemalint.probes.integrity import verify_structure
from schemalint.probes.labels import build_labels
from schemalint.probes.sampling import sample_neighbourhoods
from schemalint.project import Project

_STEPS_PER_TASK = 8


class Auditor:
    def __init__(
        self,
        project: Project,
        engine: Engine,
        triage: Triage,
        *,
        model: bool,
        seed: int,
        progress: Callable[[str, float], None],
        previous: Snapshot | None = None,
        spec: ModelSpec = ModelSpec(),
    ) -> None:
        self.project, self.model, self.seed = project, model, seed
        self.engine = engine if isinstance(engine, Sharing) else Sharing(engine)
        self.schema = project.source.schema
        self.triage, self.previous, self.spec = triage, previous, spec
        if previous is None:
            triage.not_run.add("changed-cell")
        self._progress = progress
        self._steps: Counter[int] = Counter()  # begun, by task

    def run(self) -> list[TaskOutcome]:
        self._progress("checking keys and clocks", 0)
        tasks = self.project.tasks
        reached = {table for task in tasks for table in Reach(self.schema, task).routes}
        tables = [name for name, t in self.schema.tables.items() if name in reached and t.has_rows]
        self.schema.skipped += verify_structure(self.engine, self.schema, tables)
        # Other models take every core and much memory, and need not be safe on threads.
        is_heavy = self.model and self.spec != ModelSpec()
        if len(tasks) == 1 or is_heavy or not self.engine.is_concurrent:
            return [self._audit(task, partial(self._on_step, i)) for i, task in enumerate(tasks)]
        if self.model:
            import scipy.special  # noqa: F401  # it would trip over a torch that is half imported
        jobs = [partial(self._audit, task) for task in tasks]
        return run_together(jobs, self._on_step, self.engine.interrupt)

    def _on_step(self, index: int, doing: str) -> None:
        tasks, steps = self.project.tasks, self._steps
        self._progress(
            f"{tasks[index].name}: {doing}", steps.total() / _STEPS_PER_TASK / len(tasks)
        )
        steps[index] = min(steps[index] + 1, _STEPS_PER_TASK)

    def _audit(self, task: Task, step: Step) -> TaskOutcome:
        static = lint_task(self.project, task, self.triage.selection)
        case = self._investigate(task, static, step)
        findings = verdict.merge(case.findings, case.clearances)
        skipped, result = [*static.skipped, *case.sample.skipped, *case.skipped], None
        if why := self._why_no_model(case.labels.type):
            skipped.append(Skipped(f"the model stage of {task.name}", why))
        else:
            step("loading the model")
            with needs_extra("probes", "The model stage"):
                from schemalint.probes.model import probe_with_model
            result, findings = probe_with_model(
                case.reach,
                case.sample,
                case.tables,
                findings,
                spec=self.spec,
                classes=case.labels.classes,
                seed=self.seed,
                progress=step,
            )
            if result.effect and self.spec.head != RIDGE:
                what = f"fitting {result.head} for each finding of {task.name}"
                why = "each finding's effect and the removal steps are the ridge head's"
                skipped.append(Skipped(what, why))

        ranking = verdict.rank_columns(case.reach, findings, suspicion(case), result)
        report = replace(
            static.report,
            type=case.labels.type,
            labels=case.labels.counts,
            model=result,
            ranking=ranking,
        )
        stages = frozenset(Stage) if result else frozenset([Stage.SCHEMA, Stage.ROWS])
        return TaskOutcome(report, findings, skipped, stages)

    def _investigate(self, task: Task, static: TaskOutcome, step: Step) -> Case:
        engine, reach = self.engine, Reach(self.schema, task)
        step("reading labels")
        labels = build_labels(engine, reach, self.seed)
        step("sampling neighbourhoods")
        sample = sample_neighbourhoods(engine, reach, labels.sample(engine, self.seed), self.seed)
        tables = fetch_cells(engine, reach, sample)
        step("checking the rows")
        case = Case(
            engine, reach, labels, sample, tables, self.project.vocabulary, previous=self.previous
        )
        # A suppressed column is no leak to the user: it accuses no other, and stays in the model.
        case.run(
            (check for check in CHECKS if check in self.triage.selection),
            self.triage.suppress(static.findings),
            self._keep,
        )
        return case

    def _keep(self, finding: Finding) -> list[Finding]:
        if finding.rule not in self.triage.selection:
            return []
        return self.triage.suppress([finding if finding.columns else placed(self.project, finding)])

    def _why_no_model(self, task_type: TaskType) -> str | None:
        if task_type in (TaskType.MULTILABEL, TaskType.RECOMMENDATION):
            return f"there is no head for {task_type} tasks"
        return None if self.model else "--no-model was given"
