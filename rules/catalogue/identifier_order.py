"""A row number or a key that is offered to the model as a value.

## What it finds

A warning for an index that an export left on the target's table (`Unnamed: 0`, `row_number`). A
note for the numeric key of a lone table with no time column, where nothing else says in what order
the rows were collected.

## Why it is bad

Rows are often collected or sorted by their outcome. Their position then ranks the label, and means
nothing in production.

## Example

```sql
-- target: samples.is_positive
CREATE TABLE samples (
    row_index   int, -- flagged
    heat_index  real,
    is_positive boolean
);
```

## What passes

`heat_index`, which is a measurement. So do keys that only link tables.

## Remedy

Drop the column, or shuffle the rows and renumber them.
"""

from collections.abc import Iterator

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.model.schema import ValueKind
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.vocabulary import Meaning

NAME = "identifier-order"


def check(context: Context) -> Iterator[Finding]:
    table = context.entity
    is_lone = not context.is_timed and len(context.schema.tables) == 1
    for position, ref in enumerate(table.refs):
        if ref not in context.suspects or context.schema.column(ref).kind != ValueKind.INTEGER:
            continue
        name = context.name(ref.column)
        words = [found for word, found in name.phrases if not word.isdigit()]
        # Further right, a bare "index" or "row number" is as likely a seat's or a price's.
        is_index = position < 2 and bool(words) and all(Meaning.POSITION in w for w in words)
        remedy = Remedy(Action.RENUMBER, f"Drop {ref}, or shuffle the rows and renumber them.")
        if is_index and ref.column not in table.key_columns:
            claim = "is the row's position in an export, which can rank the label"
            evidence = f"{ref.column} names a row number."
            yield context.report(
                NAME, Suspicion(Severity.WARNING, claim, Basis.NAME, evidence, remedy), ref
            )
        elif is_lone and table.primary_key == (ref.column,):
            claim = "is a numbered key, whose order can rank the label"
            evidence = f"{table.name} has no time column that would account for its order."
            yield context.report(
                NAME, Suspicion(Severity.NOTE, claim, Basis.STRUCTURE, evidence, remedy), ref
            )
