"""A time that lies after the prediction time, on a row that the model sees.

## What it finds

Time columns, and columns of years, whose value is later than the prediction that sees it.

- **Error:** the values stop where the data ends, though recent rows would run past it if they were
  plans; or the name says outcome too.
- **Warning:** nothing marks the column as a plan.
- **Note:** it lies ahead as a plan does: at a fixed lead, or in round values that run past the end
  of the data.

A column that is never later than a prediction that sees it is cleared. So are the other outcomes
of a table whose visible rows had all closed long before.

## What passes

Plans by name (`due_date`), earlier times (`born_on`), and columns declared known.

## Remedy

Drop the column, or hide each cell until its own time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schemalint.engines.sql import DAY, SECOND, count_if, quote
from schemalint.model.finding import Clearance, Severity
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef, Skipped, Table
from schemalint.probes.cells import Floats
from schemalint.probes.evidence.case import Case, Result, from_rows
from schemalint.probes.evidence.tools.statistics import at_most, level
from schemalint.probes.evidence.tools.tally import (
    Tally,
    cell,
    percent,
    tally_predictions,
    tally_rows,
)
from schemalint.probes.evidence.tools.views import leads_up
from schemalint.probes.sampling import are_dates
from schemalint.rules.reasoning import remedies

NAME = "late-value"

_DAY = DAY / SECOND
_YEAR = 365.2425 * _DAY
_STRAY = 0.01  # a share of late cells that clock faults alone can explain
_FEWEST_CELLS = 20  # to clear a column on
_LIFETIME = 150  # years: how far before the data a column of years may reach


@dataclass(frozen=True)
class _Times:
    ref: ColumnRef
    values: Floats  # seconds, on the sampled rows
    sql: str
    slack: float  # how far ahead a value must lie to count


def check(case: Case) -> Iterator[Result]:
    if not case.reach.is_timed:
        yield Skipped(f"late values for task {case.task.name}", "it has no prediction time")
        return
    found = {table.name: list(_time_columns(case, table)) for table in case.seen_tables}
    tests = sum(map(len, found.values()))
    for table in case.seen_tables:
        seen, timely = case.exposure(table.name), []
        for times in found[table.name]:
            ahead = times.values[seen.position] - seen.now / SECOND
            share, route = _worst_route(case, times)
            if share > _STRAY:
                yield from _judge(case, table, times, route, share, tests)
            elif (
                not (ahead > times.slack).any()
                and (cells := (~np.isnan(ahead)).sum()) >= _FEWEST_CELLS
            ):
                timely.append(times)
                summary = f"{times.ref} is never after the prediction, in {cells:,} sampled cells."
                yield Clearance(times.ref, from_rows(NAME, summary))
        if timely and len(timely) == len(found[table.name]) and table is not case.entity:
            yield from _closed_rows(case, table, timely)


def _time_columns(case: Case, table: Table) -> Iterator[_Times]:
    # A prediction dated by its day alone may have been made at any hour of it.
    slack = _DAY - 1 if are_dates(case.seeds.time) and case.reach.predicts_at_creation else 0
    first, last = 1970 + case.seeds.time.min() / SECOND / _YEAR, 1970 + case.end / SECOND / _YEAR
    for ref in case.suspects(table):
        cells = case.cells(ref)
        present = cells.values[~np.isnan(cells.values)]
        if not len(present) or case.names.is_settled(ref):
            continue
        if cells.kind.is_time:
            yield _Times(ref, cells.values, cell(case, ref), slack)
        elif cells.kind.is_number and not (present % 1).any():
            are_years = first - _LIFETIME <= present.min() < present.max() <= last + 10
            if are_years and last - first > 3:  # next year's model is on sale this year
                sql = f"(({cell(case, ref)} - 1970) * {_YEAR})"
                yield _Times(ref, (cells.values - 1970) * _YEAR, sql, _YEAR + _DAY)


def _worst_route(case: Case, times: _Times) -> tuple[float, Route]:
    """The largest share of filled cells that lie ahead along any one route."""
    shares = {}
    for neighbours in case.routes_to(times.ref.table):
        values = times.values[case.tables[times.ref.table].positions(neighbours)]
        late = values - case.seeds.time[neighbours.seed] / SECOND > times.slack
        enough = len(np.unique(neighbours.row[late])) >= 3
        shares[neighbours.route] = late.sum() / (~np.isnan(values)).sum() if enough else 0.0
    nearest = next((route for route in shares if shares[route] > _STRAY), next(iter(shares)))
    return shares[nearest], nearest


def _judge(
    case: Case, table: Table, times: _Times, route: Route, share: float, tests: int
) -> Iterator[Result]:
    ref, is_named = times.ref, times.ref in case.flagged()
    leads = _leads(case, table, times)
    beyond, expected = _past_the_end(case, table, times, leads)
    stops = beyond < expected / 10 and at_most(beyond, 2 * expected, 0.25) < level(NAME, tests)
    tally, summary = _count(case, table, times, route, share)

    commonest = np.sort(np.unique(leads, return_counts=True)[1])[::-1] / max(len(leads), 1)
    is_fixed = len(leads) >= _FEWEST_CELLS and commonest[: 1 if is_named else 4].sum() >= 0.95
    runs_on = beyond >= max(3, expected / 2)
    if stops:
        summary += (
            f" It stops where the data ends; a plan would pass that on about {expected:,.0f} rows."
        )
    elif is_fixed or (runs_on and not is_named and _is_round(times, leads)):
        why = "at a fixed lead" if is_fixed else "in round values that run past the end of the data"
        evidence = tally.evidence(NAME, f"{summary} It lies ahead {why}, as a plan does.")
        message = f"{ref} lies ahead of the prediction time, as a plan would."
        yield (
            Clearance(ref, evidence)
            if is_named
            else case.finding(Severity.NOTE, [ref], message, remedies.review(ref), evidence, route)
        )
        return
    severity = Severity.ERROR if stops or is_named else Severity.WARNING
    message = f"{ref} holds times after the prediction time."
    yield case.finding(
        severity, [ref], message, remedies.drop(ref), tally.evidence(NAME, summary), route
    )


def _count(
    case: Case, table: Table, times: _Times, route: Route, share: float
) -> tuple[Tally, str]:
    filled = f"{times.sql} IS NOT NULL"
    if leads_up(route):
        tally = tally_predictions(
            case, route, f"{times.sql} > l.t / {SECOND}.0 + {times.slack}", filled
        )
        return tally, f"{times.ref} is later than the prediction time in {tally} rows that have it."
    own = case.engine.time_of(table, "r")
    since, name = (
        (own, "its row's time") if own else (case.seeds.time.min(), "the first prediction")
    )
    tally = tally_rows(case, table, f"{times.sql} > {since} / {SECOND}.0", filled)
    return tally, (
        f"{times.ref} is later than {name} in {tally} rows that have it, and later than the "
        f"prediction that sees it in {percent(share)} of sampled cells."
    )


def _leads(case: Case, table: Table, times: _Times) -> Floats:
    """How long after its own row each sampled value lies; in whole days for dates."""
    neighbours = max(case.routes_to(table.name), key=lambda n: (n.route.hops == 0, len(n.row)))
    if neighbours.route.hops and table.time_column is None:
        return np.empty(0)
    first = np.unique(neighbours.row, return_index=True)[1]
    values = times.values[case.tables[table.name].positions(neighbours)[first]]
    present, own = ~np.isnan(values), neighbours.time[first] / SECOND
    if not (values[present] % _DAY).any():
        own -= own % _DAY
    leads: Floats = (values - own)[present].round()
    return leads


def _past_the_end(case: Case, table: Table, times: _Times, leads: Floats) -> tuple[int, float]:
    """How many values lie past the end of the data, and at least how many would for a plan."""
    end, own = case.end / SECOND + _DAY, case.engine.time_of(table, "r")
    lead = float(np.median(leads[leads > 0])) if (leads > 0).any() else 0.0
    recent = f"{own} / {SECOND}.0 + {lead} > {end}" if own else "FALSE"
    beyond, recent_rows, filled, rows = case.engine.row(
        f"SELECT {count_if(f'{times.sql} > {end}')}, {count_if(recent)}, "
        f"COUNT(r.{quote(times.ref.column)}), COUNT(*) FROM {case.engine.table(table.name)} AS r"
    )
    if own is None:  # with no lead to go by, only a large share in the future speaks for a plan
        return (beyond, 0.0) if beyond > filled / 4 else (0, 0.0)
    return beyond, recent_rows * filled / rows * float((leads > 0).mean() if lead else 0) / 2


def _is_round(times: _Times, leads: Floats) -> bool:
    """People plan to the minute at best, while a clock stamps seconds."""
    present = times.values[~np.isnan(times.values)]
    return any(len(values) and (values % 60 == 0).mean() > 0.9 for values in (present, leads))


def _closed_rows(case: Case, table: Table, timely: list[_Times]) -> Iterator[Clearance]:
    """Clear a table's other outcomes, if its rows had all ended a row's lifetime before."""
    seen = case.exposure(table.name)
    for times in timely:
        leads = _leads(case, table, times)
        since = seen.now / SECOND - times.values[seen.position]
        if len(leads) and (life := np.median(leads)) > 0 and (since > life).mean() > 0.95:
            summary = f"The visible rows of {table.name} had long ended, going by {times.ref}."
            for ref, finding in case.flagged().items():
                if ref.table == table.name and finding.rule == "post-timestamp":
                    yield Clearance(ref, from_rows(NAME, summary))
            return
