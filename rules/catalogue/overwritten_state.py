"""A value that is overwritten to stay up to date, or the closing edge of a history row.

## What it finds

Warnings for `current_*` and `last_*` values, for a status on rows that show signs of change (a
default, an update stamp, later steps), and for `valid_to` and `is_current` on history rows. A
status on the target's table with no such sign is a note.

## Why it is bad

The export holds the value of the day it was made. The value in force at the prediction time is
gone.

## Example

```sql
-- target: orders.basket
CREATE TABLE orders (id int PRIMARY KEY, member_id int, created_at timestamp, basket int);
CREATE TABLE members (
    id           int PRIMARY KEY,
    initial_tier text,
    current_tier text -- flagged
);
```

## What passes

`initial_tier`, which is frozen. So do the values of a history row that is filtered by its own
start, a `state` in an address, and what was current when an event was recorded
(`applications.current_employer`).

## Remedy

Recompute the value as of the prediction time from a history table, or drop it.
"""

from collections.abc import Iterator

from schemalint.model.finding import Basis, Finding, Severity
from schemalint.model.schema import ColumnRef, Table, ValueKind
from schemalint.rules.reasoning import remedies, tables
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.late_cells import report_late_cells
from schemalint.rules.reasoning.life_cycle import is_history, shows_change, shows_life_cycle
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Meaning

NAME = "overwritten-state"


def check(context: Context) -> Iterator[Finding]:
    return report_late_cells(context, NAME, suspect)


def suspect(context: Reading, ref: ColumnRef) -> Suspicion | None:
    table = context.schema.tables[ref.table]
    if context.is_settled(ref) or tables.is_lookup(context, table):
        return None
    return (
        _closing_edge(context, table, ref)
        or _overwritten(context, table, ref)
        or _status(context, table, ref)
    )


def _closing_edge(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    if not context.column_name(ref).has(Meaning.CLOSING) or not context.is_time(ref):
        return None
    # On a voucher, valid_to is a term that is known from the start.
    is_open_ended = table is not context.entity and not context.is_required(ref)
    if not (is_history(context, table) or is_open_ended):
        return None
    claim = "is likely set when its row is superseded, and so tells of the next change"
    evidence = f"{ref.column} names the end of the period in which a row of {table.name} holds."
    return Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedies.drop(ref))


def _overwritten(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    name, column = context.column_name(ref), context.schema.column(ref)
    words = name.saying(Meaning.CURRENT)
    names_a_row = context.is_time(ref) or ref.column in table.key_columns
    marks_newest = column.kind == ValueKind.BOOLEAN and is_history(context, table)
    if names_a_row or marks_newest or name.has(Meaning.EVENT, Meaning.STATE):
        words += name.saying(Meaning.EXTREME, but_not=[Meaning.FIRST])
    if not words or (name.ends_with(Meaning.CURRENT) and column.kind == ValueKind.DECIMAL):
        return None  # motor_current is in amperes
    if _is_one_side_of_a_change(context, table, ref):
        return None
    if is_history(context, table):
        # Only the flag that marks the newest version is rewritten.
        rest = name.stems(Meaning.CURRENT, Meaning.EXTREME, Meaning.FORM, Meaning.JOURNAL)
        if rest and not (marks_newest and name.has(Meaning.JOURNAL)):
            return None
    elif tables.is_event(context, table):
        # An application's current_employer is as it was then, even if the row is edited.
        is_answer = (
            column.kind == ValueKind.TEXT and not name.has(Meaning.STATE) and not names_a_row
        )
        if is_answer or not shows_change(context, table, ref):
            return None
    evidence = f'"{words[0]}" names a value that is overwritten to stay up to date.'
    claim = "likely holds its value at export, not at the prediction time"
    return Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedies.recompute(ref))


def _is_one_side_of_a_change(context: Reading, table: Table, ref: ColumnRef) -> bool:
    """current_team beside previous_team: the row records one move, unless rows are edited."""
    subject = context.column_name(ref).stems(Meaning.CURRENT)
    earlier = (name for name in map(context.column_name, table.refs) if name.has(Meaning.PRIOR))
    has_twin = any(name.stems(Meaning.PRIOR) == subject for name in earlier)
    is_log = table is not context.entity and table.time_column and table.foreign_keys
    return bool(has_twin and is_log and not tables.update_clock(context, table))


def _status(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    name = context.column_name(ref)
    if not name.has(Meaning.STATE) or is_history(context, table) or _is_region(context, ref):
        return None
    # employment_status describes a person; status and payment_status follow a life cycle.
    others = name.stems(Meaning.STATE, Meaning.FORM, Meaning.IDENTIFIER, Meaning.EVENT)
    if others - context.table_name(table.name).stems() and not _has_steps(context, ref):
        return None
    if sign := shows_change(context, table, ref) or shows_life_cycle(context, table):
        claim = "likely holds the row's last state, not its state at the prediction time"
        evidence = f"{ref.column} names a state, and {sign}."
        return Suspicion(
            Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedies.recompute(ref)
        )
    if table is not context.entity:
        return None
    claim = "may be overwritten as its row moves on"
    evidence = f"{ref.column} names a state, though nothing shows that it changes."
    return Suspicion(Severity.NOTE, claim, Basis.NAME, evidence, remedies.review(ref))


def _has_steps(context: Reading, ref: ColumnRef) -> bool:
    """Whether the values that the column may hold include an outcome, such as "closed"."""
    choices = context.schema.column(ref).choices
    return sum(context.name(choice).has(Meaning.OUTCOME) for choice in choices) > 1


def _is_region(context: Reading, ref: ColumnRef) -> bool:
    """Whether "state" is part of an address."""
    table = context.schema.tables[ref.table]
    is_state = bool(context.column_name(ref).saying(Meaning.REGION))
    has_address = any(context.name(name).has(Meaning.PLACE) for name in table.columns)
    return is_state and has_address and context.schema.column(ref).default is None
