"""Choose for each finding the repair that keeps the most signal."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from schemalint.graph import Reach
from schemalint.model.aggregate import Aggregate
from schemalint.model.finding import Action, Finding
from schemalint.model.schema import ColumnRef, Mechanism, Schema, Table, match_name
from schemalint.model.task import Task
from schemalint.repair.plan import (
    Addition,
    ByParent,
    Clock,
    History,
    Moment,
    NextPeriod,
    OtherColumn,
    Part,
    Plan,
)
from schemalint.repair.timing import Timing, counts_time

_LATE_VALUE = "late-value"  # the check that knows a column of numbers to hold years


class Planner:
    """Adds one task's repairs to a plan. A finding on what is already repaired drops it."""

    def __init__(
        self, plan: Plan, schema: Schema, task: Task, tasks: Sequence[Task], timing: Timing
    ) -> None:
        self._plan, self._own = plan, plan.tasks[task.name]
        self._schema, self._task, self._tasks, self._timing = schema, task, tasks, timing
        self._reach = Reach(schema, task)
        self._late: dict[ColumnRef, Finding] = {}  # the columns to hide

    def add(self, findings: Iterable[Finding]) -> None:
        findings = [finding for finding in findings if finding.remedy.action != Action.FIX_LABEL]
        dated = self._repair_tables(findings)
        for finding in findings:
            refs = [ref for ref in finding.columns if not self._is_mended(finding, ref, dated)]
            if finding.remedy.action == Action.RENUMBER:
                refs = [ref for ref in refs if not self._renumber(ref)]
            self._late |= {ref: finding for ref in refs if self._can_hide(ref)}
        for ref, finding in self._late.items():
            if not self._is_behind_hidden_key(finding):
                kept = self._keep(ref, finding)
                self._own.hidden[ref] = None if kept in self._own.refused else kept

    def _repair_tables(self, findings: Sequence[Finding]) -> set[str]:
        """Re-date or drop the tables whose very rows leak. Returns those that were re-dated."""
        faults: dict[str, list[Finding]] = {}
        for finding in filter(_is_about_rows, findings):
            faults.setdefault(finding.route.table, []).append(finding)
        dated = set()
        for name, own in faults.items():
            table = self._schema.tables[name]
            # A later clock would move the predictions that are made on this table, too.
            is_fixed = any(task.entity == name for task in self._tasks)
            clock = None if is_fixed else self._clock(table, own)
            if (
                clock
                and self._plan.clocks.setdefault(name, clock) == clock
                and name not in self._own.redated
            ):
                dated.add(name)
            elif table.time_column is None and name != self._task.entity:
                self._own.dropped_tables.add(name)
        self._own.redated |= dated
        return dated

    def _clock(self, table: Table, findings: Sequence[Finding]) -> Clock | None:
        remedies = [finding.remedy for finding in findings]
        if not self._reach.is_timed:
            return None
        for column in (remedy.clock for remedy in remedies):
            if column in table.columns and table.columns[column].kind.is_time:
                return OtherColumn(column)
        if table.time_column is None:
            return self._by_parent(table, findings)
        if any(remedy.covers_period for remedy in remedies) and not self._predicts_on(table):
            last = findings[0].route.steps[-1:]
            return NextPeriod(last[0].key.columns if last and last[0].to_children else ())
        return self._timing.just_after(table)

    def _predicts_on(self, table: Table) -> bool:
        entity = self._schema.tables[self._task.entity]
        return self._reach.predicts_at_creation and self._timing.falls_on_rows(entity, table)

    def _by_parent(self, table: Table, findings: Sequence[Finding]) -> ByParent | None:
        keys = [key for key in table.foreign_keys if key.references != table.name]
        for find in (self._timing.stamp_of_rows, self._timing.end_of_process):
            for key in keys:
                if stamp := find(key):
                    return ByParent(key, self._timing.at(ColumnRef(key.references, stamp)))
        # The parent's own time will do only for rows that nothing suggests are added later.
        dating = [finding.remedy.key for finding in findings]
        if (
            dating[0]
            and all(dating)
            and all(f.rule == e.check for f in findings for e in f.evidence)
        ):
            return ByParent(dating[0], Moment())
        return None

    def _is_mended(self, finding: Finding, ref: ColumnRef, dated: set[str]) -> bool:
        if ref.table in self._own.dropped_tables:
            return True
        return ref.table in dated and (
            _is_about_rows(finding) or finding.remedy.action == Action.MASK
        )

    def _renumber(self, ref: ColumnRef) -> bool:
        if self._schema.tables[ref.table].primary_key != (ref.column,):
            return False
        self._own.renumbered.add(ref.table)
        return True

    def _can_hide(self, ref: ColumnRef) -> bool:
        """Without its key a row loses its links, and without its clock it is always seen."""
        table = self._schema.tables[ref.table]
        if ref.column != table.time_column and table.primary_key != (ref.column,):
            return True
        if table.name != self._task.entity:
            self._own.dropped_tables.add(table.name)
        return False

    def _is_behind_hidden_key(self, finding: Finding) -> bool:
        """A lookup table that only spells out a leaking key goes wherever the key goes."""
        steps, table = finding.route.steps, self._schema.tables[finding.route.table]
        if not steps or steps[-1].to_children or table.time_column:
            return False
        task = replace(self._task, unread=self._task.unread.union(self._late))
        return table.name not in Reach(self._schema, task).routes

    def _keep(self, ref: ColumnRef, finding: Finding) -> Addition | None:
        """The dated table that can hold the column's signal."""
        table = self._schema.tables[ref.table]
        if not self._reach.is_timed or ref in self._own.hidden or ref in self._task.unread:
            return None
        if aggregate := finding.remedy.aggregate:
            moment = self._counts_from(aggregate)
            return History(ref, aggregate, moment) if moment and self._has_others(table) else None
        moment = self._known_at(ref)
        is_linked = table.primary_key or table.foreign_keys
        return (
            Part(table.name, moment) if moment and is_linked and self._has_others(table) else None
        )

    def _has_others(self, table: Table) -> bool:
        """Whether a model could ever see a dated part of the table's rows."""
        is_alone = table.name == self._task.entity and self._reach.predicts_at_creation
        return bool(table.foreign_keys) or not is_alone

    def _known_at(self, ref: ColumnRef) -> Moment | None:
        table, timing = self._schema.tables[ref.table], self._timing
        if self._is_rewritten(ref):
            return None
        stamps = [r.column for r in table.refs if timing.is_stamp(r, self._holds_years(r))]
        if stamp := ref.column if ref.column in stamps else timing.stamp_of(ref, stamps):
            return timing.at(ColumnRef(table.name, stamp))
        finding = self._late.get(ref)
        is_tie = finding is not None and finding.remedy.action in (Action.MASK, Action.REDATE)
        return self._after_ties(table) if is_tie else None

    def _after_ties(self, table: Table) -> Moment | None:
        """When a cell that restates the label is known: as late as the label itself."""
        task = self._task
        if table.name == task.entity and task.label_known_at:
            column = match_name(task.label_known_at.strip('"'), table.columns)
            is_time = column and table.columns[column].kind.is_time and not counts_time(table)
            return self._timing.at(ColumnRef(table.name, column)) if column and is_time else None
        takes_time = self._timing.stamps(table) or (
            task.target and self._timing.is_outcome(task.target)
        )
        if takes_time or table.time_column is None or not self._reach.predicts_at_creation:
            return None
        return self._timing.just_after(table)

    def _holds_years(self, ref: ColumnRef) -> bool:
        finding = self._late.get(ref)
        is_number = self._schema.column(ref).kind.is_number
        return is_number and finding is not None and finding.rule == _LATE_VALUE

    def _is_rewritten(self, ref: ColumnRef) -> bool:
        return any(
            found.column == ref and found.mechanism == Mechanism.ON_UPDATE
            for found in self._schema.derivations
        )

    def _counts_from(self, aggregate: Aggregate) -> Moment | None:
        """When a child enters the aggregate: not before the cells that are folded are known."""
        child = self._schema.tables[aggregate.key.table]
        if child.name in self._own.dropped_tables or any(map(self._is_late, aggregate.key.refs)):
            return None
        if aggregate.column is None:
            return Moment()
        ref = ColumnRef(child.name, aggregate.column)
        if ref.column == child.time_column or (counts_time(child) and not self._is_late(ref)):
            return Moment()
        return self._known_at(ref) or (None if self._is_late(ref) else Moment())

    def _is_late(self, ref: ColumnRef) -> bool:
        if ref in self._task.known:
            return False
        is_flagged = ref in self._late or ref in self._own.hidden or ref in self._task.not_known
        is_target = any(task.target == ref for task in self._tasks)
        return is_flagged or is_target or self._timing.is_suspect(ref)


def _is_about_rows(finding: Finding) -> bool:
    return finding.remedy.action == Action.REDATE or finding.remedy.is_for_rows
