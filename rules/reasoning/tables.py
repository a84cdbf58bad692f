"""What kind of rows a table holds, from its name and its shape."""

from schemalint.model.schema import ColumnRef, Table
from schemalint.rules.reasoning.reading import Reading, per_table
from schemalint.vocabulary import Meaning


def is_lookup(context: Reading, table: Table) -> bool:
    """Reference data, whose words describe categories rather than things that happened."""
    return table is not context.entity and context.table_name(table.name).ends_with(Meaning.LOOKUP)


@per_table
def is_part(context: Reading, table: Table) -> bool:
    """Rows saved together with their parent, such as order lines."""
    return context.table_name(table.name).ends_with(Meaning.PART)


@per_table
def is_event(context: Reading, table: Table) -> bool:
    """Dated things that happened. A figure copied onto such a row stays as it was then."""
    name = context.table_name(table.name)
    named = name.ends_with(Meaning.EVENT) or (is_part(context, table) and name.has(Meaning.EVENT))
    return named and (table.time_column is not None or table is context.entity)


@per_table
def is_journal(context: Reading, table: Table) -> bool:
    """Dated rows that each record one moment or period: a log, a history, a snapshot."""
    if table.time_column is None:
        return False
    if table.time_column in table.primary_key:
        return True
    names = (context.table_name(table.name), context.name(table.time_column))
    return any(name.has(Meaning.JOURNAL) for name in names)


@per_table
def update_clock(context: Reading, table: Table) -> str | None:
    """The column that shows the table's rows are changed in place."""
    for ref in table.refs:
        is_update = context.column_name(ref).has(Meaning.UPDATE) and context.is_time(ref)
        if is_update and ref.column != table.time_column:
            return ref.column
    return None


@per_table
def insert_stamp(context: Reading, table: Table) -> ColumnRef | None:
    """A column that dates each row by its default, whatever it is called."""
    for ref in table.refs:
        column = context.schema.column(ref)
        is_renewed = context.column_name(ref).has(Meaning.UPDATE) or context.lineage.writers(ref)
        if column.nullable is False and column.defaults_to_now and not is_renewed:
            return ref
    return None
