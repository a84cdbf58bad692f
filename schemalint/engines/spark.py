"""Spark, in a session of our own. All that we make there is a temporary view of that session."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from itertools import count
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from sqlglot import exp, tokenize
from sqlglot.tokens import TokenType

from schemalint.engines.database import DatabaseEngine, rewrite_upwards
from schemalint.engines.engine import ROW
from schemalint.engines.user_sql import parse_expression, parse_query
from schemalint.errors import ConfigError, QueryError
from schemalint.model.schema import Table

_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",  # a bad cast or an overflow is an error, not a null
    "spark.sql.caseSensitive": "false",
    "spark.sql.runSQLOnFiles": "false",
    # With any of these on, Spark would read names or text as more than text.
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
}
# Built-in functions that run code, read a file or turn text into a name.
_UNSAFE_FUNCTION = re.compile(
    r"(try_)?reflect|java_method|identifier|read_\w+|xpath\w*|\w+_(xml|avro|protobuf)"
)
_CALL_SYNTAX = (TokenType.VAR, TokenType.IDENTIFIER)
_BUCKETS = 4096  # of rows that are numbered apart, so that no one task sorts a whole table
_RETRIES = 3


class SparkEngine(DatabaseEngine):
    dialect = "spark"

    def __init__(self, remote: str | None, master: str | None, secrets: Sequence[str] = ()) -> None:
        self._verbatim = {}
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._is_remote = remote is not None
        self._frames: dict[str, DataFrame] = {}
        self._views: dict[str, str] = {}  # our own name for each table
        self._numbered: dict[str, str] = {}
        self._definitions: dict[str, str] = {}  # of our own views, oldest first
        self._cached: list[DataFrame] = []
        self._serial = count()
        with self._query_errors():
            self.session = _connect(remote) if remote else _start(master)
            for name, value in _SETTINGS.items():
                self.session.conf.set(name, value)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around every use of the session: errors become ours, and Ctrl-C cancels its jobs."""
        with self._query_errors():
            try:
                yield
            except KeyboardInterrupt:
                with suppress(Exception):  # the signal may have ended a local Spark too
                    self.session.interruptAll()
                raise

    def add_table(self, name: str, frame: DataFrame) -> list[tuple[str, str, str]]:
        """Show a frame under a name. Returns its columns, each with its type and comment."""
        cells = frame.selectExpr(*_cells(frame))
        cells.createTempView(backticks(name))  # for users' queries
        self._frames[name], self._views[name] = frame, self._view(cells, backticks(name))
        return [
            (field.name, field.dataType.simpleString(), field.metadata.get("comment", ""))
            for field in frame.schema
        ]

    def table(self, name: str) -> str:
        return self._views.get(name) or super().table(name)

    def values(self, columns: Mapping[str, Sequence[int]]) -> str:
        rows = json.dumps(list(zip(*columns.values(), strict=True)), separators=(",", ":"))
        cells = ", ".join(f"given[{place}] AS {name}" for place, name in enumerate(columns))
        listed = f"EXPLODE(FROM_JSON('{rows}', 'ARRAY<ARRAY<BIGINT>>')) AS listed(given)"
        return self._placeholder(f"(SELECT {cells} FROM {listed})")

    def user_expression(self, sql: str, dialect: str | None) -> str:
        return self._confined(parse_expression(sql, dialect or self.dialect))

    def user_query(self, sql: str, dialect: str | None) -> str:
        return self._confined(parse_query(sql, dialect or self.dialect))

    def stage(self, sql: str) -> str:
        native = self.native(sql)
        with self.running():
            frame = self.session.sql(native).cache()
            self._cached.append(frame)
            return self._view(frame, f"({native})")

    def standalone(self, sql: str) -> str:
        sql = self.native(sql)
        for name, definition in reversed(self._definitions.items()):
            sql = sql.replace(name, definition)
        return sql

    def close(self) -> None:
        with suppress(QueryError), self.running():  # a lost Spark holds nothing of ours
            while self._cached:
                self._cached.pop().unpersist()
            if self._is_remote:  # otherwise, stop would end every session of this process
                self.session.stop()

    def _with_row_numbers(self, table: Table) -> str:
        if table.name not in self._numbered:
            frame = self._frames[table.name]
            # A row's place in its file means nothing to a query that is run by hand.
            by_content = f"(SELECT *, {_number(frame)} AS {ROW} FROM {backticks(table.name)})"
            with self.running():
                numbered = _by_file_position(frame)
                if numbered is None:
                    numbered = self.session.sql(by_content)
                self._numbered[table.name] = self._view(numbered, by_content)
        return self._numbered[table.name]

    def _view(self, frame: DataFrame, definition: str) -> str:
        name = f"__schemalint_{next(self._serial)}_"
        frame.createTempView(name)
        self._definitions[name] = definition
        return name

    def _translate(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Anonymous) and node.name.upper() == "EPOCH_US":
            time = exp.Cast(this=node.expressions[0], to=exp.DataType.build("timestamptz"))
            return exp.Anonymous(this="UNIX_MICROS", expressions=[time])
        if isinstance(node, exp.Length):  # portable SQL measures only lists
            return exp.Anonymous(this="ARRAY_SIZE", expressions=[node.this])
        return _divide_safely(node)

    def _confined(self, tree: exp.Expr) -> str:
        """A user's SQL, held to the source's tables and to Spark's harmless built-in functions."""
        known = {name.casefold() for name in ("timestamps", *self._frames)}
        for table in tree.find_all(exp.Table):
            is_named = isinstance(table.this, exp.Identifier) and not table.db
            if not is_named or table.name.casefold() not in known | _visible_ctes(table):
                raise ConfigError(
                    f"A task's SQL may read only the source's tables, by their plain names, and "
                    f"{table.sql(self.dialect)} is not one."
                )
        if tree.find(exp.QueryTransform):
            raise ConfigError("A task's SQL may not run a script. Remove TRANSFORM.")
        sql = rewrite_upwards(tree, _divide_safely).sql(self.dialect, comments=False)
        tokens = tokenize(sql, self.dialect)
        for place, token in enumerate(tokens[1:], start=1):
            name = tokens[place - 1]
            if token.token_type != TokenType.L_PAREN:
                continue
            is_qualified = place > 1 and tokens[place - 2].token_type == TokenType.DOT
            if is_qualified or _UNSAFE_FUNCTION.fullmatch(name.text.lower()):
                raise self._refusal(name.text)
            if name.token_type in _CALL_SYNTAX and name.text.lower() in self._user_functions():
                raise self._refusal(name.text)
        return self._placeholder(f"({sql})")

    def _user_functions(self) -> set[str]:
        if not hasattr(self, "_functions"):
            with self.running():
                listed = self.session.sql("SHOW USER FUNCTIONS").collect()
            self._functions = {name.rpartition(".")[2].strip("`").lower() for (name,) in listed}
        return self._functions

    def _refusal(self, function: str) -> ConfigError:
        return ConfigError(
            f"A task's SQL may not call {function}, which could run code or read a file. "
            "Use Spark's other built-in functions."
        )

    def _run(self, sql: str) -> tuple[int, list[tuple[Any, ...]]]:
        native = self.native(sql)
        with self.running():
            result = self.session.sql(native).toArrow()  # collect would give local times
        columns = [map(_plain, column.to_pylist()) for column in result.columns]
        return len(columns), list(zip(*columns, strict=True))

    @contextmanager
    def _query_errors(self) -> Iterator[None]:
        try:
            yield
        except QueryError:
            raise
        except Exception as error:  # Spark, Py4J and gRPC have no common base for their failures
            cause = str(getattr(error, "java_exception", error)).strip().partition("\n")[0]
            for secret in self._secrets:
                cause = cause.replace(secret, "***")
            raise QueryError(cause or type(error).__name__) from None


