"""Say what a layout changed, in the words of a report."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from schemalint.model.repair import Change, Treatment
from schemalint.model.report import Report
from schemalint.model.schema import ColumnRef
from schemalint.model.task import Task
from schemalint.repair.layout import Form, Layout
from schemalint.repair.plan import (
    Addition,
    ByParent,
    Grain,
    History,
    Loss,
    Moment,
    NextPeriod,
    OtherColumn,
)

_BEFORE_NEXT = "known before the next prediction"


class _Words(NamedTuple):
    treatment: Treatment
    detail: str
    assumption: str = ""


def changes(task: Task, layout: Layout) -> Iterator[Change]:
    own = layout.plan.tasks[task.name]

    def change(table: str, refs: list[ColumnRef], words: _Words) -> Change:
        return Change(task.name, words.treatment, table, tuple(refs), *words[1:])

    groups: dict[tuple[str, Addition | Loss], list[ColumnRef]] = {}
    for ref in (ref for table in layout.source.tables.values() for ref in table.refs):
        if ref in own.hidden and ref.table not in own.dropped_tables:
            groups.setdefault((ref.table, own.hidden[ref]), []).append(ref)
    for (table, home), refs in groups.items():
        yield change(table, refs, _moved(home, refs, layout))
    for table in sorted(own.redated - own.dropped_tables.keys()):
        yield change(table, [], _redated(table, layout))
    for table in sorted(own.renumbered):
        key = ColumnRef(table, *layout.source.tables[table].primary_key)
        detail = "from 0 in order of time, and at random within one time; keys to it follow"
        yield change(table, [key], _Words(Treatment.RENUMBER, detail))
    for table, why in sorted(own.dropped_tables.items()):
        yield change(table, [], _Words(Treatment.DROP, why.value))


def notes(layout: Layout, after: Report) -> Iterator[str]:
    """What a user of the output must know, beyond the changes."""
    yield from _lost_keys(layout) if layout.form == Form.DATASET else _staying(layout)
    for result in after.tasks:
        task, own = result.task, layout.plan.tasks[result.task.name]
        added = dict.fromkeys(layout.names[home] for _, home in own.moved())
        if far := [name for name in added if name not in result.tables]:
            yield (
                f"Out of reach for {task.name} with hops = {task.hops}, so neither read nor "
                f"audited: {', '.join(far)}. Raise hops to use that signal."
            )


def _lost_keys(layout: Layout) -> Iterator[str]:
    for table in layout.source.tables.values():
        kept = {key.columns for key in layout.shapes[table.name].table.foreign_keys}
        for key in (key for key in table.foreign_keys if key.columns not in kept):
            yield f"The key {key.refs[0]} left the manifest, which all tasks share."


def _staying(layout: Layout) -> Iterator[str]:
    for task in layout.tasks:
        own = layout.plan.tasks[task.name]
        staying = [name for name in sorted(own.dropped_tables) if name in layout.names]
        staying += [str(ref) for ref in own.hidden if layout.column(ref)]
        if staying:
            yield (
                f"Keep {', '.join(staying)} from the model of {task.name}: a label or another task "
                "needs the data, so it is only listed as unread."
            )


def _moved(home: Addition | Loss, refs: list[ColumnRef], layout: Layout) -> _Words:
    if isinstance(home, Loss):
        return _Words(Treatment.DROP, home.value)
    name, moment = layout.names[home], home.moment
    if isinstance(home, History):
        since = f", each counted from its {moment.stamp}" if moment.stamp else ""
        folded = home.aggregate.column
        assumption = f"{folded} is set once" if folded and folded != moment.stamp else ""
        return _Words(Treatment.RECOMPUTE, f"in {name}: {home.aggregate}{since}", assumption)
    if moment.stamp is None:
        return _Words(Treatment.MASK, f"in {name}, dated {_waited(moment)}", _BEFORE_NEXT)
    detail = f"in {name}, from {moment.stamp} on"
    if moment.wait:
        return _Words(Treatment.MASK, detail, "known with the label")
    has_company = any(ref.column != moment.stamp for ref in refs)
    assumption = f"set once, together with {moment.stamp}" if has_company else "set once"
    return _Words(Treatment.DELAY, detail, assumption)


def _redated(table: str, layout: Layout) -> _Words:
    column, assumption = layout.shapes[layout.names[table]].table.time_column, "complete by then"
    match layout.plan.clocks[table]:
        case OtherColumn():
            detail = f"by {column}"
        case ByParent(key, moment):
            since = moment.stamp or "time"
            detail = f"by {column}, the {since} of its row in {key.references}"
        case NextPeriod():
            detail, assumption = f"by {column}, the start of the next period", ""
        case Moment() as moment:
            detail = f"by {column}, {_waited(moment)}"
            assumption = _BEFORE_NEXT if moment.wait == 1 else assumption
    return _Words(Treatment.REDATE, detail, assumption)


def _waited(moment: Moment) -> str:
    if moment.wait > 1:
        return f"{str(timedelta(seconds=moment.wait)).removesuffix(', 0:00:00')} after each row"
    return {
        Grain.INSTANTS: "just after each row",
        Grain.DAYS: "at the end of each row's day",
        Grain.MIXED: "just after each row, or at the end of a day that has no hour",
    }[moment.grain]
