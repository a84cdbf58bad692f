"""A count, total or average on a parent that covers its children's whole history.

## What it finds

On the predicted row and on every other row that the model sees:

- **Errors:** a column that a trigger or a view computes from other rows.
- **Warnings:** an aggregate named after dated child rows (`order_count`, `avg_stars`,
  `last_order_at`); a figure that builds up over time (`lifetime_value`, `view_count`).
- **Notes:** an average or an extreme that may be either a property or an aggregate.

A task with no prediction time is checked only for aggregates of its own table's rows.

## Why it is bad

The figure was computed on the day of the export. It includes rows written after the prediction
time, and often the predicted row with its label.

## Example

```sql
-- target: reviews.stars
CREATE TABLE shops (
    id         int PRIMARY KEY,
    seat_count int,
    avg_stars  numeric -- flagged
);
CREATE TABLE reviews (
    id         int PRIMARY KEY,
    shop_id    int REFERENCES shops,
    created_at timestamp NOT NULL,
    stars      int
);
```

## What passes

`seat_count`, which counts no dated rows. So do figures frozen at insert (`prior_orders`), limits
(`max_bookings`), the total of an order's own lines, and snapshots filtered by their own time.

## Remedy

Recompute the figure from rows dated up to the prediction time. Dropping it often costs little,
since a relational model can aggregate the visible rows itself.
"""

from collections.abc import Iterator

from schemalint.model.finding import Basis, Finding, Severity
from schemalint.model.schema import ColumnRef, Derivation, Mechanism, Skipped, Table, ValueKind
from schemalint.rules.reasoning import remedies, tables
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.names import Name, stem
from schemalint.rules.reasoning.reading import Reading, per_table
from schemalint.vocabulary import Meaning, singular, words

NAME = "history-aggregate"

_CLAIM = "likely covers rows written after the prediction time"
_FOLDS = (Meaning.AGGREGATE, Meaning.AVERAGE, Meaning.EXTREME, Meaning.RATING, Meaning.LIFETIME)
_NOT_THE_SUBJECT = (Meaning.AGGREGATE, Meaning.EXTREME, Meaning.TIME, Meaning.IDENTIFIER)
_POINTERS = ("of", "by")  # replies_of and last_reviewed_by end by naming a row, so they are keys


def check(context: Context) -> Iterator[Finding | Skipped]:
    if not context.reach.is_timed:
        yield context.no_clock(f"{NAME} over tables other than {context.entity.name}")
    for ref in context.visible_suspects():
        if suspicion := suspect(context, ref):
            yield context.report(NAME, suspicion, ref)


def suspect(context: Reading, ref: ColumnRef) -> Suspicion | None:
    if context.column_name(ref).has(Meaning.PRIOR):
        return None
    return _derived(context, ref) or _named(context, ref)


def _grows(context: Reading, table: Table) -> bool:
    """Whether the table has rows that the model should not see, and an aggregate would."""
    if table is context.entity:
        return True
    if not context.is_timed or tables.is_part(context, table):
        return False
    return bool(table.time_column) or context.table_name(table.name).ends_with(Meaning.EVENT)


@per_table
def _histories(context: Reading, table: Table) -> list[Table]:
    """The growing tables that a column here could summarise: children, then grandchildren."""
    # A one-to-one extension, such as user_stats, summarises its parent's children.
    owners = [key.references for key in table.foreign_keys if key.columns == table.primary_key]
    children = [c for owner in (table.name, *owners) for c in context.children.get(owner, ())]
    grandchildren = [c for child in children for c in context.children.get(child.name, ())]
    found = {child.name: child for child in (*children, *grandchildren) if child is not table}
    return [child for child in found.values() if _grows(context, child)]


def _derived(context: Reading, ref: ColumnRef) -> Suspicion | None:
    for derivation in context.lineage.writers(ref):
        source = context.schema.tables.get(derivation.aggregates or "")
        is_live = derivation.rewrites or derivation.mechanism == Mechanism.VIEW
        if source is None or not is_live or tables.is_part(context, source):
            continue
        if _is_made_as_its_parents_key(context, derivation):
            continue
        is_period = tables.is_journal(context, context.schema.tables[ref.table])
        if not is_period and (context.is_timed or source is context.entity):
            claim = f"is an aggregate of {source.name} that is not cut off at the prediction time"
            evidence = f"A {derivation.mechanism} computes {ref} from the rows of {source.name}."
            remedy = remedies.recompute(ref)
            return Suspicion(Severity.ERROR, claim, Basis.LINEAGE, evidence, remedy)
    return None


def _is_made_as_its_parents_key(context: Reading, derivation: Derivation) -> bool:
    """Views that number a table's rows each compute the numbers, which then only link them."""
    ref = derivation.column
    return any(
        (theirs.inputs, theirs.aggregates) == (derivation.inputs, derivation.aggregates)
        for key in context.schema.tables[ref.table].foreign_keys
        if key.columns == (ref.column,)
        for theirs in context.lineage.writers(ColumnRef(key.references, *key.referenced_columns))
    )


