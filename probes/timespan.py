"""The first and last time that the data has."""

from collections.abc import Iterable

from schemalint.engines.engine import Engine
from schemalint.errors import DataError
from schemalint.model.schema import Table


def timespan(engine: Engine, tables: Iterable[Table]) -> tuple[int, int]:
    """Over the tables' time columns, in microseconds."""
    spans = [
        engine.row(f"SELECT MIN({time}), MAX({time}) FROM {engine.table(table.name)} AS r")
        for table in tables
        if table.has_rows and (time := engine.time_of(table, "r"))
    ]
    times = [time for span in spans for time in span if time is not None]
    if not times:
        raise DataError("The task needs dated rows. Declare a time column under [tables.NAME].")
    return min(times), max(times)