def backticks(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _connect(remote: str) -> SparkSession:
    from pyspark.sql.connect.client.retries import DefaultPolicy
    from pyspark.sql.connect.session import SparkSession as RemoteSession

    session = RemoteSession(remote)
    # By default, a wrong address is tried again for ten minutes.
    session.client.set_retry_policies([DefaultPolicy(max_retries=_RETRIES)])
    return session


def _start(master: str | None) -> SparkSession:
    builder = SparkSession.builder.appName("schemalint").master(master)
    builder.config("spark.ui.enabled", "false").config("spark.ui.showConsoleProgress", "false")
    builder.config("spark.log.level", "OFF")  # errors reach the user as our own
    if master and master.startswith("local"):
        builder.config("spark.driver.bindAddress", "127.0.0.1")
        builder.config("spark.driver.host", "127.0.0.1")
    return builder.getOrCreate().newSession()


def _cells(frame: DataFrame) -> list[str]:
    # Data frames write a missing number as NaN, which SQL would take for a value.
    forms = {
        "float": "NANVL({}, NULL)",
        "double": "NANVL({}, NULL)",
        "timestamp_ntz": "CAST({} AS TIMESTAMP)",
    }
    return [
        f"{forms.get(type_, '{}').format(backticks(name))} AS {backticks(name)}"
        for name, type_ in frame.dtypes
    ]


def _by_file_position(frame: DataFrame) -> DataFrame | None:
    """Parquet rows, numbered as DuckDB numbers them; None for any other kind of table."""
    try:
        placed = frame.selectExpr(
            *_cells(frame), f"_metadata.row_index AS {ROW}", "_metadata.file_path AS __file"
        )
        placed.schema  # noqa: B018  Spark Connect analyses a frame only when asked
    except AnalysisException:
        return None
    if len(frame.inputFiles()) > 1:
        first_row = "SHIFTLEFT(BIGINT(ROW_NUMBER() OVER (ORDER BY __file) - 1), 40) AS __first"
        files = placed.select("__file").distinct().selectExpr("__file", first_row).collect()
        if files:
            firsts = frame.sparkSession.createDataFrame(files, "__file STRING, __first BIGINT")
            placed = placed.join(firsts.hint("broadcast"), "__file")
            placed = placed.withColumn(ROW, placed[ROW] + placed["__first"]).drop("__first")
    return placed.drop("__file")


def _number(frame: DataFrame) -> str:
    """A row's number by its content. Only rows that are alike in every cell can swap numbers."""
    cells = ", ".join(
        f"CAST({backticks(name)} AS STRING)"
        if re.search("map<|variant", type_)
        else backticks(name)
        for name, type_ in frame.dtypes
    )
    bucket = f"PMOD(XXHASH64({cells}), {_BUCKETS})"
    place = f"ROW_NUMBER() OVER (PARTITION BY {bucket} ORDER BY {cells})"
    return f"BIGINT({place}) * {_BUCKETS} + {bucket}"


def _divide_safely(node: exp.Expr) -> exp.Expr:
    """Spark alone makes a division by zero an error."""
    if isinstance(node, exp.Div):
        return exp.Anonymous(this="TRY_DIVIDE", expressions=[node.this, node.expression])
    return node


def _visible_ctes(node: exp.Expr) -> set[str]:
    """The common table expressions that a name at this place can mean."""
    names = set()
    while (parent := node.parent) is not None:
        if isinstance(parent, exp.With):
            end = (node.index or 0) + parent.recursive
            names |= {cte.alias.casefold() for cte in parent.expressions[:end]}
        elif isinstance(parent, exp.Query) and not isinstance(node, exp.With):
            names |= {cte.alias.casefold() for cte in parent.ctes}
        node = parent
    return names


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else value
