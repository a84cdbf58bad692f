"""Counting labelled rows, and comparing the labels of two runs of a query."""

from collections.abc import Iterable
from dataclasses import replace

from schemalint.engines.sql import count_if, time_text
from schemalint.model.finding import Evidence, Finding, Remedy, Severity
from schemalint.model.route import Route
from schemalint.model.task import TableLabel, TaskType
from schemalint.probes.evidence.case import Case
from schemalint.probes.evidence.tools.tally import Tally, key_of, tally
from schemalint.probes.labels.candidates import from_label_table
from schemalint.probes.labels.query import Window, label_query

# Conditions on a comparison.
SURPLUS, MISSING, RELABELLED = "l.now = 0", "l.was = 0", "l.relabelled"

_ROUNDING = 1e-9  # a sum of floats depends on the order of its terms


def tally_labels(case: Case, relation: str, hit: str, among: str = "TRUE") -> Tally:
    """Over labels `l` with entity_row, t and split, each joined to its entity `r`."""
    entity, key = case.engine.numbered(case.entity), key_of(case, case.entity, "r")
    source = (
        f"{relation} AS l JOIN {entity.relation} AS r ON r.{entity.row} = l.entity_row "
        f"WHERE {among}"
    )
    counted = tally(case, case.entity, source, "l.split", hit, key)
    if counted.example is None:
        return counted
    # The tally's example is the least offending key of the last split that has one.
    _, time = case.engine.row(
        f"SELECT {key}, l.t FROM {source} AND ({hit}) ORDER BY l.split DESC, 1, 2 LIMIT 1"
    )
    return replace(counted, example=f"{counted.example} at {time_text(time)}")


def run_query(case: Case, label: TableLabel, windows: Iterable[tuple[int, Window]]) -> str:
    """The labels of each window, under the index of its split."""
    engine = case.engine
    return " UNION ALL ".join(
        from_label_table(
            engine,
            case.task,
            case.entity,
            label,
            label_query(engine, case.reach, label, window),
            split,
        )
        for split, window in windows
        if window.times
    )


def compare(case: Case, first: str, second: str) -> str:
    """A relation of every seed of either run: how often it `was` in the first and is `now`."""
    sides = " UNION ALL ".join(
        f"SELECT {side} AS side, entity_row, t, split, label FROM ({run}) AS run"
        for side, run in enumerate((first, second))
    )
    old, new = (f"MAX(CASE WHEN side = {side} THEN label END)" for side in (0, 1))
    differs = f"{old} <> {new}"
    if case.labels.type == TaskType.REGRESSION:
        old, new = f"CAST({old} AS DOUBLE)", f"CAST({new} AS DOUBLE)"
        differs = f"{old} <> {new} AND ABS({old} - {new}) > {_ROUNDING} * (1 + ABS({old}))"
    return case.engine.stage_costly(
        f"SELECT split, entity_row, t, {count_if('side = 0')} AS was, "
        f"{count_if('side = 1')} AS now, {differs} AS relabelled FROM ({sides}) AS sides "
        "WHERE label IS NOT NULL AND t IS NOT NULL GROUP BY split, entity_row, t"
    )


def label_fault(
    case: Case, rule: str, message: str, remedy: Remedy, *evidence: Evidence
) -> Finding:
    """An error in the task itself, for which no column is to blame."""
    route = Route(case.entity.name)
    return Finding(case.task.name, rule, Severity.ERROR, (), route, message, remedy, evidence)
