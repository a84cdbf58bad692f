"""A label query that looks back from the prediction time with no upper bound.

## What it finds

A warning for a time that must be later than some moment before the prediction time, and that
nothing keeps from being later than the prediction time too. An audit adds the bound, counts the
surplus rows, and makes it an error if there are any.

## Why it is bad

"Active in the past year" is then also true of whoever is active only afterwards. The future chooses
which rows enter the task.

## Example

```sql
-- forecast: users, 30 days
CREATE TABLE users (id int PRIMARY KEY, created_at timestamp NOT NULL);
CREATE TABLE visits (user_id int REFERENCES users, created_at timestamp NOT NULL);

SELECT t.timestamp, u.id, count(v.user_id) AS label
FROM timestamps t
JOIN users u ON u.created_at <= t.timestamp
LEFT JOIN visits v ON v.user_id = u.id AND v.created_at > t.timestamp
    AND v.created_at <= t.timestamp + INTERVAL '{timedelta}'
WHERE u.id IN (
    SELECT user_id FROM visits WHERE created_at > t.timestamp - INTERVAL '1 year' -- flagged
)
GROUP BY t.timestamp, u.id
```

## What passes

A look-back with both bounds, also where the upper one is in an outer query or in `HAVING`.

## Remedy

Add the upper bound. No column is at fault, so dropping one changes nothing.
"""

from collections.abc import Iterator
from datetime import timedelta

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.label_query import Bound
from schemalint.vocabulary import Meaning

NAME = "label-unbounded-lookback"


def check(context: Context) -> Iterator[Finding]:
    for bound in open_lookbacks(context):
        ref = bound.origin.ref
        claim = (
            f"The label query looks back over {ref} with no upper bound, so later rows count too"
        )
        evidence = f"It asks for {bound.sql}, and nothing bounds {ref} from above."
        yield context.report_task(
            NAME, Suspicion(Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedy(str(ref)))
        )


def open_lookbacks(context: Context) -> Iterator[Bound]:
    if not (query := context.label_query):
        return
    for bound in query.bounds:
        if bound.is_upper or bound.offset is None or bound.offset >= timedelta():
            continue
        ref, uppers = bound.origin.ref, query.upper_bounds(bound.origin)
        # "Began before, and ended lately or not yet" asks only what was known at the time.
        is_end = context.column_name(ref).has(Meaning.OUTCOME, Meaning.CLOSING)
        if not (context.is_settled(ref) or any(is_end or u.origin.ref == ref for u in uppers)):
            yield bound


def remedy(times: str) -> Remedy:
    return Remedy(Action.FIX_LABEL, f"Also require {times} to be at or before the prediction time.")
