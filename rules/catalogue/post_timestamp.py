"""A cell that is written after its row, so filtering rows by time does not hide it.

## What it finds

On every row that the model sees:

- **Errors:** columns declared not known at prediction time; columns that `ON UPDATE` or a trigger
  rewrites; columns computed from either.
- **Warnings:** outcomes that a row can be inserted without (`delivered_at`, `refund_amount`);
  update stamps; columns whose comment says that they are filled in later.
- **Notes:** a step listed before the task's own prediction time; a convention that most tables
  follow (`updated_at`), once for all but the target's table.

A task with no prediction time is checked for declarations, and otherwise on its own table only.

## Why it is bad

The row existed at the prediction time, but the cell did not hold this value yet. Training reads it
from an export made later; production finds it empty or different.

## Example

```sql
-- target: parcels.damaged
CREATE TABLE parcels (
    id           int PRIMARY KEY,
    created_at   timestamp NOT NULL,
    promised_by  date,
    delivered_at timestamp, -- flagged
    damaged      boolean
);
```

## What passes

`promised_by`: a date in the future, known now. So do earlier figures, lookup tables, and what
a row says about its own event (`refunds.refund_amount`).

## Remedy

Drop the column. Masking it on the predicted row is not enough, because an earlier row's cell can
also be written after the prediction time. To keep its history, move it to rows dated by when it
was written, or recompute it as of the prediction time.
"""

from collections.abc import Iterator

from schemalint.model.finding import Basis, Finding, Severity
from schemalint.model.schema import ColumnRef, Skipped, Table
from schemalint.rules.reasoning import remedies, tables
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.late_cells import report_late_cells
from schemalint.rules.reasoning.life_cycle import (
    is_history,
    outcome_words,
    own_event,
    shows_change,
    shows_life_cycle,
)
from schemalint.rules.reasoning.names import is_past_tense, stem
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Meaning

NAME = "post-timestamp"


def check(context: Context) -> Iterator[Finding | Skipped]:
    if not context.is_timed and len(context.reach.routes) > 1:
        yield context.no_clock(f"{NAME} beyond {context.entity.name}")
    yield from report_late_cells(context, NAME, suspect, _declared(context))


def suspect(context: Reading, ref: ColumnRef) -> Suspicion | None:
    table = context.schema.tables[ref.table]
    if shown := _rewritten(context, ref) or _commented(context, ref):
        return shown
    if context.is_settled(ref) or tables.is_lookup(context, table):
        return None
    return _update_stamp(context, table, ref) or _outcome(context, table, ref)


def _declared(context: Context) -> dict[ColumnRef, Suspicion]:
    return {
        ref: Suspicion(
            Severity.ERROR,
            "is not known at prediction time",
            Basis.DECLARATION,
            f"The task declares {ref} not known.",
            remedies.drop(ref),
        )
        for ref in sorted(context.task.not_known)
    }


def _rewritten(context: Reading, ref: ColumnRef) -> Suspicion | None:
    for derivation in context.lineage.writers(ref):
        if derivation.rewrites and not derivation.aggregates:  # history-aggregate has the rest
            place = f" at {derivation.location}" if derivation.location else ""
            return Suspicion(
                Severity.ERROR,
                "is written again after its row is inserted",
                Basis.LINEAGE,
                f"The {derivation.mechanism}{place} assigns {ref} on existing rows.",
                remedies.drop(ref),
            )
    return None


def _commented(context: Reading, ref: ColumnRef) -> Suspicion | None:
    comment = context.comment(ref)
    if comment.timing != Meaning.LATER:
        return None
    claim = "is written after its row is created, its comment says"
    evidence = f'The comment on {ref} reads "{comment.text}".'
    return Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedies.drop(ref))


def _update_stamp(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    name = context.column_name(ref)
    stamps = name.saying(Meaning.UPDATE)
    says_who = name.ends_with(Meaning.FILLER) or ref.column in table.key_columns
    if not stamps or not (context.is_time(ref) or says_who or name.ends_with(Meaning.UPDATE)):
        return None
    # changed_by on a row dated by changed_at describes the row's own event.
    if is_history(context, table) or stem(stamps[0]) in own_event(context, table):
        return None
    evidence = f'"{stamps[0]}" names a stamp that each change to the row renews.'
    claim = "changes whenever its row does"
    return Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedies.drop(ref))


def _outcome(context: Reading, table: Table, ref: ColumnRef) -> Suspicion | None:
    outcomes = outcome_words(context, ref)
    if not outcomes or not _can_be_late(context, table, ref, outcomes[0]):
        return None
    if is_history(context, table) and not context.is_time(ref):
        return None
    if _is_own_result(context, table, ref):
        return None
    evidence = f'"{outcomes[0]}" names something that happens after a row of {table.name} begins.'
    if _precedes_prediction(context, ref):
        claim = "is filled in after its row, though perhaps before the prediction time"
        return Suspicion(Severity.NOTE, claim, Basis.NAME, evidence, remedies.review(ref))
    claim = "is likely filled in after its row is created"
    return Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedies.drop(ref))


def _is_own_result(context: Reading, table: Table, ref: ColumnRef) -> bool:
    """Whether an earlier event merely says how it went, as an inspection's result does."""
    name = context.column_name(ref)
    if table is context.entity or not tables.is_event(context, table) or context.is_time(ref):
        return False
    changes = shows_change(context, table, ref) or shows_life_cycle(context, table)
    return not changes and not name.saying(Meaning.OUTCOME, but_not=[Meaning.REPORT])


def _can_be_late(context: Reading, table: Table, ref: ColumnRef, outcome: str) -> bool:
    if ref == tables.insert_stamp(context, table):
        return False
    if not context.is_required(ref):
        return True
    # A required value is there when the row is inserted. That is still too late where the row is
    # loaded afterwards and dated by its beginning, as a trip is by started_at.
    if table.time_column is None or context.name(table.time_column).has(Meaning.CREATION):
        return False
    return context.is_time(ref) and is_past_tense(outcome)


def _precedes_prediction(context: Reading, ref: ColumnRef) -> bool:
    """Whether a time is listed before the task's own clock, as earlier steps usually are."""
    if context.predicts_at_creation or not context.entity or ref.table != context.entity.name:
        return False
    order = context.entity.refs
    return context.is_time(ref) and any(
        order.index(ref) < order.index(clock) for clock in context.prediction_columns
    )
