"""An audit: the static stage, then labels, neighbourhoods and the model probes."""

from collections.abc import Callable
from dataclasses import replace

from schemalint import verdict
from schemalint.engines.engine import Engine
from schemalint.errors import needs_extra
from schemalint.graph import Reach
from schemalint.model.report import Stage
from schemalint.model.schema import Skipped
from schemalint.model.task import Task, TaskType
from schemalint.pipeline.lint import TaskOutcome, lint_task
from schemalint.pipeline.triage import Triage
from schemalint.probes.cells import fetch_cells
from schemalint.probes.integrity import verify_structure
from schemalint.probes.labels import build_labels
from schemalint.probes.sampling import sample_neighbourhoods
from schemalint.project import Project

_STEPS_PER_TASK = 7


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
    ) -> None:
        self.project, self.engine, self.model, self.seed = project, engine, model, seed
        self.schema = project.source.schema
        self.triage = triage
        self._progress = progress

    def run(self) -> list[TaskOutcome]:
        self._progress("checking keys and clocks", 0)
        tasks = self.project.tasks
        reached = {table for task in tasks for table in Reach(self.schema, task).routes}
        tables = [name for name, t in self.schema.tables.items() if name in reached and t.has_rows]
        self.schema.skipped += verify_structure(self.engine, self.schema, tables)
        return [self._audit(task, self._stepper(index)) for index, task in enumerate(tasks)]

    def _stepper(self, index: int) -> Callable[[str], None]:
        tasks, steps = self.project.tasks, iter(range(_STEPS_PER_TASK))

        def step(doing: str) -> None:
            done = index + next(steps, _STEPS_PER_TASK) / _STEPS_PER_TASK
            self._progress(f"{tasks[index].name}: {doing}", done / len(tasks))

        return step

    def _audit(self, task: Task, step: Callable[[str], None]) -> TaskOutcome:
        static, reach = (
            lint_task(self.project, task, self.triage.selection),
            Reach(self.schema, task),
        )
        skipped, result = list(static.skipped), None
        # A suppressed column is no leak to the user, so the clean model keeps it.
        findings = self.triage.suppress(static.findings)
        step("reading labels")
        labels = build_labels(self.engine, reach, self.seed)

        if why := self._why_no_model(labels.type):
            skipped.append(Skipped(f"the model stage of {task.name}", why))
        else:
            step("sampling neighbourhoods")
            seeds = labels.sample(self.engine, self.seed)
            sample = sample_neighbourhoods(self.engine, reach, seeds, self.seed)
            tables = fetch_cells(self.engine, reach, sample)
            skipped += sample.skipped
            step("loading the model")
            with needs_extra("probes", "The model stage"):
                from schemalint.probes.model import probe_with_model
            result, findings = probe_with_model(
                reach,
                sample,
                tables,
                findings,
                classes=labels.classes,
                seed=self.seed,
                progress=step,
            )

        ranking = verdict.rank_columns(verdict.worst_first(findings), result)
        report = replace(
            static.report, type=labels.type, labels=labels.counts, model=result, ranking=ranking
        )
        stages = frozenset(Stage) if result else frozenset([Stage.SCHEMA, Stage.ROWS])
        return TaskOutcome(report, findings, skipped, stages)

    def _why_no_model(self, task_type: TaskType) -> str | None:
        if task_type in (TaskType.MULTILABEL, TaskType.RECOMMENDATION):
            return f"there is no head for {task_type} tasks"
        return None if self.model else "--no-model was given"
