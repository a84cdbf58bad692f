"""SQLite, which has no time type: times are text in many spellings, or seconds since 1970."""

import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from typing import Any, cast

import sqlalchemy
from sqlglot import exp

from schemalint.engines.database import is_call, rewrite_upwards
from schemalint.engines.snapshot import STATEMENT_SECONDS, SnapshotEngine
from schemalint.engines.sql import SECOND, literal, quote
from schemalint.engines.user_tables import Place
from schemalint.model.schema import Schema, Table, TableKind, ValueKind

_TIME_FORMAT = "'%Y-%m-%d %H:%M:%f'"
_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_IS_TIME = "is_time"
_STEPS_PER_LOOK = 100_000  # of SQLite's virtual machine, between looks at the clock


class SqliteEngine(SnapshotEngine):
    dialect = "sqlite"

    def __init__(
        self,
        database: sqlalchemy.Engine,
        places: Mapping[str, Place],
        schema: Schema,
        seconds: float = STATEMENT_SECONDS,
    ) -> None:
        super().__init__(database, places, seconds)
        self._definitions: dict[str, str] = {}
        self._time_names = {"timestamp"} | {
            column.name.casefold()
            for table in schema.tables.values()
            for column in table.columns.values()
            if column.kind.is_time
        }

    def _begin(self) -> None:
        driver = cast(sqlite3.Connection, self._connection.connection.driver_connection)
        # Python sees Ctrl-C only while its own code runs, so this handler serves that too.
        driver.set_progress_handler(self._is_overdue, _STEPS_PER_LOOK)
        self._send("BEGIN")
        _, listed = self._send("SELECT name FROM pragma_table_list WHERE wr")
        self._without_rowid = {name for (name,) in listed}
        self._send("SELECT count(*) FROM sqlite_master")  # the first read takes the snapshot

    def _fetch(self, native: str) -> tuple[list[str], Sequence[Sequence[Any]]]:
        self._deadline = time.monotonic() + self._seconds
        return super()._fetch(native)

    def _is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def _timed_out(self, error: BaseException) -> bool:
        return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT

    def _recover(self, error: BaseException) -> None:
        if self._timed_out(error) and not self._is_overdue():
            raise KeyboardInterrupt  # the driver swallowed it in the progress handler

    def stage(self, sql: str) -> str:
        """SQLite keeps temporary tables in a private file, apart from the user's database."""
        name = f"temp.{quote(f'__staged_{len(self._definitions)}')}"
        self._send(f"CREATE TABLE {name} AS {self.native(sql)}")
        self._definitions[name] = f"({sql})"
        return name

    def micros(self, time: str, kind: ValueKind = ValueKind.TIMESTAMP) -> str:
        return super().micros(time, kind if kind.is_number else ValueKind.TIMESTAMP)

    def values(self, columns: Mapping[str, Sequence[int]]) -> str:
        rows = literal(json.dumps(list(zip(*columns.values(), strict=True))))
        cells = (
            f"CAST(value ->> {place} AS INTEGER) AS {name}" for place, name in enumerate(columns)
        )
        # LIMIT keeps SQLite from parsing the JSON anew inside a join.
        return self._placeholder(f"(SELECT {', '.join(cells)} FROM json_each({rows}) LIMIT -1)")

    def _row_number(self, table: Table) -> str:
        free = {"_rowid_", "rowid", "oid"} - {name.lower() for name in table.columns}
        if table.kind == TableKind.VIEW or table.name in self._without_rowid or not free:
            return super()._row_number(table)
        return self._placeholder(min(free))

    def _translate(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.CTE):
            # Inlined, its joins would have no index, and SQLite would try every pair of rows.
            node.set("materialized", True)
        if is_call(node, "EPOCH_US"):
            return exp.Var(this=_micros(self._text(node.expressions[0])))
        if isinstance(node, exp.UnixToTime):  # MAKE_TIMESTAMP(microseconds)
            return exp.Var(this=_time(f"{self._text(node.this)} / {SECOND}.0"))
        return node

    def _adapt(self, tree: exp.Expr) -> exp.Expr:
        return rewrite_upwards(tree, self._adapt_node)

    def _adapt_node(self, node: exp.Expr) -> exp.Expr:
        """Give times arithmetic, and compare them as times rather than as their spellings."""
        if isinstance(node, exp.Cast) and node.to.is_type("timestamp", "timestamptz", "datetime"):
            return self._as_time(node.this)
        if isinstance(node, exp.Add | exp.Sub) and isinstance(node.expression, exp.Interval):
            amount, unit = float(node.expression.name), node.expression.text("unit").lower()
            if unit.startswith("week"):
                amount, unit = amount * 7, "days"
            sign = -1 if isinstance(node, exp.Sub) else 1
            return self._as_time(node.this, literal(f"{sign * amount:+f} {unit}"))
        if isinstance(node, _COMPARISONS):
            sides = [side for side in node.iter_expressions() if not isinstance(side, exp.Null)]
            times = [self._is_time(side) for side in sides]
            if any(times) and all(t or s.is_string for t, s in zip(times, sides, strict=True)):
                for side in sides:
                    if _IS_TIME not in side.meta:  # else it has the spelling already
                        side.replace(self._as_time(side))
        return node

    def _is_time(self, node: exp.Expr) -> bool:
        if isinstance(node, exp.Paren | exp.Min | exp.Max | exp.Coalesce):
            return self._is_time(node.this)
        if isinstance(node, exp.Column):
            return node.name.casefold() in self._time_names
        return _IS_TIME in node.meta

    def _as_time(self, node: exp.Expr, *modifiers: str) -> exp.Expr:
        time = exp.Var(this=_time(self._text(node), *modifiers))
        time.meta[_IS_TIME] = True
        return time


def _time(value: str, *modifiers: str) -> str:
    """A time in the one spelling that sorts as it should."""
    day = (
        f"CASE WHEN typeof({value}) = 'text' THEN {value} ELSE ({value}) / 86400.0 + 2440587.5 END"
    )
    return f"strftime({', '.join([_TIME_FORMAT, day, *modifiers])})"


def _micros(value: str) -> str:
    # julianday keeps milliseconds only, so the fraction of a second is read from the text.
    fraction = f"IIF(substr({value}, 20, 1) = '.', CAST(substr({value}, 20, 7) AS REAL), 0)"
    seconds = f"CAST(round((julianday({value}) - 2440587.5) * 86400 - {fraction}) AS INTEGER)"
    from_text = f"{seconds} * {SECOND} + CAST(round({fraction} * {SECOND}) AS INTEGER)"
    return f"IIF(typeof({value}) = 'text', {from_text}, CAST({value} * {SECOND} AS INTEGER))"
