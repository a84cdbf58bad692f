"""The static stage for one task: walk the key graph, run the rules, merge what they say."""

from dataclasses import dataclass, replace

from schemalint import verdict
from schemalint.graph import Reach
from schemalint.model.finding import Action, Finding
from schemalint.model.report import Stage, TaskReport
from schemalint.model.schema import Skipped
from schemalint.model.task import Task
from schemalint.project import Project
from schemalint.rules import run_rules
from schemalint.triage.selection import Selection


@dataclass(frozen=True)
class TaskOutcome:
    report: TaskReport
    findings: list[Finding]
    skipped: list[Skipped]
    stages: frozenset[Stage] = frozenset([Stage.SCHEMA])  # those that ran


def lint_task(project: Project, task: Task, selection: Selection) -> TaskOutcome:
    reach = Reach(project.source.schema, task)
    others = [other for other in project.all_tasks if other.name != task.name]
    findings, skipped = run_rules(reach, others, project.vocabulary)
    columns = sum(len(reach.columns(table)) for table in reach.routes)
    # Selection comes first: merging hands a column to one rule, which may be the one left out.
    merged = verdict.merge(finding for finding in findings if finding.rule in selection)
    return TaskOutcome(
        TaskReport(task, tuple(reach.routes), columns),
        [placed(project, finding) for finding in merged],
        skipped,
    )


def placed(project: Project, finding: Finding) -> Finding:
    """A finding points at its first column, which merging may have changed.

    A fault in the label, or in a source with no lines, points at the task in the config.
    """
    own = project.source.schema.column(finding.columns[0]).location if finding.columns else None
    if (own or finding.location) and finding.remedy.action != Action.FIX_LABEL:
        return replace(finding, location=own or finding.location)
    place = project.config.task_locations.get(finding.task or "")
    return replace(finding, location=place or finding.location)
