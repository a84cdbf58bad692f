"""Check the keys and clocks that every probe relies on, before any of them runs."""

from collections.abc import Iterable

from schemalint.engines.engine import Engine
from schemalint.engines.sql import count_if, quote
from schemalint.errors import DataError
from schemalint.model.schema import Schema, Skipped, Table


def verify_structure(engine: Engine, schema: Schema, tables: Iterable[str]) -> list[Skipped]:
    """Withdraw inferences that the rows refute. A declaration that they refute is an error."""
    withdrawn: list[Skipped] = []
    for name in tables:
        table = schema.tables[name]
        withdrawn += _verify_primary_key(engine, schema, table)
        withdrawn += _verify_clock(engine, table)
    return withdrawn


def _verify_primary_key(engine: Engine, schema: Schema, table: Table) -> list[Skipped]:
    if not table.primary_key:
        return []
    columns = [quote(column) for column in table.primary_key]
    blank = " OR ".join(f"{column} IS NULL" for column in columns)
    faulty = engine.rows(
        f"SELECT 1 FROM {engine.table(table.name)} AS r GROUP BY {', '.join(columns)} "
        f"HAVING COUNT(*) > 1 OR {blank} LIMIT 1"
    )
    if not faulty:
        return []
    key = f"{table.name}({', '.join(table.primary_key)})"
    if not table.primary_key_inferred:
        raise DataError(
            f"The primary key {key} has repeated or missing values. Repair the rows, or declare "
            f"another primary_key under [tables.{table.name}] in the config."
        )
    for other in schema.tables.values():
        other.foreign_keys = [
            link
            for link in other.foreign_keys
            if not (link.inferred and link.references == table.name)
        ]
    table.primary_key, table.primary_key_inferred = (), False
    return [Skipped(f"the inferred key {key} and links to it", "its values repeat or are missing")]


def _verify_clock(engine: Engine, table: Table) -> list[Skipped]:
    time = engine.time_of(table, "r")
    if time is None or table.time_column is None:
        return []
    total, filled, unreadable = engine.row(
        f"SELECT COUNT(*), COUNT(cell), {count_if('cell IS NOT NULL AND t IS NULL')} FROM "
        f"(SELECT r.{quote(table.time_column)} AS cell, {time} AS t "
        f"FROM {engine.table(table.name)} AS r) AS times"
    )
    name = f"{table.name}.{table.time_column}"
    if unreadable:
        raise DataError(
            f"{unreadable:,} of {filled:,} values in the time column {name} are not times. Write "
            f"them as YYYY-MM-DD HH:MM:SS, or set another time under [tables.{table.name}]."
        )
    if table.time_inferred and filled < total / 2:
        table.time_column, table.time_inferred = None, False
        return [Skipped(f"the inferred time column {name}", "it is empty on most rows")]
    return []
