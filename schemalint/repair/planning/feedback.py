"""Read the audit of a repair in the source's names, so that what still leaks is repaired too."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from schemalint.model.finding import Finding
from schemalint.model.route import Route, Step
from schemalint.model.schema import ColumnRef, ForeignKey
from schemalint.repair.layout import Layout, Shape
from schemalint.repair.plan import Loss


def take_back(findings: Iterable[Finding], layout: Layout) -> Iterator[Finding]:
    """Give up each added table or column that leaks. The other findings, as of the source."""
    for finding in findings:
        for name in dict.fromkeys(ref.table for ref in finding.columns):
            shape = layout.shapes.get(name)
            columns = [ref.column for ref in finding.columns if ref.table == name]
            if shape and shape.addition:
                _give_up(finding, shape, columns, layout)
            elif shape:
                yield _in_source(finding, shape, columns, layout)


def _give_up(finding: Finding, shape: Shape, columns: list[str], layout: Layout) -> None:
    own = layout.plan.tasks[finding.task or ""]
    moved = [ref for ref, addition in own.hidden.items() if addition == shape.addition]
    named = [ref for ref in moved if ref.column in columns]
    if len(named) < len(columns) and shape.addition:  # its keys or its clock, so its very rows
        own.refused.add(shape.addition)
        named = moved
    own.hidden |= dict.fromkeys(named, Loss.STILL_LEAKS)


def _in_source(finding: Finding, shape: Shape, columns: list[str], layout: Layout) -> Finding:
    origin, remedy, route = shape.origin, finding.remedy, Route(shape.origin.name)
    cells = filter(None, (shape.cells.get(column, origin.time_column) for column in columns))
    if finding.route.steps and finding.route.table == shape.table.name:
        last = finding.route.steps[-1]
        if key := _source_key(last.key, layout):
            step = Step(key, last.to_children)
            route = Route(step.source, (step,))
    aggregate = remedy.aggregate
    folded = aggregate and _source_key(aggregate.key, layout)
    remedy = replace(
        remedy,
        key=remedy.key and _source_key(remedy.key, layout),
        aggregate=replace(aggregate, key=folded) if aggregate and folded else None,
    )
    refs = tuple(ColumnRef(origin.name, cell) for cell in cells)
    return replace(finding, columns=refs, route=route, remedy=remedy)


def _source_key(key: ForeignKey, layout: Layout) -> ForeignKey | None:
    child, parent = layout.shapes.get(key.table), layout.shapes.get(key.references)
    if child is None or parent is None or child.addition:
        return None
    wanted = (key.columns, parent.origin.name)
    return next((k for k in child.origin.foreign_keys if (k.columns, k.references) == wanted), None)
