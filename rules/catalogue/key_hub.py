"""A key, such as a tenant's, through which two hops reach much of the schema.

## What it finds

A note when at least six tables, and a third of all tables or more than forty, refer to one table by
a key of the same name, and the task's hops lead through it.

## Why it is bad

Every table of the tenant comes within reach. If the model does not follow that key, the findings
beyond it are noise that hides the ones that matter.

## Example

```sql
-- target: orders.is_fraud
CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, is_fraud boolean);
CREATE TABLE tenants (id int PRIMARY KEY); -- flagged
CREATE TABLE users (tenant_id int);
CREATE TABLE pages (tenant_id int);
CREATE TABLE files (tenant_id int);
CREATE TABLE teams (tenant_id int);
CREATE TABLE themes (tenant_id int);
```

## What passes

A key that is already marked as not followed.

## Remedy

If the model does not follow the key, say so in the config: `not_followed = ["*.tenant_id"]`.
"""

import json
from collections import defaultdict
from collections.abc import Iterator

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.model.schema import ColumnRef, Table, list_columns
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.reading import Reading

NAME = "key-hub"

_FEWEST_TABLES = 6
_ALWAYS_A_HUB = 40  # tables, however many others there are


def check(context: Context) -> Iterator[Finding]:
    for hub, keys in hubs(context):
        followed = [
            ref for ref in keys if ref in context.suspects and ref not in context.task.not_followed
        ]
        routes = context.reach.routes.get(hub.name, [])
        leads_on = any(0 < route.hops < context.task.hops for route in routes)
        if leads_on and hub is not context.entity and len(followed) >= _FEWEST_TABLES:
            yield context.report_task(NAME, note(hub, followed), hub.location, routes[0])


def hubs(reading: Reading) -> Iterator[tuple[Table, list[ColumnRef]]]:
    """Each hub, with the keys of one name that lead to it."""
    keys: dict[tuple[str, str], list[ColumnRef]] = defaultdict(list)
    for table in reading.stored_tables:
        for key in table.foreign_keys:
            if len(key.columns) == 1 and key.references in reading.schema.tables:
                keys[key.references, key.columns[0]] += key.refs
    enough = max(_FEWEST_TABLES, min(len(reading.stored_tables) / 3, _ALWAYS_A_HUB + 1))
    for (hub, _), refs in keys.items():
        if len(refs) >= enough:
            yield reading.schema.tables[hub], refs


def note(hub: Table, keys: list[ColumnRef]) -> Suspicion:
    column = keys[0].column
    line = f"not_followed = {json.dumps([f'*.{column}'], ensure_ascii=False)}"
    return Suspicion(
        Severity.NOTE,
        f"{hub.name} is a hub: {column} puts {len(keys)} tables within two hops of each other",
        Basis.STRUCTURE,
        f"{list_columns(keys)} refer to {hub.name}.",
        Remedy(Action.REVIEW, f"If the model does not follow this key, add to the config: {line}"),
    )
