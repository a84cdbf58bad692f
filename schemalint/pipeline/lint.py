"""The static stage for one task: walk the key graph, run the rules, merge what they say."""

from dataclasses import dataclass

from schemalint import verdict
from schemalint.graph import Reach
from schemalint.model.finding import Finding
from schemalint.model.report import TaskReport
from schemalint.model.schema import Skipped
from schemalint.model.task import Task
from schemalint.project import Project
from schemalint.rules import run_rules


@dataclass(frozen=True)
class TaskOutcome:
    report: TaskReport
    findings: list[Finding]
    skipped: list[Skipped]


def lint_task(project: Project, task: Task) -> TaskOutcome:
    reach = Reach(project.source.schema, task)
    others = [other for other in project.all_tasks if other.name != task.name]
    findings, skipped = run_rules(reach, others)
    columns = sum(len(reach.columns(table)) for table in reach.routes)
    return TaskOutcome(
        TaskReport(task, tuple(reach.routes), columns), verdict.merge(findings), skipped
    )
