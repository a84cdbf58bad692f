"""An optional column whose being empty is tied to the target or to a status.

## What it finds

A warning for a column that a row can be inserted without, when a check constraint reads it together
with the target, with one of the label's ingredients, or with a status.

## Why it is bad

Whether the cell is empty gives the outcome away, whatever value it holds.

## Example

```sql
-- target: leads.won
CREATE TABLE leads (
    id          int PRIMARY KEY,
    created_at  timestamp NOT NULL,
    budget      int,
    won         boolean,
    contract_no text, -- flagged
    CHECK (won OR contract_no IS NULL)
);
```

## What passes

`budget`, an optional field that nothing ties to the outcome. So do required values, plans and
limits, which can only bound the target.

## Remedy

Mask the column on the predicted row, its null flag included. If it is tied to a status, drop it.
"""

from collections.abc import Iterator

from schemalint.model.finding import Basis, Finding, Severity
from schemalint.model.schema import ColumnRef
from schemalint.rules.reasoning import remedies, tables
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.label import copy_remedy, is_fixed_beforehand, label_sources
from schemalint.vocabulary import Meaning

NAME = "tied-missingness"


def check(context: Context) -> Iterator[Finding]:
    sources = label_sources(context, context.task)
    for ref in context.visible_suspects():
        ties = context.lineage.tied_to(ref)
        if not ties or context.is_required(ref) or is_fixed_beforehand(context, ref):
            continue
        if source := next((tie for tie in ties if tie in sources), None):
            remedy = copy_remedy(context, ref)
        elif source := _status_among(context, ref, ties):
            remedy = remedies.drop(ref)
        else:
            continue
        claim = f"is tied to {source} by a check constraint"
        evidence = f"A check constraint reads both, and a row can be inserted without {ref}."
        suspicion = Suspicion(Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedy)
        yield context.report(NAME, suspicion, ref)


def _status_among(context: Context, ref: ColumnRef, ties: list[ColumnRef]) -> ColumnRef | None:
    table = context.schema.tables[ref.table]
    if not context.schema.column(ref).nullable or tables.is_journal(context, table):
        return None
    statuses = (
        tie
        for tie in ties
        if context.column_name(tie).ends_with(Meaning.STATE)
        and not context.column_name(tie).has(Meaning.REGION)
        and not context.is_settled(tie)
        and tie not in context.task.known
    )
    return next(statuses, None)
