"""A new clock for a table whose rows show too early."""

from collections.abc import Sequence
from itertools import permutations

from schemalint.model.finding import Action, Finding
from schemalint.model.schema import ColumnRef, ForeignKey, Table
from schemalint.repair.plan import ByParent, Clock, Moment, OtherColumn
from schemalint.repair.planning.situation import Situation


def choose_clock(table: Table, findings: Sequence[Finding], given: Situation) -> Clock | None:
    remedies = [finding.remedy for finding in findings]
    if not given.reach.is_timed:
        return None
    for column in (remedy.clock for remedy in remedies):
        if column in table.columns and table.columns[column].kind.is_time:
            return OtherColumn(column)
    if table.time_column is None:
        return _by_stamp(table, given) or _by_parents_time(table, findings, given)
    if any(remedy.covers_period for remedy in remedies):
        return _after_period(table, findings[0], given)
    tells_label = any(remedy.action != Action.REDATE for remedy in remedies)
    if tells_label and not given.label_settles_at_once:
        return _by_stamp(table, given) or _by_label(table, given)
    return given.rhythm.just_after(table)


def _after_period(table: Table, finding: Finding, given: Situation) -> Clock | None:
    rhythm, steps = given.rhythm, finding.route.steps
    keys = [step.key for step in steps[-1:] if step.to_children] or _parent_keys(table, given)
    series = keys[0].columns if keys else ()
    pairs = permutations((given.entity, table))
    is_tied = given.reach.predicts_at_creation and any(rhythm.falls_on_rows(*p) for p in pairs)
    if is_tied and given.label_settles_at_once:
        return rhythm.just_after(table)
    if rhythm.has_periods(table, series) or (not is_tied and rhythm.comes_in_rounds(table)):
        return rhythm.end_of_period(table, series)
    return _by_stamp(table, given) or _by_label(table, given)  # its time is a copy of a parent's


def _by_stamp(table: Table, given: Situation) -> ByParent | None:
    for key in _parent_keys(table, given):
        if stamp := given.stamps.of_rows(key):
            return ByParent(key, given.rhythm.at(ColumnRef(key.references, stamp)))
    return None


def _by_label(table: Table, given: Situation) -> ByParent | None:
    keys = [key for key in _parent_keys(table, given) if key.references == given.task.entity]
    moment = given.label_known(given.task)
    return ByParent(keys[0], moment) if moment and len(keys) == 1 else None


def _by_parents_time(table: Table, findings: Sequence[Finding], given: Situation) -> Clock | None:
    """It will do only for rows that nothing suggests are added later."""
    keys = [finding.remedy.key for finding in findings]
    is_sole_fault = all(f.rule == item.check for f in findings for item in f.evidence)
    if keys[0] and all(keys) and is_sole_fault and keys[0] in _parent_keys(table, given):
        return ByParent(keys[0], Moment())
    return None


def _parent_keys(table: Table, given: Situation) -> list[ForeignKey]:
    """The keys to parents that do not take their own time from this table."""

    def depends(name: str) -> bool:
        clock = given.plan.clocks.get(name)
        return name == table.name or (isinstance(clock, ByParent) and depends(clock.key.references))

    return [key for key in table.foreign_keys if not depends(key.references)]
