"""Tell the findings that a change introduced from those that were there before it."""

from collections.abc import Sequence
from dataclasses import dataclass

from schemalint.model.finding import Finding, Severity
from schemalint.model.report import HiddenBy, Stage, TaskReport
from schemalint.model.schema import Mechanism, Schema
from schemalint.model.task import Task
from schemalint.triage.renames import earlier_names
from schemalint.triage.subjects import Excuse, Subject, subjects


@dataclass(frozen=True)
class State:
    """What the static rules said of one version of a schema."""

    schema: Schema
    tasks: Sequence[TaskReport] = ()
    findings: Sequence[Finding] = ()


class Since:
    def __init__(
        self, ref: str, before: State, schema: Schema, tasks: Sequence[Task], fail_on: Severity
    ) -> None:
        self._ref, self._fail_on = ref, fail_on
        self._names = earlier_names(before.schema, schema)
        self._copies = {
            Subject(*each.column): Subject(*min(each.inputs))
            for each in schema.derivations
            if each.mechanism == Mechanism.VIEW and len(each.inputs) == 1 and not each.aggregates
        }
        self._tasks = {
            task.name: old for task in tasks if (old := self._earlier_task(task, before))
        }
        self._severities: dict[tuple[str | None, str | None, Subject], Severity] = {}
        for finding in sorted(before.findings, key=lambda finding: finding.severity):
            for subject in subjects(finding):
                self._severities[finding.task, _rule(finding), subject] = finding.severity

    def judge(self, finding: Finding, subject: Subject) -> Excuse | None:
        # A view that shows an old leak again tells a model nothing new.
        chain = [subject]
        while (origin := self._copies.get(chain[-1])) and origin not in chain:
            chain.append(origin)
        is_old = any(self._is_old(finding, each) for each in chain)
        return (HiddenBy.SINCE, f"there at {self._ref}") if is_old else None

    def _is_old(self, finding: Finding, subject: Subject) -> bool:
        earlier, task = self._names.get(subject), self._tasks.get(finding.task or "")
        if earlier is None or (finding.task and task is None):
            return False
        if task and Stage.of(finding) != Stage.SCHEMA:
            return earlier.table in task.tables  # git holds no rows; the column was within reach
        severity = self._severities.get((task.task.name if task else None, _rule(finding), earlier))
        needed = min(finding.severity, max(self._fail_on, Severity.WARNING))
        return severity is not None and severity >= needed

    def _earlier_task(self, task: Task, before: State) -> TaskReport | None:
        """The task that predicted the same thing, by preference under the same name."""
        label = self._names.get(_label(task))
        alike = [old for old in before.tasks if _label(old.task) == label]
        named = [old for old in alike if old.task.name == task.name]
        same = [old for old in alike if task.target or old.task.label == task.label]
        return next(iter(named or same), None)


def _label(task: Task) -> Subject:
    return Subject(*task.target) if task.target else Subject(task.entity, None)


def _rule(finding: Finding) -> str | None:
    """A column that leaked before is no news under another rule; a fault in a label is."""
    return finding.rule if not finding.columns or finding.rule.startswith("label-") else None
