"""A target that is itself overwritten as its row moves on.

## What it finds

A warning when the target is a status or a `current_*` value and its rows show signs of change,
unless the task says when each label becomes known.

## Why it is bad

The label is whatever state each row had reached on the day of the export. Old rows have finished
and new ones have not, so the label partly measures a row's age.

## Example

```sql
-- target: orders.status
CREATE TABLE orders (
    id         int PRIMARY KEY,
    created_at timestamp NOT NULL,
    status     text NOT NULL DEFAULT 'new' -- flagged
);
```

## What passes

An outcome that is written once, such as `is_fraud`, and a task with `label_known_at` or a row
filter on the target.

## Remedy

Predict the state at a fixed horizon, or keep only rows that have reached a final state and set
`label_known_at`.
"""

from collections.abc import Iterator

from schemalint.model.finding import Action, Finding, Remedy, Severity
from schemalint.rules.catalogue import overwritten_state
from schemalint.rules.reasoning.context import Context
from schemalint.rules.reasoning.expressions import columns_read

NAME = "overwritten-target"


def check(context: Context) -> Iterator[Finding]:
    task, target = context.task, context.task.target
    if target is None or task.label_known_at or not context.is_timed:
        return
    if task.row_filter and target in columns_read(task.row_filter, task, context.schema):
        return
    sign = overwritten_state.suspect(context, target)
    if sign and sign.severity >= Severity.WARNING:
        remedy = (
            "Predict the state at a fixed horizon, or keep finished rows and set label_known_at."
        )
        suspicion = sign._replace(
            claim=f"The target {target} is overwritten, so the label is each row's state at export",
            remedy=Remedy(Action.FIX_LABEL, remedy),
        )
        yield context.report_task(NAME, suspicion, context.schema.column(target).location)
