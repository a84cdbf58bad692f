"""A foreign key that points to a row created after its own.

## What it finds

A warning for an optional key from a parent to one of its own children: either the child cannot
exist without the parent, or the key's name says that it is set later (`winning_bid_id`,
`latest_note_id`).

## Why it is bad

The key is empty until the later row exists. That it is set at all tells the model what happened
next, as a value and as an edge.

## Example

```sql
-- target: auctions.is_popular
CREATE TABLE auctions (
    id             int PRIMARY KEY,
    created_at     timestamp NOT NULL,
    relist_of      int REFERENCES auctions,
    winning_bid_id int, -- flagged
    is_popular     boolean
);
CREATE TABLE bids (id int PRIMARY KEY, auction_id int NOT NULL REFERENCES auctions);
ALTER TABLE auctions ADD FOREIGN KEY (winning_bid_id) REFERENCES bids;
```

## What passes

`relist_of`, which points back. So do required keys, since their row must exist first.

## Remedy

Drop the key, both as a value and as an edge.
"""

from collections.abc import Iterator

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.model.schema import ColumnRef
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.late_cells import report_late_cells
from schemalint.rules.reasoning.life_cycle import outcome_words
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Meaning

NAME = "forward-key"


def check(context: Context) -> Iterator[Finding]:
    return report_late_cells(context, NAME, suspect)


def suspect(context: Reading, ref: ColumnRef) -> Suspicion | None:
    """An optional key to a table whose rows point back here, and so come later."""
    column, name = context.schema.column(ref), context.column_name(ref)
    table = context.schema.tables[ref.table]
    if column.nullable is False or ref.column not in table.key_columns or context.is_settled(ref):
        return None
    is_named = name.has(Meaning.CURRENT, Meaning.EXTREME) or bool(outcome_words(context, ref))
    for key in table.foreign_keys:
        other = context.schema.tables.get(key.references)
        if other is None or ref.column not in key.columns:
            continue
        for back in other.foreign_keys:
            if back.references != table.name:
                continue
            needs_this_row = (
                other is not table
                and other.time_column is not None
                and not name.has(Meaning.CREATION)
                # What more tables depend on, as they do on users, is there first.
                and len(context.children[other.name]) <= len(context.children[table.name])
                and not context.table_name(other.name).ends_with(Meaning.LOOKUP, Meaning.PART)
                and all(context.is_required(part) for part in back.refs)
            )
            if is_named or needs_this_row:
                return Suspicion(
                    Severity.WARNING,
                    f"points to a row of {other.name} that is likely created after its own",
                    Basis.NAME if other is table else Basis.STRUCTURE,
                    f"{ref} can be set later, and rows of {other.name} refer back to {table.name}.",
                    Remedy(Action.DROP, f"Drop the key {ref}, both as a value and as an edge."),
                )
    return None
