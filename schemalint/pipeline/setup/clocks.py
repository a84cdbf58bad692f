"""How far each table's inferred time column can be trusted."""

from collections.abc import Iterator

from schemalint.model.schema import ColumnRef, Table
from schemalint.pipeline.setup.draft import Clock
from schemalint.rules.catalogue.undated_event_table import why_events
from schemalint.rules.reasoning.reading import Reading
from schemalint.rules.reasoning.tables import is_lookup
from schemalint.sources.inference.times import NEVER_THE_ROW_TIME
from schemalint.vocabulary import Meaning

_MOST_RIVALS = 4
_AFTER_THE_ROW = (Meaning.OUTCOME, Meaning.MILESTONE, Meaning.CLOSING)


def clocks(reading: Reading) -> Iterator[Clock]:
    """For the tables whose time was inferred, and those that have none but could have."""
    for table in reading.stored_tables:
        rivals = _rivals(reading, table)
        if table.time_inferred and table.time_column:
            yield _judged(reading, ColumnRef(table.name, table.time_column), rivals)
        elif not table.time_column and _may_be_dated(reading, table, rivals):
            yield Clock(table.name, None, rivals, "no time column, so a model sees every row")


def _may_be_dated(reading: Reading, table: Table, times: tuple[str, ...]) -> bool:
    """An optional time is mostly just a value, unless the table holds events."""
    if not times or is_lookup(reading, table):
        return False
    is_optional = all(table.columns[name].nullable for name in times)
    return not is_optional or bool(why_events(reading, table))


def _judged(reading: Reading, ref: ColumnRef, rivals: tuple[str, ...]) -> Clock:
    name, column = reading.column_name(ref), reading.schema.column(ref)
    is_required = column.nullable is False
    if name.has(*_AFTER_THE_ROW, *NEVER_THE_ROW_TIME) and not column.defaults_to_now:
        return Clock(*ref, rivals, "its name suggests another moment than the row's own")
    if name.has(Meaning.CREATION) or (is_required and column.defaults_to_now):
        has_twin = any(reading.name(rival).has(Meaning.CREATION) for rival in rivals)
        return Clock(*ref, rivals, sure=is_required or not has_twin)
    if rivals:
        return Clock(*ref, rivals, "another time may date the rows")
    return Clock(*ref, sure=is_required)


def _rivals(reading: Reading, table: Table) -> tuple[str, ...]:
    """The other columns that could date a row."""
    return tuple(
        ref.column
        for ref in table.refs
        if reading.schema.column(ref).kind.is_time
        and ref.column != table.time_column
        and not reading.column_name(ref).has(*NEVER_THE_ROW_TIME, *_AFTER_THE_ROW)
    )[:_MOST_RIVALS]
