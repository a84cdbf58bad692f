"""A label query whose window is longer than the task's horizon.

## What it finds

An error for an upper bound that lies further from the prediction time than the horizon, and a
warning for a window that opens at the prediction time and never closes. A month counts as 30 days.
An audit also reports labels that change when the data is cut at the horizon.

## Why it is bad

Splits are spaced by the horizon. A longer window lets training labels read the period that the
model is tested on.

## Example

```sql
-- forecast: users, 30 days
CREATE TABLE users (id int PRIMARY KEY, created_at timestamp NOT NULL);
CREATE TABLE visits (user_id int REFERENCES users, created_at timestamp NOT NULL);

SELECT t.timestamp, u.id, count(v.user_id) AS label
FROM timestamps t
JOIN users u ON u.created_at <= t.timestamp
LEFT JOIN visits v ON v.user_id = u.id AND v.created_at > t.timestamp
    AND v.created_at <= t.timestamp + INTERVAL '90 days' -- flagged
GROUP BY t.timestamp, u.id
```

## What passes

The window from the prediction time to `{timedelta}` after it, and bounds on plans such as
`expires_at`.

## Remedy

End the window at `{timedelta}`, or lengthen the horizon.
"""

from collections.abc import Iterator
from datetime import timedelta

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.rules.reasoning.context import Context, Suspicion

NAME = "label-window-overrun"

REMEDY = Remedy(Action.FIX_LABEL, "End the window at {timedelta}, or lengthen the horizon.")


def check(context: Context) -> Iterator[Finding]:
    query = context.label_query
    if query is None or (horizon := query.label.horizon) is None:
        return
    for bound in query.bounds:
        ref = bound.origin.ref
        if bound.offset is None or context.is_settled(ref):
            continue
        if bound.is_upper and bound.offset > horizon:
            severity = Severity.ERROR
            claim = (
                f"The label query reads {ref} for {_days(bound.offset - horizon)} past the horizon"
            )
        elif (
            not bound.is_upper
            and bound.offset >= timedelta()
            and context.is_clock(ref)
            and not query.upper_bounds(bound.origin)
        ):
            severity = Severity.WARNING
            claim = f"The label query's window over {ref} has no end"
        else:
            continue
        evidence = f"It asks for {bound.sql}, and the horizon is {_days(horizon)}."
        yield context.report_task(
            NAME, Suspicion(severity, claim, Basis.STRUCTURE, evidence, REMEDY)
        )


def _days(span: timedelta) -> str:
    days = span / timedelta(days=1)
    return f"{days:.4g} day{'' if days == 1 else 's'}"
