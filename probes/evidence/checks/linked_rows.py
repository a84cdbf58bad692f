"""Rows whose mere existence comes from the future, or tells the label.

## What it finds

- **Error:** an undated table whose rows belong to a dated parent, seen through another key before
  that parent exists: the diagnoses of a patient's later admissions. The evidence says how the label
  differs where such rows are seen.
- **Warning:** undated or tied children whose existence or number is the label.

## What passes

Undated rows that are reached only through their dated parent, as order lines through the order.

## Remedy

Date the table by its parent's time, or else hide the rows.
"""

from collections.abc import Iterator

import numpy as np

from schemalint.model.finding import Action, Finding, Remedy, Severity
from schemalint.model.route import Route, Step
from schemalint.model.schema import ForeignKey, Table
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.children import join_children
from schemalint.probes.evidence.tools.forms import Side, forms
from schemalint.probes.evidence.tools.statistics import level
from schemalint.probes.evidence.tools.tally import (
    parent_join,
    percent,
    predictions,
    tally_predictions,
)
from schemalint.probes.evidence.tools.views import is_child_route
from schemalint.probes.links import FANOUT
from schemalint.probes.sampling import Neighbours

NAME = "linked-rows"

_STRAY = 0.005
_CONFIRMED = 0.98


def check(case: Case) -> Iterator[Result]:
    routes = [n for n in case.sample.routes if is_child_route(n.route)]
    routes = [n for n in routes if n.route.table != case.entity.name]
    dated: set[str] = set()
    for neighbours in routes:
        table = case.schema.tables[neighbours.route.table]
        if case.reach.is_timed and table.time_column is None and table.name not in dated:
            findings = (
                _later_parent(case, neighbours.route, table, key) for key in table.foreign_keys
            )
            if finding := next(filter(None, findings), None):
                dated.add(table.name)
                yield finding
        if finding := _telling_count(case, neighbours, table, level(NAME, 8 * len(routes))):
            yield finding


def _summary(case: Case, step: Step, figure: str, joins: str = "", by_time: bool = False) -> str:
    """A LEFT JOIN that gives the row `r` one figure `a.figure` about its children `c`."""
    time = case.engine.time_of(case.schema.tables[step.destination], "c") if by_time else None
    join = join_children(case.engine, case.schema, step, {"figure": figure}, joins=joins, per=time)
    return f"LEFT {join}{' AND a.part = l.t' if time else ''}"


def _later_parent(case: Case, route: Route, table: Table, key: ForeignKey) -> Finding | None:
    engine, parent, step = case.engine, case.schema.tables[key.references], route.steps[-1]
    time = engine.time_of(parent, "d")
    if time is None or key == step.key or not parent.has_rows:
        return None
    cells = case.tables[table.name].columns.get(key.refs[0])
    if cells is not None and np.isnan(cells.values).mean() > 0.05:
        return None  # an optional key can be set after its row is written
    dating = parent_join(case, key, "c", "d")
    join, before = (
        _summary(case, step, f"MAX({time})", dating),
        Route(route.start, route.steps[:-1]),
    )
    tally = tally_predictions(case, before, "a.figure > l.t", joins=join)
    if tally.hits < 3 or tally.share < _STRAY:
        return None
    summary = (
        f"{tally} predictions see rows of {table.name} that belong to a later row of {parent.name}"
        f"{_label_contrast(case, before, join)}."
    )
    links = [ref for ref in step.key.refs if ref in case.names.suspects]
    return case.finding(
        Severity.ERROR,
        [*case.suspects(table), *links],
        f"{table.name} has no time column, so rows from after the prediction time are visible.",
        Remedy(
            Action.REDATE, f"Date each row of {table.name} by its row of {parent.name}.", key=key
        ),
        tally.evidence(NAME, summary),
        route,
    )


def _label_contrast(case: Case, route: Route, join: str) -> str:
    if case.labels.classes > 2:
        return ""
    seeing, others = case.engine.row(
        "SELECT AVG(CASE WHEN a.figure > l.t THEN l.y END), "
        "AVG(CASE WHEN a.figure > l.t THEN NULL ELSE l.y END) "
        f"FROM {predictions(case, route)} {join}"
    )
    if others is None:
        return ""
    if case.labels.classes:
        return f"; {percent(seeing)} of them are positive, and {percent(others)} of the rest"
    return f"; their mean label is {seeing:.3g}, against {others:.3g} for the rest"


def _telling_count(
    case: Case, neighbours: Neighbours, table: Table, alpha: float
) -> Finding | None:
    route, dated = neighbours.route, bool(case.reach.is_timed and table.time_column)
    if route.hops > 1 or not all(ref in case.names.suspects for ref in route.steps[0].key.refs):
        return None
    counted = neighbours.time == case.seeds.time[neighbours.seed] if dated else slice(None)
    counts = np.bincount(neighbours.seed[counted], minlength=len(case.seeds)).astype(float)
    label = Side(case.seeds.y, "l.y", is_ordered=not case.labels.classes)
    for most, what in ((1, "existence"), (FANOUT, "number")):
        sql = f"CASE WHEN a.figure > {most} THEN {most} ELSE COALESCE(a.figure, 0) END"
        for form in forms(Side(np.minimum(counts, most), sql), label):
            if not form.is_exact(alpha):
                continue
            join = _summary(case, route.steps[0], "COUNT(*)", by_time=dated)
            tally = tally_predictions(case, Route(route.start), form.holds, joins=join)
            if tally.share >= _CONFIRMED:
                summary = f"The {what} of linked rows of {table.name} {form.claim} in {tally} rows."
                text = f"Date the rows of {table.name} by when they are written, or leave them out."
                return case.finding(
                    Severity.WARNING,
                    [*route.steps[0].key.refs, *case.suspects(table)],
                    f"The {what} of rows of {table.name} gives the label away.",
                    Remedy(Action.MASK if dated else Action.DROP, text, is_for_rows=True),
                    tally.evidence(NAME, summary),
                    route,
                )
    return None
