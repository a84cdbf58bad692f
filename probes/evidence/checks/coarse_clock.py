"""A table dated by the day, whose rows therefore show up before they happened.

## What it finds

An error where children of the predicted row are dated before it was created, always by less than
a day, because their times were cut to midnight. A filter on time lets in the rest of that day.

A table that the rules suspected, and of which no sampled prediction sees a row, is cleared.

## What passes

Children that really precede their parent, by more than a day; predictions made at the end of a
day; clocks that keep the hour.

## Remedy

Date each row at the end of its day.
"""

from collections.abc import Iterator

from schemalint.engines.sql import DAY
from schemalint.model.finding import Action, Clearance, Remedy, Severity
from schemalint.probes.evidence.case import Case, Result, from_rows
from schemalint.probes.evidence.tools.tally import parent_join, tally_rows
from schemalint.probes.sampling import are_dates

NAME = "coarse-clock"

_FEWEST = 5
_STRAY = 0.1  # of the early children, the share that may be earlier than rounding explains


def check(case: Case) -> Iterator[Result]:
    yield from _unseen(case)
    engine = case.engine
    for neighbours in case.sample.routes if case.reach.is_timed else ():
        route, table = neighbours.route, case.schema.tables[neighbours.route.table]
        if route.hops != 1 or not route.steps[0].to_children or not table.time_column:
            continue
        now = case.seeds.time[neighbours.seed]
        same_day = neighbours.is_tied & (neighbours.time < now)
        if not are_dates(neighbours.time) or same_day.sum() < _FEWEST:
            continue
        own, created = engine.time_of(table, "r"), engine.time_of(case.entity, "p")
        if created is None:
            continue
        key = route.steps[0].key
        join = parent_join(case, key)
        early = tally_rows(case, table, f"{own} < {created}", joins=join)
        earlier = tally_rows(case, table, f"{own} + {DAY} <= {created}", joins=join)
        if early.hits < _FEWEST or earlier.hits > _STRAY * early.hits:
            continue
        summary = (
            f"{table.name}.{table.time_column} holds no time of day, and in {early} rows it lies "
            f"before the creation of the row of {case.entity.name} that they belong to."
        )
        yield case.finding(
            Severity.ERROR,
            [*case.suspects(table), *(ref for ref in key.refs if ref in case.names.suspects)],
            f"Rows of {table.name} are dated at midnight, so the rest of the day is visible.",
            Remedy(Action.REDATE, f"Date each row of {table.name} at the end of its day."),
            early.evidence(NAME, summary),
            route,
        )


def _unseen(case: Case) -> Iterator[Clearance]:
    if case.sample.skipped:
        return  # some routes were never tried
    for ref in case.flagged():
        if ref.table not in case.tables and case.schema.tables[ref.table].has_rows:
            summary = f"None of {len(case.seeds):,} sampled predictions sees a row of {ref.table}."
            yield Clearance(ref, from_rows(NAME, summary))
