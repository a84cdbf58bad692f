"""What a run looked for. Only within that does a missing finding mean that it is gone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from schemalint.model.report import Stage


@dataclass(frozen=True)
class Coverage:
    skipped_rules: frozenset[str]
    stages: Mapping[str, frozenset[Stage]]  # by task that ran
    known_tasks: frozenset[str]
    is_narrowed: bool  # to some of the tasks, by an option

    def includes(self, rule: str, tasks: Collection[str], stage: Stage) -> bool:
        """Whether the run would have made such a finding. No `tasks` means those of any task."""
        if rule in self.skipped_rules or not self.stages:
            return False
        if not tasks and self.is_narrowed:
            return False
        return all(self._ran(task, stage) for task in tasks or self.stages)

    def _ran(self, task: str, stage: Stage) -> bool:
        if task in self.stages:
            return stage in self.stages[task]
        return not self.is_narrowed and task not in self.known_tasks  # the task itself is gone
