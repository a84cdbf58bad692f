"""Add one audit's findings for one task to the plan."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from schemalint.graph import Reach
from schemalint.model.finding import Action, Finding
from schemalint.model.schema import ColumnRef
from schemalint.repair.keys import holders, key_origins
from schemalint.repair.needs import value_needs
from schemalint.repair.plan import History, Loss, Moment
from schemalint.repair.planning.cells import Cells
from schemalint.repair.planning.clocks import choose_clock
from schemalint.repair.planning.situation import Situation


class Planner:
    """A finding on what is already repaired drops it."""

    def __init__(self, given: Situation) -> None:
        self._given, self._plan, self._own = given, given.plan, given.own
        self._schema, self._task = given.schema, given.task
        self._late: dict[ColumnRef, Finding] = {}  # the columns to hide
        self._dated: set[str] = set()  # the tables that these findings re-date
        self._stuck: dict[str, Moment | Loss] = {}  # and those that they cannot

    def add(self, findings: Iterable[Finding]) -> None:
        findings = [finding for finding in findings if finding.remedy.action != Action.FIX_LABEL]
        faults: dict[str, list[Finding]] = {}
        for finding in filter(_is_about_rows, findings):
            faults.setdefault(finding.route.table, []).append(finding)
        for name, own in faults.items():
            self._redate(name, own)
        for finding in findings:
            for ref in finding.columns:
                if not self._is_mended(ref, finding):
                    self._take(ref, finding)
        self._hide()

    def _redate(self, name: str, findings: Sequence[Finding]) -> None:
        table, clocks = self._schema.tables[name], self._plan.clocks
        clock = choose_clock(table, findings, self._given)
        # A later clock would move the predictions that are made on this table, too.
        is_shared = any(task.entity == name for task in self._given.tasks)
        if name in self._own.redated:
            self._stuck[name] = Loss.STILL_LEAKS
        elif clock is None:
            self._stuck[name] = Loss.NO_CLOCK if self._given.reach.is_timed else Loss.UNTIMED
        elif is_shared or clocks.setdefault(name, clock) != clock:
            self._stuck[name] = clock if isinstance(clock, Moment) else Loss.SHARED_CLOCK
        else:
            self._dated.add(name)
            self._own.redated.add(name)
            return
        rows_tell = any(finding.remedy.is_for_rows for finding in findings)
        if table.time_column is None or rows_tell:
            self._drop(name, Loss.NO_CLOCK)

    def _is_mended(self, ref: ColumnRef, finding: Finding) -> bool:
        if ref.table in self._own.dropped_tables:
            return True
        is_clock = ref.column == self._plan.clock_column(self._schema.tables[ref.table])
        is_by_rows = _is_about_rows(finding) or finding.remedy.action == Action.MASK
        return ref.table in self._dated and (is_by_rows or is_clock)

    def _take(self, ref: ColumnRef, finding: Finding) -> None:
        """Without its key a row loses its links, and without its clock it is always seen."""
        table = self._schema.tables[ref.table]
        if table.primary_key == (ref.column,):
            if not (finding.remedy.action == Action.RENUMBER and self._renumber(ref)):
                self._drop(table.name, Loss.NEEDED_KEY)
        elif ref.column in (table.time_column, self._plan.clock_column(table)):
            self._drop(table.name, Loss.NO_CLOCK)
        else:
            self._late[ref] = finding

    def _renumber(self, ref: ColumnRef) -> bool:
        """A child that shares its parent's key is renumbered with that parent."""
        origins = [origin.column for origin in key_origins(ref, self._schema)]
        origin, table = origins[0], self._schema.tables[origins[0].table]
        sharing = holders(origin, self._schema)
        if len(origins) > 1 or table.primary_key != (origin.column,):
            return False
        if any(value_needs(task, self._schema) & sharing.keys() for task in self._given.tasks):
            return False
        mixed = [holder for holder, is_polymorphic in sharing.items() if is_polymorphic]
        if not all(self._schema.column(holder).kind.is_number for holder in mixed):
            return False  # the new numbers would share a column with text
        self._own.renumbered.add(table.name)
        return True

    def _drop(self, table: str, why: Loss) -> None:
        stuck = self._stuck.get(table, why)
        if table != self._task.entity:
            why = stuck if isinstance(stuck, Loss) else Loss.SHARED_CLOCK
            self._own.dropped_tables.setdefault(table, why)

    def _hide(self) -> None:
        cells, hidden = Cells(self._given, self._late, self._stuck), self._own.hidden
        for ref, home in hidden.items():  # what a history sums up may only now be found late
            if isinstance(home, History):
                hidden[ref] = cells.history(ref, home.aggregate)
        for ref, finding in self._late.items():
            if self._is_behind_hidden_key(finding) or isinstance(hidden.get(ref), Loss):
                continue
            is_spent = ref in hidden or ref in self._task.unread
            hidden[ref] = Loss.STILL_LEAKS if is_spent else cells.home(ref)

    def _is_behind_hidden_key(self, finding: Finding) -> bool:
        """A lookup table that only spells out a leaking key goes wherever the key goes."""
        steps, table = finding.route.steps, self._schema.tables[finding.route.table]
        if not steps or steps[-1].to_children or table.time_column:
            return False
        task = replace(self._task, unread=self._task.unread.union(self._late))
        return table.name not in Reach(self._schema, task).routes


def _is_about_rows(finding: Finding) -> bool:
    return finding.remedy.action == Action.REDATE or finding.remedy.is_for_rows
