"""Say what a layout changed, in the words of a report."""

from collections.abc import Iterator

from schemalint.model.repair import Change, Treatment
from schemalint.model.schema import ColumnRef
from schemalint.model.task import Task
from schemalint.repair.layout import Form, Layout
from schemalint.repair.plan import Addition, ByParent, History, NextPeriod, OtherColumn, Part


def changes(task: Task, layout: Layout) -> Iterator[Change]:
    own = layout.plan.tasks[task.name]
    groups: dict[tuple[str, Addition | None], list[ColumnRef]] = {}
    for ref in (ref for table in layout.source.tables.values() for ref in table.refs):
        if ref in own.hidden and ref.table not in own.dropped_tables:
            groups.setdefault((ref.table, own.hidden[ref]), []).append(ref)
    for (table, addition), refs in groups.items():
        treatment, *words = _moved(addition, refs, layout)
        yield Change(task.name, treatment, table, tuple(refs), *words)
    for table in sorted(own.redated - own.dropped_tables):
        yield Change(task.name, Treatment.REDATE, table, (), *_redated(table, layout))
    for table in sorted(own.renumbered):
        key = ColumnRef(table, *layout.source.tables[table].primary_key)
        detail = "from 0 in order of time, and at random within one time; keys to it follow"
        yield Change(task.name, Treatment.RENUMBER, table, (key,), detail)
    for table in sorted(own.dropped_tables):
        yield Change(
            task.name, Treatment.DROP, table, (), "no clock keeps its later rows from view"
        )


def notes(layout: Layout) -> Iterator[str]:
    """Where leaks remain in the output, and what the repair of one task did to the others."""
    if layout.form == Form.DATASET:
        for table in layout.source.tables.values():
            kept = {key.columns for key in layout.shapes[table.name].table.foreign_keys}
            for key in (key for key in table.foreign_keys if key.columns not in kept):
                yield f"The key {key.refs[0]} left the manifest, which all tasks share."
        return
    for task in layout.tasks:
        own = layout.plan.tasks[task.name]
        staying = [name for name in sorted(own.dropped_tables) if name in layout.names]
        staying += [str(ref) for ref in own.hidden if layout.column(ref)]
        if staying:
            yield (
                f"Keep {', '.join(staying)} from the model of {task.name}: a label or another task "
                "needs the data, so it is only listed as unread."
            )


def _moved(
    addition: Addition | None, refs: list[ColumnRef], layout: Layout
) -> tuple[Treatment, str, str]:
    if addition is None:
        return Treatment.DROP, "no dated rows can hold it", ""
    name, stamp = layout.names[addition], addition.moment.stamp
    if isinstance(addition, History):
        since = f", each counted from its {stamp}" if stamp else ""
        return Treatment.RECOMPUTE, f"in {name}: {addition.aggregate}{since}", ""
    assert isinstance(addition, Part)
    if stamp is None:
        return (
            Treatment.MASK,
            f"in {name}, just after the row's time",
            "known before the next prediction",
        )
    assumption = "set once" + (
        f", together with {stamp}" if {r.column for r in refs} - {stamp} else ""
    )
    return Treatment.DELAY, f"in {name}, from {stamp} on", assumption


def _redated(table: str, layout: Layout) -> tuple[str, str]:
    column = layout.shapes[layout.names[table]].table.time_column
    match layout.plan.clocks[table]:
        case OtherColumn():
            return f"by {column}", "each row is complete by then"
        case ByParent(key, moment):
            parent = layout.source.tables[key.references]
            since = ColumnRef(parent.name, moment.stamp or parent.time_column or "")
            return f"{column} is {since}", "each row is written by then"
        case NextPeriod():
            return f"{column} is the start of the next period", ""
    return (
        f"{column} is just after its time, or the end of its day",
        "complete before the next prediction",
    )
