"""A table of things that happen, with no time column to filter them by.

## What it finds

A warning for a child table within reach that has no time column, when its name or its columns
describe events (`refunds`, `diagnoses`), or when its rows are added during a process that is being
predicted (`repair_parts`). The rule needs a prediction time. It gives a note
where a column only needs declaring as the clock: a required one that defaults to the current time,
or a view's copy of its base table's time.

## Why it is bad

A model sees every row of an undated table, including those written after the prediction time. The
mere existence of a row can give the label away, even with all its values masked.

## Example

```sql
-- target: orders.is_fraud
CREATE TABLE orders (id int PRIMARY KEY, created_at timestamp NOT NULL, is_fraud boolean);
CREATE TABLE order_lines (order_id int REFERENCES orders, sku text, quantity int);
CREATE TABLE chargebacks (order_id int REFERENCES orders, amount numeric); -- flagged
```

## What passes

`order_lines`, which are saved with their header. So do lookup tables, plans (`payment_schedule`),
undated parents, and undated rows that hang only from rows which the time filter hides.

## Remedy

Re-date the table: give it a column for when each row became known, and declare that as its time
column. If there is none to be had, drop the table, edges included. If its rows are in fact saved
with their parent, declare the key to the parent known.
"""

from collections.abc import Iterator

from schemalint.model.finding import Action, Basis, Finding, Remedy, Severity
from schemalint.model.route import Route, Sight
from schemalint.model.schema import ColumnRef, Skipped, Table, TableKind
from schemalint.rules.reasoning import tables
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.names import stem
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Meaning

NAME = "undated-event-table"


def check(context: Context) -> Iterator[Finding | Skipped]:
    if not context.reach.is_timed:
        yield context.no_clock(NAME)
        return
    reported = {context.entity.name}
    for route in _routes_to_undated_children(context):
        table = context.schema.tables[route.table]
        if table.name in reported or not (
            evidence := why_events(context, table, _predicted_parent(context, route))
        ):
            continue
        link = route.steps[-1].key
        # The key stays in the list, since the edge alone can leak; a surrogate id says nothing.
        columns = [
            ref
            for ref in table.refs
            if ref in context.suspects and (ref in link.refs or (ref.column,) != table.primary_key)
        ]
        reported.add(table.name)
        verb = "are" if len(columns) > 1 else "is"
        claim = f"{verb} seen even on later rows, because {table.name} has no time column"
        remedy = remedy_for(context, table)
        suspicion = Suspicion(Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedy)
        inserted = tables.insert_stamp(context, table)
        if stamp := inserted or _base_clock(context, table, link.references):
            remedy = Remedy(
                Action.REDATE, f"Declare {stamp} as the time column.", clock=stamp.column
            )
            claim = (
                f"{verb} seen even on later rows, unless {table.name} is filtered by {stamp.column}"
            )
            evidence = (
                f"{stamp} is set to the current time as each row is inserted."
                if inserted
                else f"{stamp} shows the time of the row that the view selects."
            )
            suspicion = Suspicion(Severity.NOTE, claim, Basis.STRUCTURE, evidence, remedy)
        yield context.report(NAME, suspicion, *columns, route=route)


def _routes_to_undated_children(context: Context) -> list[Route]:
    """Shortest first. Reach keeps one route for each sight, which may arrive from below."""
    reach = context.reach
    found = [
        reach.extend(route, step)
        for routes in reach.routes.values()
        for route in routes
        if route.hops < context.task.hops
        for step in reach.steps_after(route.table, route.steps[-1] if route.steps else None)
        if step.to_children and all(ref in context.suspects for ref in step.key.refs)
    ]
    return sorted((r for r in found if r.sight == Sight.UNFILTERED), key=lambda r: r.hops)


def _base_clock(context: Reading, view: Table, parent: str) -> ColumnRef | None:
    """The view's copy of the time of the parent's child rows. The parent's own dates nothing."""
    if view.kind != TableKind.VIEW:
        return None
    bases = [base for base in context.children.get(parent, ()) if base.name != parent]
    clocks = {ColumnRef(base.name, base.time_column) for base in bases if base.time_column}
    times = filter(context.is_time, view.refs)
    return next((ref for ref in times if clocks & context.lineage.originals(ref)), None)


def _predicted_parent(context: Context, route: Route) -> Table | None:
    return context.entity if route.hops == 1 else None


def why_events(context: Reading, table: Table, parent: Table | None = None) -> str | None:
    """The sign that the table holds events. `parent` is the predicted row's table, if it is one."""
    name = context.table_name(table.name)
    if name.is_settled or tables.is_lookup(context, table):
        return None
    # In order_lines, "order" only says whose lines they are.
    parents = [context.table_name(key.references) for key in table.foreign_keys]
    borrowed = {word for other in parents for word in other.stems()}
    events = name.saying(Meaning.EVENT, Meaning.OUTCOME, but_not=[Meaning.PART])
    if not name.ends_with(Meaning.EVENT, Meaning.OUTCOME):  # pickup_locations are not pickups
        events = name.saying(Meaning.EVENT, but_not=[Meaning.PART, Meaning.MILESTONE])
    own_events = [word for word in events if stem(word) not in borrowed]
    if own_events and not tables.is_part(context, table):
        return f'"{own_events[0]}" names something that happens, and no column dates it.'
    if tables.is_part(context, table):
        return None
    if parent and context.table_name(parent.name).ends_with(Meaning.PROCESS):
        return f"Rows of {table.name} are likely added while their row of {parent.name} goes on."
    for ref in table.refs:
        column = context.column_name(ref)
        is_outcome = column.saying(Meaning.OUTCOME, but_not=[Meaning.MILESTONE])
        # An optional outcome is a late cell; a required one is what the row is there to record.
        if is_outcome and context.is_required(ref) and not column.is_settled:
            return f"Every row has {ref.column}, which names an outcome, and no column dates it."
    return None


def remedy_for(context: Reading, table: Table) -> Remedy:
    for ref in table.refs:
        name = context.column_name(ref)
        if context.is_time(ref) and not name.is_settled and not name.has(Meaning.BIOGRAPHY):
            text = f"Declare {ref} as the time column, if it says when each row became known."
            return Remedy(Action.REDATE, text, clock=ref.column)
    return Remedy(
        Action.DROP, f"Drop the table {table.name}, or give it a time column.", is_for_rows=True
    )
