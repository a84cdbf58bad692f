"""A label query that uses the future, shown by running it again.

## What it finds

Errors, each under the name of the rule that it proves:

- `label-unbounded-lookback`: rows that leave, enter or change their label once each one-sided
  look-back ends at the prediction time.
- `label-entity-unbounded`: labels dated before their entity's row. Stored labels count too.
- `label-window-overrun`: rows that leave, enter or change their label when the data is cut one
  horizon after the prediction time. Up to four prediction times are tried.

## What passes

A query that picks its rows from the past and their labels from within the horizon. The cut spares
undated rows, and tables whose time is declared known.

## Remedy

Correct the query. No column is at fault, so dropping one changes nothing.
"""

from collections.abc import Iterator
from dataclasses import replace

from schemalint.errors import DataError, QueryError
from schemalint.model.finding import Evidence
from schemalint.model.schema import ColumnRef, Skipped, list_columns
from schemalint.model.task import TableLabel
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.label_rows import (
    MISSING,
    RELABELLED,
    SURPLUS,
    compare,
    label_fault,
    run_query,
    tally_labels,
)
from schemalint.probes.labels.query import Window, horizon_micros, query_windows
from schemalint.rules.catalogue import label_entity_unbounded as entity_rule
from schemalint.rules.catalogue import label_unbounded_lookback as lookback_rule
from schemalint.rules.catalogue import label_window_overrun as overrun_rule

NAME = "label-rerun"

_ANY_CHANGE = f"{SURPLUS} OR {MISSING} OR {RELABELLED}"


def check(case: Case) -> Iterator[Result]:
    label, query = case.task.label, case.names.label_query
    if not (isinstance(label, TableLabel) and case.reach.is_timed):
        return
    yield from _before_their_entity(case)
    if not (query and label.horizon):
        return
    try:
        if bounds := list(lookback_rule.open_lookbacks(case.names)):
            times = list_columns(list(dict.fromkeys(bound.origin.ref for bound in bounds)))
            if closed := query.closed(bounds):
                yield from _lookback(case, label, replace(label, sql=closed), times)
                label = replace(label, sql=closed)  # so that one fault is not reported twice
            else:
                yield Skipped(
                    f"the surplus rows of task {case.task.name}",
                    f"its look-back is on an aggregate of {times}, where no bound can be added",
                )
        yield from _overrun(case, label)
    except (QueryError, DataError) as error:  # stored labels do not need the query to run
        yield Skipped(f"the label query of task {case.task.name}", f"it failed to rerun: {error}")


def _before_their_entity(case: Case) -> Iterator[Result]:
    entity = case.entity
    if entity.time_column is None:
        return
    clock = ColumnRef(entity.name, entity.time_column)
    tally = tally_labels(case, case.labels.relation, f"{case.engine.time_of(entity, 'r')} > l.t")
    if tally.hits:
        summary = (
            f"{tally.hits:,} of {tally.rows:,} labelled rows are surplus: "
            f"{clock} is later than their prediction time."
        )
        yield label_fault(
            case,
            entity_rule.NAME,
            f"The task has labels for rows of {entity.name} that do not exist yet.",
            entity_rule.remedy(clock),
            tally.evidence(NAME, summary),
        )


def _lookback(case: Case, label: TableLabel, closed: TableLabel, times: str) -> Iterator[Result]:
    windows = list(enumerate(query_windows(case.engine, case.reach, label)))
    seeds = compare(case, run_query(case, label, windows), run_query(case, closed, windows))
    if evidence := _changes(case, seeds, f"With {times} bounded by the prediction time"):
        yield label_fault(
            case,
            lookback_rule.NAME,
            f"The label query looks back over {times} with no end, so later rows count too.",
            lookback_rule.remedy(times),
            *evidence,
        )


def _overrun(case: Case, label: TableLabel) -> Iterator[Result]:
    known = frozenset(
        table.name
        for table in case.schema.tables.values()
        if (table.name, table.time_column) in case.task.known
    )
    tried, horizon = _times_to_try(case), horizon_micros(label)
    whole = run_query(case, label, [(split, Window([t])) for split, t in tried])
    cuts = [
        (split, Window([t], t + horizon, keeps_undated=True, uncut=known)) for split, t in tried
    ]
    seeds = compare(case, whole, run_query(case, label, cuts))
    born = case.engine.time_of(case.entity, "r")
    exists = f"COALESCE({born} <= l.t, TRUE)" if born else "TRUE"  # the rest is another fault
    if not tally_labels(case, seeds, _ANY_CHANGE, exists).hits:
        return
    if tally_labels(case, compare(case, whole, whole), _ANY_CHANGE, exists).hits:
        why = "it gives other labels each time it runs"
        yield Skipped(f"the label query of task {case.task.name}", why)
        return
    when = f"With the data cut at the horizon, at {len(tried)} prediction times"
    yield label_fault(
        case,
        overrun_rule.NAME,
        "The label query reads rows dated after the horizon.",
        overrun_rule.REMEDY,
        *_changes(case, seeds, when, exists),
    )


def _times_to_try(case: Case) -> list[tuple[int, int]]:
    """The middle and the end of train, and the start of each later split."""
    train, validation, test = (
        [(split, int(t)) for t in sorted(set(case.seeds.time[case.seeds.split == split]))]
        for split in range(3)
    )
    return sorted({train[len(train) // 2], train[-1], validation[0], test[0]})


def _changes(case: Case, seeds: str, when: str, among: str = "TRUE") -> list[Evidence]:
    kinds = (
        (SURPLUS, f"NOT {MISSING}", "rows are surplus and leave the task"),
        (MISSING, f"NOT {SURPLUS}", "rows are new to the task"),
        (RELABELLED, f"NOT {MISSING}", "labels change"),
    )
    return [
        tally.evidence(NAME, f"{when}, {tally.hits:,} of {tally.rows:,} {what}.")
        for hit, rows, what in kinds
        if (tally := tally_labels(case, seeds, hit, f"{rows} AND {among}")).hits
    ]