def _named(context: Reading, ref: ColumnRef) -> Suspicion | None:
    table, name = context.schema.tables[ref.table], context.column_name(ref)
    if not (name.has(*_FOLDS) or _plurals(name)):
        return None
    if (
        ref.column in table.key_columns
        or words(name.text)[-1] in _POINTERS
        or context.is_settled(ref)
        or tables.is_journal(context, table)
    ):
        return None
    kind = context.schema.column(ref).kind
    is_moment = context.is_time(ref) and name.has(Meaning.EXTREME)
    is_figure = (kind.is_number or kind == ValueKind.OTHER) and not name.ends_with(
        Meaning.IDENTIFIER
    )
    if not (is_moment or is_figure):
        return None

    histories = _histories(context, table)
    if source := next((t for t in histories if _summarises(context, ref, t)), None):
        evidence = f"Its name reads as an aggregate of {source.name}, rows that come under it."
        if name.has(Meaning.BOUND):
            claim = f"is either a limit or an extreme over all of {source.name}"
            return Suspicion(Severity.NOTE, claim, Basis.NAME, evidence, remedies.review(ref))
        claim = f"likely summarises all of {source.name}, " + (
            "the predicted row included" if source is context.entity else "later rows included"
        )
        remedy = remedies.recompute(ref)
        return Suspicion(Severity.WARNING, claim, Basis.STRUCTURE, evidence, remedy)

    if not is_figure or not context.is_timed or name.has(Meaning.BOUND):
        return None
    if _is_counter(context, ref) or _builds_up(context, table, name, bool(histories)):
        evidence = f"{ref.column} names a figure that keeps changing after its row is created."
        return Suspicion(Severity.WARNING, _CLAIM, Basis.NAME, evidence, remedies.recompute(ref))
    if name.has(Meaning.AVERAGE) and histories and not tables.is_event(context, table):
        claim = "may be an average over rows written after the prediction time"
        evidence = f"{ref.column} names an average, and {table.name} has dated children."
        return Suspicion(Severity.NOTE, claim, Basis.NAME, evidence, remedies.review(ref))
    return None


def _summarises(context: Reading, ref: ColumnRef, child: Table) -> bool:
    """Whether the column's name reads as a fold of the child's rows or of one of its columns."""
    table, name = context.schema.tables[ref.table], context.column_name(ref)
    own = context.table_name(table.name).stems()
    child_name = context.table_name(child.name)
    subject = name.stems(*_NOT_THE_SUBJECT) - own
    folds = name.has(Meaning.AGGREGATE, Meaning.EXTREME)
    if name.has(Meaning.RATE) and not name.has(Meaning.OUTCOME, Meaning.EVENT, Meaning.DURATION):
        return False  # interest_rate and tax_pct are terms

    rows = {stem(word) for word, _ in child_name.head}
    if child_name.ends_with(Meaning.EVENT):  # payment_transactions are payments
        rows |= {stem(word) for word in child_name.saying(Meaning.EVENT)[-2:]}
    rows -= own
    if rows & subject and (
        folds
        or rows & _plurals(name)
        == name.stems(Meaning.PERIOD, Meaning.DURATION, Meaning.OUTCOME) - own
    ):
        return True
    # An order's total_price is its own, whatever columns its children have.
    if tables.is_event(context, table) and not name.has(Meaning.AVERAGE):
        return False
    if not (folds or name.has(Meaning.RATING)):
        return False
    if name.has(Meaning.RATING) and not folds:
        is_bare = not name.stems(Meaning.RATING) - own
        return is_bare and child_name.has(Meaning.FEEDBACK, Meaning.RATING)
    if not name.has(Meaning.AVERAGE) and context.is_new_row(table):
        return False
    # A column that the child has too is copied down, or is each row's own.
    return (
        bool(subject) and ref.column not in child.columns and subject in _subjects(context, child)
    )


@per_table
def _subjects(context: Reading, table: Table) -> set[frozenset[str]]:
    """What each of the table's values is about."""
    own = context.table_name(table.name).stems()
    values = table.columns.keys() - table.key_columns
    return {context.name(column).stems(*_NOT_THE_SUBJECT) - own for column in values}


def _is_counter(context: Reading, ref: ColumnRef) -> bool:
    """Whether it starts from zero and counts things that happen."""
    name, default = context.column_name(ref), context.schema.column(ref).default or ""
    happens = {stem(word) for word in name.saying(Meaning.EVENT, but_not=[Meaning.PART])}
    happens -= context.table_name(ref.table).stems()
    counts = name.saying(Meaning.AGGREGATE, but_not=[Meaning.RATE]) or happens & _plurals(name)
    is_whole = context.schema.column(ref).kind == ValueKind.INTEGER
    return bool(happens and counts) and is_whole and default.strip("()'") == "0"


def _builds_up(context: Reading, table: Table, name: Name, has_history: bool) -> bool:
    """Whether the name alone says so, as it must where the rows it counts are not in the schema."""
    counts = name.has(Meaning.AGGREGATE)
    reactions = {stem(phrase.split()[-1]) for phrase in name.saying(Meaning.FEEDBACK)}
    if reactions - context.table_name(table.name).stems() and (
        counts or reactions & _plurals(name)
    ):
        return True
    # What is copied onto a row as it is written, such as an applicant's record, stays frozen.
    if tables.is_event(context, table):
        return False
    if name.has(Meaning.LIFETIME) or (counts and name.has(Meaning.RATING)):
        return True
    happens = name.has(Meaning.EVENT, Meaning.OUTCOME, Meaning.FLOW)
    happens |= name.has(Meaning.AVERAGE) and name.has(Meaning.DURATION)
    return counts and happens and has_history and not context.is_new_row(table)


def _plurals(name: Name) -> set[str]:
    """The stems of the name's plural words: a number called "orders" is a count."""
    return {stem(singular(word)) for word in words(name.text) if singular(word) != word}
