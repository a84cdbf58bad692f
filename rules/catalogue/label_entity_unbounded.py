"""A label query that makes predictions for entities that do not exist yet.

## What it finds

A warning when the entity table has a time column and the query never requires it to be at or before
the prediction time. An audit counts such rows, in stored labels too, and makes it an error.

## Why it is bad

A row for a user who signs up next month tells the model that they will. Production never sees such
a row.

## Example

```sql
-- forecast: users, 30 days
CREATE TABLE users (id int PRIMARY KEY, created_at timestamp NOT NULL);
CREATE TABLE visits (user_id int REFERENCES users, created_at timestamp NOT NULL);

SELECT t.timestamp, u.id, count(v.user_id) AS label
FROM timestamps t
CROSS JOIN users u -- flagged
LEFT JOIN visits v ON v.user_id = u.id AND v.created_at > t.timestamp
    AND v.created_at <= t.timestamp + INTERVAL '{timedelta}'
GROUP BY t.timestamp, u.id
```

## What passes

A bound on the entity's own time, and a query that takes its entities from other tables and requires
one of their rows to be earlier.

## Remedy

Require the entity's time to be at or before the prediction time.
"""

from collections.abc import Iterator
from datetime import timedelta

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.model.schema import ColumnRef
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.label_query import LabelQuery, Origin

NAME = "label-entity-unbounded"


def check(context: Context) -> Iterator[Finding]:
    query, entity = context.label_query, context.entity
    if query is None or entity.time_column is None or not context.is_timed:
        return
    sources = [origin for name in query.label.entity_columns for origin in query.output(name)]
    clock = ColumnRef(entity.name, entity.time_column)
    earlier = [
        bound.origin
        for bound in query.bounds
        if bound.is_upper and (bound.offset is None or bound.offset <= timedelta())
    ]
    if not sources or any(origin.ref == clock for origin in earlier):
        return
    from_events = all(source.ref.table != entity.name for source in sources)
    if from_events and _has_earlier_row(context, query, earlier):
        return
    claim = f"The label query can choose rows of {entity.name} that do not exist yet"
    evidence = f"Nothing in it bounds {clock} by the prediction time."
    yield context.report_task(
        NAME, Suspicion(Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedy(clock))
    )


def remedy(clock: ColumnRef) -> Remedy:
    return Remedy(Action.FIX_LABEL, f"Require {clock} to be at or before the prediction time.")


def _has_earlier_row(context: Context, query: LabelQuery, earlier: list[Origin]) -> bool:
    """Whether the query uses the entity's key on rows that precede the prediction time."""
    keys = {
        ref
        for child in context.children.get(context.entity.name, ())
        for key in child.foreign_keys
        if key.references == context.entity.name
        for ref in key.refs
    }
    return any(used.ref in keys and any(map(used.has_rows_of, earlier)) for used in query.used())
