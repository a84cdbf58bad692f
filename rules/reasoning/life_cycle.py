"""Signs in names and structure that a table's rows move on after they are created."""

from schemalint.model.schema import Column, ColumnRef, Table, ValueKind
from schemalint.rules.reasoning import tables
from schemalint.rules.reasoning.names import is_past_tense, stem
from schemalint.rules.reasoning.reading import Reading, per_table
from schemalint.vocabulary import Meaning


def outcome_words(context: Reading, ref: ColumnRef) -> list[str]:
    """The words that name an outcome other than the event that the row itself records."""
    name = context.column_name(ref)
    table, kind = context.schema.tables[ref.table], context.schema.column(ref).kind
    if not name.has(Meaning.OUTCOME) and kind != ValueKind.TIMESTAMP:
        return []
    for origin in sorted(context.lineage.originals(ref)):  # a view of a flag reads as the flag does
        is_stored = not context.lineage.originals(origin)
        if (
            is_stored
            and origin.column == ref.column
            and _starts_true(context.schema.column(origin))
        ):
            return outcome_words(context, origin)
    # delivery_date and return_reason are outcomes; delivery_address and return_fee are not.
    is_report = context.is_time(ref) or name.has(Meaning.DURATION, Meaning.STATE, Meaning.REPORT)
    is_report |= name.has(Meaning.ACTUAL)
    words = name.saying(Meaning.OUTCOME, but_not=() if is_report else [Meaning.MILESTONE])
    if not words and kind == ValueKind.TIMESTAMP and table.time_column:
        # No list holds every step of every trade, but a step is named in the past tense.
        words = [word for word, known in name.phrases if is_past_tense(word) and not known]
    own = own_event(context, table)
    # A row of refunds starts with its refund_amount, though perhaps not with refunded_at.
    is_detail = table.time_column and kind != ValueKind.BOOLEAN and not context.is_time(ref)
    if is_detail or _starts_true(context.schema.column(ref)):
        own |= context.table_name(table.name).stems(Meaning.MILESTONE)
    return [word for word in words if stem(word) not in own]


def _starts_true(column: Column) -> bool:
    """Such a flag is not waiting for something to happen."""
    default = (column.default or "").strip("()'").lower()
    return column.kind == ValueKind.BOOLEAN and default in ("true", "t", "1")


def own_event(context: Reading, table: Table) -> frozenset[str]:
    """Stems that name what has already happened once a row of the table is seen."""
    clocks = [table.time_column] if table.time_column else []
    if table is context.entity:
        clocks += [ref.column for ref in context.prediction_columns]
    return frozenset[str]().union(
        *(context.column_name(ColumnRef(table.name, clock)).stems() for clock in clocks)
    )


def shows_change(context: Reading, table: Table, ref: ColumnRef) -> str | None:
    if context.schema.column(ref).default is not None:
        return "it starts from a default"
    if clock := tables.update_clock(context, table):
        return f"{clock} shows that rows are changed in place"
    return None


@per_table
def shows_life_cycle(context: Reading, table: Table) -> str | None:
    for ref in table.refs:
        is_step = context.is_time(ref) and not context.is_settled(ref)
        if is_step and outcome_words(context, ref) and not context.is_required(ref):
            return f"{ref.column} shows that rows move on after they are created"
    return None


def is_history(context: Reading, table: Table) -> bool:
    """Whether the table is a journal other than the one whose rows are being predicted."""
    return table is not context.entity and tables.is_journal(context, table)
