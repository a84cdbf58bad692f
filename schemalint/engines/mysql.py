"""MySQL 8 and MariaDB 10.6 or later."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal

from sqlalchemy.exc import DBAPIError
from sqlglot import exp

from schemalint.engines.database import is_call
from schemalint.engines.server import Numbers, ServerEngine
from schemalint.engines.user_tables import refuse_unknown_calls

_EPOCH = "CAST('1970-01-01' AS DATETIME(6))"
_TIMEOUTS = (1969, 3024)  # MariaDB's error number, and MySQL's
_ALL_ROWS = 2**63 - 1
_OFFSET = "'[0-9]:[0-9.]+ ?[+-][0-9]{2}:[0-9]{2}$'"
_HARMLESS_NAMES = """
    adddate addtime bit_count conv crc32 field find_in_set from_days interval json_contains
    json_length json_unquote json_valid json_value makedate maketime microsecond mid now
    period_add period_diff sec_to_time std strcmp subdate subtime time_format time_to_sec timediff
    timestampadd to_seconds unix_timestamp weekday yearweek"""
_HARMLESS = frozenset(_HARMLESS_NAMES.split())


class MysqlEngine(ServerEngine):
    dialect = "mysql"
    _thread: int | None = None

    def _listed(self, columns: Mapping[str, Numbers]) -> str:
        return _json_table(f"'{_json(columns)}'", columns)

    def _kept(self, columns: Mapping[str, Numbers]) -> str:
        """In a variable of the session, as a query may name them more often than a packet holds."""
        variable = f"@schemalint_{len(self._definitions)}"
        self._send(f"SET {variable} = '{_json(columns)}'")
        return _json_table(variable, columns)

    def _begin(self) -> None:
        [(self._thread, version)] = self._send("SELECT CONNECTION_ID(), VERSION()")[1]
        settings = ["time_zone = '+00:00'", "sql_mode = ''", "div_precision_increment = 30"]
        if "mariadb" in version.lower():
            exact = "utf8mb4_nopad_bin"
            # Without hash joins, a key with no index is joined in quadratic time.
            settings += [f"max_statement_time = {self._seconds}", "join_cache_level = 4"]
            settings += ["join_buffer_size = 16777216", "join_buffer_space_limit = 67108864"]
            # The first sizes a hash table by a guess of the rows, which is 40 for any JSON_TABLE.
            # The second runs a subquery, with its hash joins, again for each outer row.
            settings += [
                "optimizer_switch = 'optimize_join_buffer_size=off,split_materialized=off'"
            ]
        else:
            exact = "utf8mb4_0900_bin"
            settings += [f"max_execution_time = {round(self._seconds * 1000)}"]
        self._send(f"SET NAMES utf8mb4 COLLATE {exact}")  # text that we cast is compared exactly
        self._send(f"SET SESSION {', '.join(settings)}")
        self._send("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        self._send("START TRANSACTION WITH CONSISTENT SNAPSHOT")

    def _cancel(self) -> None:
        if self._thread is not None:
            with suppress(DBAPIError), self._database.connect() as other:
                other.exec_driver_sql(f"KILL {self._thread}")

    def _timed_out(self, error: BaseException) -> bool:
        return bool(error.args) and error.args[0] in _TIMEOUTS

    def _adapt(self, tree: exp.Expr) -> exp.Expr:
        refuse_unknown_calls(tree, _HARMLESS)
        return tree

    def _translate(self, node: exp.Expr) -> exp.Expr:
        if is_call(node, "EPOCH_US"):
            time = self._text(node.expressions[0])
            return exp.Var(this=f"TIMESTAMPDIFF(MICROSECOND, {_EPOCH}, {time})")
        if isinstance(node, exp.UnixToTime):  # MAKE_TIMESTAMP(microseconds)
            return exp.Var(this=f"TIMESTAMPADD(MICROSECOND, {self._text(node.this)}, {_EPOCH})")
        if isinstance(node, exp.TryCast) and node.to.is_type("timestamptz"):
            return exp.Var(this=_time(self._text(node.this)))
        return node


def _json(columns: Mapping[str, Numbers]) -> str:
    rows = zip(*(column.texts() for column in columns.values()), strict=True)
    return "[" + ",".join(f"[{','.join(row)}]" for row in rows) + "]"


def _json_table(rows: str, columns: Mapping[str, Numbers]) -> str:
    cells = ", ".join(
        f"`{name}` {_type(column)} PATH '$[{place}]'"
        for place, (name, column) in enumerate(columns.items())
    )
    # LIMIT makes the server store the rows once, with an index for the join.
    return (
        f"(SELECT * FROM JSON_TABLE({rows}, '$[*]' COLUMNS ({cells})) AS given LIMIT {_ALL_ROWS})"
    )


def _type(column: Numbers) -> str:
    if column.type is Decimal:
        scale = max(-value.as_tuple().exponent for value in column.values if value is not None)
        return f"DECIMAL(65, {scale})"
    return "DOUBLE" if column.type is float else "BIGINT"


def _time(text: str) -> str:
    """Text as a time in UTC. MariaDB's own cast would drop an offset."""
    local = f"CAST(LEFT({text}, CHAR_LENGTH({text}) - 6) AS DATETIME(6))"
    minutes = f"(SUBSTRING({text}, -5, 2) * 60 + RIGHT({text}, 2))"
    shift = f"IF(SUBSTRING({text}, -6, 1) = '-', 1, -1) * {minutes}"
    return (
        f"CASE WHEN {text} REGEXP {_OFFSET} THEN TIMESTAMPADD(MINUTE, {shift}, {local}) "
        f"WHEN {text} REGEXP '^[0-9]{{4}}-' THEN CAST({text} AS DATETIME(6)) END"
    )
