"""The dated table that can hold a late column's signal."""

from collections.abc import Mapping

from schemalint.model.aggregate import Aggregate
from schemalint.model.finding import Action, Finding
from schemalint.model.schema import ColumnRef, Mechanism, Table
from schemalint.model.task import Task
from schemalint.repair.needs import label_columns
from schemalint.repair.plan import Addition, Grain, History, Loss, Moment, Part
from schemalint.repair.planning.situation import Situation

_LATE_VALUE = "late-value"  # the check that knows a column of numbers to hold years


class Cells:
    def __init__(
        self,
        given: Situation,
        late: Mapping[ColumnRef, Finding],
        stuck: Mapping[str, Moment | Loss],
    ) -> None:
        """`stuck` has the tables that could not be re-dated, each with when its cells are known."""
        self._given, self._schema, self._task = given, given.schema, given.task
        self._late, self._stuck = late, stuck

    def home(self, ref: ColumnRef) -> Addition | Loss:
        table, aggregate = self._schema.tables[ref.table], self._late[ref].remedy.aggregate
        if not self._given.reach.is_timed:
            return Loss.UNTIMED
        home: Addition | Loss
        if aggregate:
            home = self.history(ref, aggregate)
        else:
            moment = self._known_at(ref)
            home = moment if isinstance(moment, Loss) else Part(table.name, moment)
        if isinstance(home, Loss):
            return home
        if not self._is_within_sight(table, home):
            return Loss.UNLINKED
        return Loss.STILL_LEAKS if home in self._given.own.refused else home

    def history(self, ref: ColumnRef, aggregate: Aggregate) -> History | Loss:
        """A child enters the aggregate no earlier than the cell that is folded is known."""
        child = self._schema.tables[aggregate.key.table]
        gone = (*self._given.own.dropped_tables, *self._task.unread_tables, *self._stuck)
        if child.name in gone or any(map(self._is_late, aggregate.key.refs)):
            return Loss.LATE_CHILDREN
        if child.time_column is None and child.name not in self._given.plan.clocks:
            return Loss.LATE_CHILDREN
        clock = self._given.plan.clock_column(child)
        grain = self._given.rhythm.grain(ColumnRef(child.name, clock)) if clock else Grain.INSTANTS
        on_arrival = History(ref, aggregate, Moment(grain=grain))
        if aggregate.column is None or aggregate.column == clock:
            return on_arrival
        folded = ColumnRef(child.name, aggregate.column)
        moment = self._known_at(folded)
        if isinstance(moment, Moment):
            return History(ref, aggregate, moment)
        return Loss.LATE_CHILDREN if self._is_late(folded) else on_arrival

    def _is_within_sight(self, table: Table, home: Addition) -> bool:
        """Whether a model could ever follow keys to a dated row that is added for the table."""
        is_new = table.name == self._task.entity and self._given.reach.predicts_at_creation
        has_link = isinstance(home, History) or bool(table.primary_key)
        return bool(table.foreign_keys) or (has_link and not is_new)

    def _known_at(self, ref: ColumnRef) -> Moment | Loss:
        table, stamps = self._schema.tables[ref.table], self._given.stamps
        if earlier := self._given.own.hidden.get(ref):
            moved = earlier.moment if isinstance(earlier, Part) else Loss.NO_STAMP
            return Loss.STILL_LEAKS if ref in self._late else moved
        if self._is_rewritten(ref):
            return Loss.OVERWRITTEN
        found = [r.column for r in table.refs if self._is_stamp(r)]
        if stamp := ref.column if ref.column in found else stamps.of_cell(ref, found):
            return self._given.rhythm.at(ColumnRef(table.name, stamp))
        finding, owner = self._late.get(ref), self._task_labelled_by(ref)
        action = finding.remedy.action if finding else None
        if action == Action.MASK or (owner and finding is None):
            return self._with_label(table, owner or self._task)
        if action == Action.REDATE:
            return self._stuck.get(table.name, Loss.NO_STAMP)
        if stamps.is_overwritten(ref):
            return Loss.OVERWRITTEN
        return Loss.NO_FORMULA if stamps.is_folded(ref) else Loss.NO_STAMP

    def _with_label(self, table: Table, task: Task) -> Moment | Loss:
        """When a cell that restates a task's label is known: as late as the label itself."""
        given = self._given
        if table.name == task.entity and (moment := given.label_known(task)):
            return moment
        is_slow = given.stamps.of_table(table) or given.label_takes_time(task)
        if is_slow or table.time_column is None or not given.label_settles_at_once:
            return Loss.SLOW_LABEL
        return given.rhythm.just_after(table)

    def _task_labelled_by(self, ref: ColumnRef) -> Task | None:
        tasks = (self._task, *self._given.tasks)
        return next((task for task in tasks if ref in label_columns(task, self._schema)), None)

    def _is_stamp(self, ref: ColumnRef) -> bool:
        finding, is_number = self._late.get(ref), self._schema.column(ref).kind.is_number
        holds_years = is_number and finding is not None and finding.rule == _LATE_VALUE
        if self._given.plan.counts_time(self._given.entity, self._schema):
            return False  # no date can be compared with the time of a prediction
        return self._given.stamps.is_stamp(ref, holds_years) and not self._is_rewritten(ref)

    def _is_rewritten(self, ref: ColumnRef) -> bool:
        finding = self._late.get(ref)
        if finding and any(item.shows_overwrite for item in finding.evidence):
            return True
        return self._given.own.hidden.get(ref) == Loss.OVERWRITTEN or any(
            found.column == ref and found.mechanism == Mechanism.ON_UPDATE
            for found in self._schema.derivations
        )

    def _is_late(self, ref: ColumnRef) -> bool:
        """Another task may have seen more of it. What is unread may be so because it is late."""
        task = self._task
        if ref in task.known:
            return False
        hidden = (own.hidden for own in self._given.plan.tasks.values())
        flagged = (self._late, task.not_known, task.unread, *hidden)
        return (
            any(ref in refs for refs in flagged)
            or any(other.target == ref for other in self._given.tasks)
            or self._given.stamps.is_suspect(ref)
        )
