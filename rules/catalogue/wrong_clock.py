"""A table filtered by a time that is earlier than when its rows became known.

## What it finds

Warnings for a table dated by when things happened although it also records when they were loaded;
for the figures of a period that is stamped with its start; and for events dated by day when the
prediction has a time of day. A load time that most tables have is one note.

## Why it is bad

The time filter lets through rows that did not exist yet: a reading that arrived on Friday, the
whole month's total on its first day, the rest of today's events.

## Example

```sql
-- target: bills.disputed
CREATE TABLE bills (id int PRIMARY KEY, meter_id int, issued_at timestamp, disputed boolean);
CREATE TABLE meters (id int PRIMARY KEY);
CREATE TABLE monthly_usage (
    meter_id    int REFERENCES meters,
    month_start date NOT NULL,
    total_kwh   numeric -- flagged
);
```

## What passes

Rows filtered by the time they became known, periods stamped with their end, and plans for a period.

## Remedy

Re-date the table: declare as its time column the moment when each row was complete and available.
"""

from collections import defaultdict
from collections.abc import Iterator

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.model.route import Sight
from schemalint.model.schema import KNOWN_AT, VISIBLE, ColumnRef, ValueKind
from schemalint.model.task import TableLabel
from schemalint.rules.reasoning import tables
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.conventions import conventions
from schemalint.vocabulary import Meaning

NAME = "wrong-clock"


def check(context: Context) -> Iterator[Finding]:
    if not context.is_timed:
        return
    shared = conventions(context)
    followers = defaultdict(list)
    for name in context.reach.routes:
        table = context.schema.tables[name]
        if table.time_column is None or context.reach.route(name).sight != Sight.EARLIER:
            continue
        clock = ColumnRef(name, table.time_column)
        if clock in context.task.known or clock.column.endswith((KNOWN_AT, VISIBLE)):
            continue
        loaded = _load_time(context, clock)
        if figures := _period_figures(context, clock):
            yield context.report(NAME, _stamped_early(clock, len(figures)), *figures)
        elif clock not in context.suspects:
            continue
        elif loaded and loaded.column in shared:
            followers[loaded.column].append(clock)
        elif suspicion := _two_clocks(clock, loaded) or _whole_days(context, clock):
            yield context.report(NAME, suspicion, clock)
    for column, clocks in followers.items():
        claim = f"may be earlier than {column}, when the rows arrived"
        evidence = f"{shared[column]} tables have a column {column}."
        remedy = Remedy(Action.REDATE, f"Declare {column} as the time column of these tables.")
        note = Suspicion(Severity.NOTE, claim, Basis.STRUCTURE, evidence, remedy)
        yield context.report(NAME, note, *clocks)


def _load_time(context: Context, clock: ColumnRef) -> ColumnRef | None:
    """A second clock, which every row gets as it reaches the database."""
    if context.column_name(clock).has(Meaning.LOADING):
        return None
    for ref in context.schema.tables[clock.table].refs:
        name, column = context.column_name(ref), context.schema.column(ref)
        is_load = name.has(Meaning.LOADING) and not name.has(Meaning.EXTREME, Meaning.PLAN)
        is_filled = not column.nullable or column.default is not None
        if ref != clock and is_load and is_filled and column.kind.is_time:
            return ref
    return None


def _two_clocks(clock: ColumnRef, loaded: ColumnRef | None) -> Suspicion | None:
    if loaded is None:
        return None
    claim = f"dates the rows of {clock.table} earlier than they may have arrived"
    evidence = f"{loaded} records when each row reached the database."
    remedy = Remedy(Action.REDATE, f"Declare {loaded} as the time column.", clock=loaded.column)
    return Suspicion(Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedy)


def _period_figures(context: Context, clock: ColumnRef) -> list[ColumnRef]:
    """The numbers that cover a period, where the clock is that period's start."""
    table, name = context.schema.tables[clock.table], context.column_name(clock)
    of_periods = context.table_name(table.name).has(Meaning.PERIOD) and name.has(Meaning.START)
    if not (name.has(Meaning.PERIOD) or of_periods) or name.has(Meaning.OUTCOME, Meaning.PRIOR):
        return []
    if context.table_name(table.name).is_settled:
        return []
    return [
        ref
        for ref in table.refs
        if ref in context.suspects
        and ref.column not in table.key_columns
        and context.schema.column(ref).kind.is_number
        and not context.is_settled(ref)
        and _is_fold(context, ref)
    ]


def _is_fold(context: Context, ref: ColumnRef) -> bool:
    """Whether it builds up over the period, unlike the period's price."""
    name = context.column_name(ref)
    folds = name.saying(Meaning.AGGREGATE, but_not=[Meaning.RATE])
    return bool(folds) or name.has(Meaning.FLOW, Meaning.EVENT, Meaning.OUTCOME)


def _stamped_early(clock: ColumnRef, figures: int) -> Suspicion:
    claim = f"{'cover' if figures > 1 else 'covers'} a period that only starts at {clock.column}"
    evidence = f"{clock} dates each row, and names the start of a period."
    remedy = Remedy(
        Action.REDATE,
        f"Date the rows of {clock.table} by the end of their period.",
        covers_period=True,
    )
    return Suspicion(Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedy)


def _whole_days(context: Context, clock: ColumnRef) -> Suspicion | None:
    own = context.entity.time_column
    moments = context.prediction_columns or ([ColumnRef(context.entity.name, own)] if own else [])
    table = context.schema.tables[clock.table]
    if (
        isinstance(context.task.label, TableLabel)
        or context.schema.column(clock).kind != ValueKind.DATE
        or not any(context.schema.column(ref).kind == ValueKind.TIMESTAMP for ref in moments)
        or not context.reach.route(table.name).steps[-1].to_children
        or not tables.is_event(context, table)
    ):
        return None
    claim = "has no time of day, so events later on the day of the prediction are seen"
    evidence = f"{clock} is a date, and {moments[0]} is a timestamp."
    remedy = Remedy(Action.REDATE, f"Date the rows of {table.name} by the end of their day.")
    return Suspicion(Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedy)
