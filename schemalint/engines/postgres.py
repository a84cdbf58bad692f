"""PostgreSQL 14 or later."""

import re
from collections.abc import Mapping
from decimal import Decimal

from sqlglot import exp

from schemalint.engines.database import is_call
from schemalint.engines.server import Numbers, ServerEngine
from schemalint.engines.sql import SECOND, quote
from schemalint.engines.user_tables import Place, refusal, refuse_unknown_calls
from schemalint.model.schema import Table

_LABEL = re.compile(r'(?<!\.)"label"')  # the probes' own column; a user's is always qualified
_TYPES = {bool: "boolean", int: "bigint", float: "float8", Decimal: "numeric"}
_QUERY_CANCELED = "57014"
_ISO_DATE = r"'^\s*\d{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\d|3[01])([ T]\d.*)?\s*$'"
# Built-in functions that depend on nothing but their arguments, and the time zone or locale.
_HARMLESS = """
    SELECT proname FROM pg_proc GROUP BY proname
    HAVING bool_and(pronamespace = 'pg_catalog'::regnamespace AND provolatile <> 'v')
    AND (bool_or(provolatile = 'i') OR proname ~ '^(to_|jsonb?_|array_|concat|format$)')"""
_VOLATILE = "SELECT proname FROM pg_proc WHERE provolatile = 'v' AND pronargs > 0"
_HEAPS = """
    SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'm') AND NOT relhassubclass"""


class PostgresEngine(ServerEngine):
    dialect = "postgres"

    def _listed(self, columns: Mapping[str, Numbers]) -> str:
        lists = (f"'{{{','.join(c.texts())}}}'::{_TYPES[c.type]}[]" for c in columns.values())
        names = ", ".join(map(quote, columns))
        return f"(SELECT * FROM unnest({', '.join(lists)}) AS given({names}))"

    def _begin(self) -> None:
        self._send("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        settings = {
            "statement_timeout": round(self._seconds * 1000),
            "idle_in_transaction_session_timeout": 0,  # models are fitted between queries
            "TimeZone": "'UTC'",
            "standard_conforming_strings": "on",
            "extra_float_digits": 3,
            # The planner cannot size our derived tables, and a wrong nested loop is quadratic.
            "enable_nestloop": "off",
            "jit": "off",
        }
        for name, value in settings.items():
            self._send(f"SET LOCAL {name} = {value}")
        # The server then stops a query whose client is gone. Not every platform has the setting.
        self._send(
            "DO $$ BEGIN SET LOCAL client_connection_check_interval = 1000; "
            "EXCEPTION WHEN invalid_parameter_value OR undefined_object THEN NULL; END $$"
        )
        self._harmless = {name for (name,) in self._send(_HARMLESS)[1]} | {"row", "all", "some"}
        self._volatile = {name for (name,) in self._send(_VOLATILE)[1]}
        self._heaps = {Place(*row) for row in self._send(_HEAPS)[1]}
        self._send("SAVEPOINT opened")

    def _recover(self, error: BaseException) -> None:
        self._connection.exec_driver_sql("ROLLBACK TO opened")

    def _timed_out(self, error: BaseException) -> bool:
        return getattr(error, "sqlstate", getattr(error, "pgcode", None)) == _QUERY_CANCELED

    def _spelling(self, name: exp.Identifier) -> str:
        return name.name if name.quoted else name.name.lower()

    def _row_number(self, table: Table) -> str:
        if self._places[table.name] not in self._heaps:
            return super()._row_number(table)
        # A row's block and slot hold still within a snapshot, and need no sort.
        block, slot = (f"(ctid::text::point)[{part}]::bigint" for part in (0, 1))
        return self._placeholder(f"({block} * 2048 + {slot})")

    def _adapt(self, tree: exp.Expr) -> exp.Expr:
        refuse_unknown_calls(tree, self._harmless)
        for column in tree.find_all(exp.Column):  # x.f is another spelling of f(x)
            if column.table and column.name.lower() in self._volatile:
                raise refusal(column)
        return tree

    def _translate(self, node: exp.Expr) -> exp.Expr:
        if is_call(node, "EPOCH_US"):
            time = self._text(node.expressions[0])
            micros = f"(EXTRACT(EPOCH FROM {time}) * {SECOND})::bigint"
            return exp.Var(this=f"CASE WHEN isfinite({time}) THEN {micros} END")
        if isinstance(node, exp.UnixToTime):  # MAKE_TIMESTAMP(microseconds)
            micros = self._text(node.this)
            whole, rest = f"{micros} / {SECOND}", f"{micros} % {SECOND}"
            moment = f"to_timestamp({whole}) + {rest} * INTERVAL '1 microsecond'"
            return exp.Var(this=f"({moment})::timestamp")
        if isinstance(node, exp.TryCast) and node.to.is_type("timestamptz"):
            text = f"({self._text(node.this)})::text"
            return exp.Var(this=f"CASE WHEN {text} ~ {_ISO_DATE} THEN {text}::timestamptz END")
        return self._over_any_label(node)

    def _over_any_label(self, node: exp.Expr) -> exp.Expr:
        """A label may be a boolean, which PostgreSQL neither ranks nor casts to a float."""
        is_float = isinstance(node, exp.Cast) and node.to.is_type("double")
        if not (is_float or isinstance(node, exp.Max)):
            return node
        value = self._text(node.this)
        if not _LABEL.search(value):
            return node
        if is_float:
            text = f"({value})::text"
            number = f"CASE {text} WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE {text} END"
            return exp.Var(this=f"({number})::float8")
        if isinstance(node.parent, exp.Window):
            return node
        return exp.Var(this=f"(array_agg({value} ORDER BY {value} DESC NULLS LAST))[1]")
