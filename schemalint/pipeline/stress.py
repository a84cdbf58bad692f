"""A stress study: take the known leaks out, plant ours, and measure."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from schemalint.engines.engine import Engine
from schemalint.engines.sharing import Sharing
from schemalint.errors import DataError
from schemalint.graph import Reach
from schemalint.model.finding import Action
from schemalint.model.predictor import ModelSpec
from schemalint.model.schema import ColumnRef, Skipped
from schemalint.model.study import NATIVE, ConditionResult, Leaker, Study, TaskStudy
from schemalint.model.task import Task, TaskType
from schemalint.pipeline.audit import Auditor
from schemalint.pipeline.triage import Triage
from schemalint.probes.integrity import verify_structure
from schemalint.probes.labels import Labels, build_labels
from schemalint.probes.model.scoring import AmountScorer, ClassScorer
from schemalint.probes.stress.conditions import active_leakers, native
from schemalint.probes.stress.journal import Journal, digest, file_stamps
from schemalint.probes.stress.metrics import summarise
from schemalint.probes.stress.planting import Planted, plant
from schemalint.probes.stress.study import Plan, run_conditions
from schemalint.project import Project

Progress = Callable[[str, float], None]


class Stresser:
    def __init__(
        self,
        project: Project,
        engine: Engine,
        *,
        conditions: Sequence[str],
        models: Sequence[ModelSpec],
        repeats: int,
        seed: int,
        known_leaks: Iterable[ColumnRef] | None,
        resume: bool,
        progress: Progress,
    ) -> None:
        self.project, self.schema = project, project.source.schema
        self.engine = Sharing(engine)  # a study samples what its audit has just sampled
        self._conditions, self._seed, self._progress = conditions, seed, progress
        self._given = None if known_leaks is None else frozenset(known_leaks)
        self._skipped: list[Skipped] = []
        inputs = project.inputs
        paths = [Path(s).resolve() for s in (inputs.specs if inputs else project.config.sources)]
        journal = Journal(self._journal_folder(paths) if resume else None)
        stamp = None if inputs.has_objects else _source_stamp(paths)
        self._plan = Plan(_by_name(models), repeats, journal, stamp)

    def run(self) -> Study:
        studied, plan = [], self._plan
        for index, task in enumerate(self.project.tasks):
            if study := self._study(task, partial(self._tell, index)):
                studied.append(study)
        skipped = dict.fromkeys([*self.schema.skipped, *self._skipped, *plan.journal.skipped])
        if not studied:
            reasons = "".join(f"\n  {what}: {why}" for what, why in dict.fromkeys(self._skipped))
            raise DataError(
                f"There is nothing to study. Choose another task or condition.{reasons}"
            )
        plan.journal.discard()
        return Study(
            sources=tuple(self.project.source.names),
            seed=self._seed,
            repeats=plan.repeats,
            models=tuple(plan.models),
            tasks=tuple(studied),
            summaries=summarise(studied),
            skipped=tuple(skipped),
        )

    def _tell(self, index: int, doing: str, done: float) -> None:
        tasks = self.project.tasks
        self._progress(f"{tasks[index].name}: {doing}", (index + done) / len(tasks))

    def _study(self, task: Task, tell: Progress) -> TaskStudy | None:
        tell("removing known leaks", 0)
        known = self._known_leaks(task) - {task.target}
        labels = build_labels(self.engine, Reach(self.schema, task), self._seed)
        if labels.type in (TaskType.MULTILABEL, TaskType.RECOMMENDATION):
            self._skipped.append(Skipped(task.name, f"there is no head for {labels.type} tasks"))
            return None

        tell("planting leakers", 0)
        setups = []
        if names := [name for name in self._conditions if name != NATIVE]:
            setups.append((plant(self.engine, self._reach(task, known), labels, self._seed), names))
        if NATIVE in self._conditions:
            setups.append((self._native(task, known, labels), [NATIVE]))
        results: dict[str, ConditionResult] = {}
        leakers: list[Leaker] = []
        for index, (planted, names) in enumerate(setups):
            self._skipped += [*planted.skipped, *planted.sample.skipped]
            if active := active_leakers(names, planted.leakers):
                share = partial(_tell_share, tell, index, len(setups))
                found, described = run_conditions(planted, active, self._plan, share)
                results, leakers = results | found, leakers + described
        if not results:
            return None
        metric = ClassScorer.metric if labels.classes else AmountScorer.metric
        return TaskStudy(task, labels.type, metric, tuple(sorted(known)), tuple(leakers), results)

    def _known_leaks(self, task: Task) -> frozenset[ColumnRef]:
        if self._given is not None:
            tables = [t for t in Reach(self.schema, task).routes if self.schema.tables[t].has_rows]
            self.schema.skipped += verify_structure(self.engine, self.schema, tables)
            return self._given
        project = replace(self.project, tasks=[task])
        [outcome] = Auditor(
            project,
            self.engine,
            Triage(project, {}),
            model=False,
            seed=self._seed,
            progress=lambda doing, done: None,
        ).run()
        found = set(task.not_known)
        for finding in (f for f in outcome.findings if f.is_leak):
            if finding.columns and finding.remedy.action != Action.FIX_LABEL:
                found.update(finding.columns)
            else:
                what = f"removing the {finding.rule} leak of task {task.name}"
                self._skipped.append(
                    Skipped(what, "it lies in no column; audit says how to fix it")
                )
        return frozenset(found)

    def _native(self, task: Task, known: frozenset[ColumnRef], labels: Labels) -> Planted:
        others = task.co_targets | {t.target for t in self.project.all_tasks if t.target}
        # The keys that lead to them stay too, though an audit may flag one for doing so.
        whole = Reach(self.schema, task)
        routes = [whole.route(ref.table) for ref in others if ref.table in whole.routes]
        keys = {ref for route in routes for step in route.steps for ref in step.key.refs}
        reach = self._reach(task, known - others - keys)
        planted = native(self.engine, reach, labels, others - task.known, self._seed)
        if not planted.leakers:
            why = "it sees no other target; declare them as tasks, or under entered_together"
            self._skipped.append(Skipped(f"the native condition of task {task.name}", why))
        return planted

    def _reach(self, task: Task, removed: frozenset[ColumnRef]) -> Reach:
        return Reach(self.schema, replace(task, unread=task.unread | removed))

    def _journal_folder(self, sources: Sequence[Path]) -> Path | None:
        cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(cache, "schemalint", "stress").resolve()
        if any(folder.is_relative_to(source) for source in sources):
            why = f"{folder} lies within a source; set XDG_CACHE_HOME to another folder"
            self._skipped.append(Skipped("saving steps to resume from", why))
            return None
        return folder


def _tell_share(tell: Progress, index: int, parts: int, doing: str, done: float) -> None:
    tell(doing, (index + done) / parts)


def _by_name(models: Sequence[ModelSpec]) -> dict[str, ModelSpec]:
    """Two checkpoints in different folders can share a name."""
    names = [model.name for model in models]
    return {
        name if names.count(name) == 1 else f"{name} #{index + 1}": models[index]
        for index, name in enumerate(names)
    }


def _source_stamp(sources: Sequence[Path]) -> str | None:
    if not all(map(os.path.exists, sources)):
        return None
    logs = [Path(f"{source}{suffix}") for source in sources for suffix in ("-wal", ".wal")]
    return digest(file_stamps([*sources, *logs]))
