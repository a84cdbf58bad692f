"""A cell that is written after its row, so filtering rows by time does not hide it.

## What it finds

On every row that the model sees:

- **Errors:** columns declared not known at prediction time; columns that `ON UPDATE` or a trigger
  rewrites; columns computed from either.
- **Warnings:** outcomes that a row can be inserted without (`delivered_at`, `refund_amount`);
  overwritten state (`current_tier`, `last_login_at`, a `status` on rows that change); the closing
  edge of a history row (`valid_to`); keys that point forward in time (`winning_bid_id`).
- **Notes:** a status with no sign that it changes; a step listed before the task's own prediction
  time; a convention that most tables follow (`updated_at`), once for all but the target's table.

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

`promised_by`: a date in the future, known now. So do earlier figures, lookup tables, keys that
point back (`reply_to_id`), and what a row says about its own event (`refunds.refund_amount`).

## Remedy

Drop the column. Masking it on the predicted row is not enough, because an earlier row's cell can
also be written after the prediction time. To keep its history, move it to rows dated by when it
was written, or recompute it as of the prediction time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.model.schema import ColumnRef, Mechanism, Skipped, TableKind
from schemalint.rules.reasoning import remedies
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.late_cells import suspect_late_cell
from schemalint.rules.reasoning.lineage import describe
from schemalint.vocabulary import Meaning

NAME = "post-timestamp"

_FEWEST_TABLES_OF_A_CONVENTION = 4


def check(context: Context) -> Iterator[Finding | Skipped]:
    cases = _declared(context)
    suspects = list(context.visible_suspects())
    if not context.reach.is_timed:
        suspects = [ref for ref in suspects if ref.table == context.entity.name]
        if len(context.reach.routes) > 1:
            yield context.no_clock(f"{NAME} beyond {context.entity.name}")
    for ref in suspects:
        if ref in cases:
            continue
        if suspicion := _rewritten(context, ref) or suspect_late_cell(context, ref):
            cases[ref] = suspicion
    cases |= _computed_from(context, cases)

    conventions = _conventions(context)
    followers = defaultdict(list)
    for ref, suspicion in cases.items():
        if not context.may_be_seen(ref):
            continue
        is_apart = ref.table == context.entity.name or suspicion.basis == Basis.DECLARATION
        if ref.column in conventions and not is_apart:
            followers[ref.column].append(ref)
        else:
            yield context.report(NAME, suspicion, ref)
    for name, refs in followers.items():
        yield context.report(NAME, _convention_note(name, conventions[name], len(refs)), *refs)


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


def _rewritten(context: Context, ref: ColumnRef) -> Suspicion | None:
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


def _computed_from(
    context: Context, cases: dict[ColumnRef, Suspicion]
) -> dict[ColumnRef, Suspicion]:
    """Generated and view columns follow their inputs, so they are as late as those are."""
    found: dict[ColumnRef, Suspicion] = {}
    for source, case in cases.items():
        for ref, chain in context.lineage.downstream(source).items():
            known = found.get(ref) or cases.get(ref)
            is_live = all(link.rewrites or link.mechanism != Mechanism.TRIGGER for link in chain)
            if is_live and (known is None or known.severity < case.severity):
                claim = f"is computed from {source}, which {case.claim}"
                evidence = f"{describe(source, chain)}."
                remedy = remedies.drop(ref) if case.severity else remedies.review(ref)
                found[ref] = Suspicion(case.severity, claim, Basis.LINEAGE, evidence, remedy)
    return found


def _conventions(context: Context) -> dict[str, int]:
    """The bookkeeping columns that most tables have, with the number of tables."""
    tables = [table for table in context.schema.tables.values() if table.kind == TableKind.TABLE]
    counts = Counter(name for table in tables for name in table.columns)
    return {
        name: count
        for name, count in counts.items()
        if count >= _FEWEST_TABLES_OF_A_CONVENTION
        and count > len(tables) / 2
        and not context.name(name).has(Meaning.STATE)  # each table's status is its own
    }


def _convention_note(name: str, tables: int, within_reach: int) -> Suspicion:
    return Suspicion(
        Severity.NOTE,
        f"{'follow' if within_reach > 1 else 'follows'} a convention for cells that change later",
        Basis.STRUCTURE,
        f"{tables} tables have a column {name}.",
        Remedy(Action.DROP, f"Drop {name} from the model's input in every table."),
    )
