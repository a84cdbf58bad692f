"""The last stage: hide what is suppressed, baselined or old, and put the report together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from schemalint import verdict
from schemalint.config.additions import unread_patch
from schemalint.errors import ConfigError, suggestion
from schemalint.model.finding import Action, Finding, Severity
from schemalint.model.report import ConfigPatch, HiddenFinding, Report, Stage
from schemalint.model.schema import Skipped
from schemalint.pipeline.lint import TaskOutcome, placed
from schemalint.pipeline.manuals import rule_names, with_proofs
from schemalint.project import FilePath, Names, Project, ProjectOptions, several
from schemalint.rules import survey
from schemalint.triage.baseline import DEFAULT_NAME, Baseline
from schemalint.triage.coverage import Coverage
from schemalint.triage.selection import select_rules
from schemalint.triage.subjects import Judge, divide
from schemalint.triage.suppression import Suppressions


class SelectionOptions(ProjectOptions, total=False):
    """Which rules run, and which findings fail. Each overrides the config."""

    select: Names
    ignore: Names
    fail_on: str | Severity | None


class Options(SelectionOptions, total=False):
    """The options of `check` and `audit`."""

    exit_zero: bool | None
    show_suppressed: bool
    baseline: FilePath | None
    write_baseline: bool
    since: str | None


class Triage:
    """Made before the work, so that a mistake in an option costs no audit."""

    def __init__(self, project: Project, options: Options) -> None:
        self._project, self._options = project, options
        self._schema, settings = project.source.schema, project.config.triage
        self._rules = rule_names()
        select = several(options.get("select"))
        ignore = [*several(options.get("ignore")), *(() if select else settings.ignore)]
        selected = select_rules(select or settings.select, (), sorted(self._rules))
        self.selection = select_rules(with_proofs(selected), ignore, sorted(self._rules))
        self.not_run: set[str] = set()  # selected, but without their input
        fail_on = options.get("fail_on")
        self._fail_on = settings.fail_on if fail_on is None else _severity(str(fail_on))
        self._suppressions = Suppressions(
            self._schema.directives, settings.suppressions, sorted(self._rules)
        )
        self._baseline = self._open_baseline()
        self._since = self._compare()
        self._hidden: list[HiddenFinding] = []

    def suppress(self, findings: Iterable[Finding]) -> list[Finding]:
        return self._hide(findings, self._suppressions.judge)

    def report(self, command: str, outcomes: Sequence[TaskOutcome]) -> Report:
        project, options = self._project, self._options
        skipped = [*self._schema.skipped, *(item for each in outcomes for item in each.skipped)]
        findings = [
            placed(project, finding)
            for outcome in outcomes
            for finding in verdict.worst_first(outcome.findings)
        ]
        overview = None if outcomes else survey(self._schema, project.vocabulary)
        if overview:
            skipped.append(Skipped("leaks", "there is no task; give --target TABLE.COLUMN"))
            left_out = self._rules - self.selection
            findings = [note for note in overview.findings if note.rule not in left_out]
        # Tasks that run side by side hide their findings in any order.
        places = {task.name: place for place, task in enumerate(project.tasks)}
        self._hidden.sort(key=lambda hidden: places.get(hidden.finding.task or "", 0))
        findings = self.suppress(findings)

        coverage = self._coverage(outcomes)
        # Where there are rows, an audit may need a suppression that the schema alone does not.
        last_stage = Stage.ROWS if project.source.connect else Stage.SCHEMA
        stale = list(self._suppressions.stale(coverage, last_stage))
        recorded = None
        if self._baseline:
            if options.get("write_baseline"):
                self._baseline.record(
                    (f for f in findings if f.severity >= self._fail_on), coverage
                )
                recorded = str(self._baseline.path)
            findings = self._hide(findings, self._baseline.judge)
            stale += self._baseline.stale(coverage)
        if self._since:
            findings = self._hide(findings, self._since)

        exit_zero = options.get("exit_zero")
        report = Report(
            command=command,
            sources=tuple(project.source.names),
            schema=self._schema,
            tasks=tuple(outcome.report for outcome in outcomes),
            findings=tuple(findings),
            skipped=tuple(dict.fromkeys(skipped)),
            hidden=tuple(self._hidden),
            show_hidden=options.get("show_suppressed", False),
            stale=tuple(stale),
            since=options.get("since"),
            fail_on=self._fail_on,
            exit_zero=project.config.triage.exit_zero if exit_zero is None else exit_zero,
            recorded=recorded,
            rules_left_out=tuple(sorted(self._rules - self.selection)),
            survey=overview and replace(overview, findings=tuple(findings)),
        )
        if options.get("isolated") or isinstance(options.get("config"), Mapping):
            return report  # no config file would be read
        return replace(report, patch=self._patch(report.failures))

    def _hide(self, findings: Iterable[Finding], judge: Judge) -> list[Finding]:
        shown, hidden = divide(findings, self._schema, judge)
        self._hidden += hidden
        return shown

    def _open_baseline(self) -> Baseline | None:
        config, is_written = self._project.config, self._options.get("write_baseline", False)
        if is_written and not self._project.tasks:
            raise ConfigError(
                "A baseline needs a task. Give --target, or declare one in the config."
            )
        if named := self._options.get("baseline") or config.triage.baseline:
            return Baseline(Path(named), must_exist=not is_written)
        if self._options.get("isolated") and not is_written:
            return None
        folder = config.path.parent if config.path else Path()
        return Baseline(folder / DEFAULT_NAME, must_exist=False)

    def _compare(self) -> Judge | None:
        if (ref := self._options.get("since")) is None:
            return None
        from schemalint.pipeline.history import state_at
        from schemalint.triage.since import Since

        before = state_at(ref, self._project, self._options, self.selection)
        return Since(ref, before, self._schema, self._project.tasks, self._fail_on).judge

    def _coverage(self, outcomes: Sequence[TaskOutcome]) -> Coverage:
        project = self._project
        hops = {task.name: task.hops for task in project.all_tasks}
        return Coverage(
            skipped_rules=(self._rules - self.selection) | self.not_run,
            # A task cut short by --hops has not looked everywhere.
            stages={
                task.name: outcome.stages if task.hops >= hops.get(task.name, 0) else frozenset()
                for task, outcome in zip(project.tasks, outcomes, strict=True)
            },
            known_tasks=frozenset(hops),
            is_narrowed=len(project.tasks) < len(project.all_tasks),
        )

    def _patch(self, failures: Iterable[Finding]) -> ConfigPatch | None:
        unread: dict[str, list[str]] = {}
        for finding in failures:
            if finding.task and finding.columns and finding.remedy.action != Action.FIX_LABEL:
                unread.setdefault(finding.task, []).extend(map(str, finding.columns))
        return unread_patch(self._project.config, unread) if unread else None


def _severity(name: str) -> Severity:
    by_name = {str(severity): severity for severity in Severity}
    if name not in by_name:
        raise ConfigError(f"There is no severity {name}. {suggestion(name, by_name)}")
    return by_name[name]
