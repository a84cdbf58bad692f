"""Spark, in a session of our own. All that we make there is a temporary view of that session."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from itertools import count
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from sqlglot import exp

from schemalint.engines.database import DatabaseEngine, is_call, rewrite_upwards
from schemalint.engines.engine import ROW
from schemalint.engines.user_sql import parse_expression, parse_query
from schemalint.engines.user_tables import Place, refusal, stored_tables
from schemalint.errors import QueryError, SourceError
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
_BUCKETS = 4096  # of rows that are numbered apart, so that no one task sorts a whole table
_RETRIES = 3
_CANCEL_SECONDS = 20


class SparkEngine(DatabaseEngine):
    dialect = "spark"

    def __init__(self, remote: str | None, master: str | None, secrets: Sequence[str] = ()) -> None:
        self._verbatim = {}
        self._places: dict[str, Place] = {}  # our own view of each table
        self._worker = ThreadPoolExecutor(1)
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._is_remote = remote is not None
        self._frames: dict[str, DataFrame] = {}
        self._numbered: dict[str, str] = {}
        self._definitions: dict[str, str] = {}  # of our own views, oldest first
        self._cached: list[DataFrame] = []
        self._serial = count()
        with self.running():
            self.session = _connect(remote) if remote else _start(master)
            for name, value in _SETTINGS.items():
                self.session.conf.set(name, value)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around every use of the session, so that its errors become ours."""
        try:
            yield
        except QueryError:
            raise
        except Exception as error:  # Spark, Py4J and gRPC have no common base for their failures
            cause = str(getattr(error, "java_exception", error)).strip().partition("\n")[0]
            if callable(details := getattr(error, "details", None)):
                cause = details()
            for secret in self._secrets:
                cause = cause.replace(secret, "***")
            raise QueryError(cause or type(error).__name__) from None

    def add_table(self, name: str, frame: DataFrame) -> list[tuple[str, str, str]]:
        """Show a frame under a name. Returns its columns, each with its type and comment."""
        cells = frame.selectExpr(*_cells(frame))
        cells.createTempView(backticks(name))  # for users' queries
        self._frames[name] = frame
        self._places[name] = Place("", self._view(cells, backticks(name)))
        return [
            (field.name, field.dataType.simpleString(), field.metadata.get("comment", ""))
            for field in frame.schema
        ]

    def table(self, name: str) -> str:
        return self._places[name].table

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
        return self._expanded(self.native(sql))  # our views are defined in Spark's own SQL

    def close(self) -> None:
        self._worker.shutdown(wait=False)
        with suppress(QueryError), self.running():  # a lost Spark holds nothing of ours
            while self._cached:
                self._cached.pop().unpersist()
            if self._is_remote:  # otherwise, stop would end every session of this process
                self.session.stop()

    def _with_row_numbers(self, table: Table) -> str:
        if table.name not in self._numbered:
            frame = self._frames[table.name]
            # A row's place in its file means nothing to a query that is run by hand.
            view = backticks(self.table(table.name))
            by_content = f"(SELECT *, {_number(frame)} AS {ROW} FROM {view})"
            with self.running():
                numbered = _by_file_position(frame)
                if numbered is None:
                    numbered = self.session.sql(by_content)
                self._numbered[table.name] = self._view(numbered, by_content)
        return self._numbered[table.name]

    def _view(self, frame: DataFrame, definition: str) -> str:
        name = f"__schemalint_{next(self._serial)}_"
        frame.createTempView(name)
        self._definitions[backticks(name)] = definition
        return name

    def _translate(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Identifier):
            return exp.Identifier(this=node.name, quoted=True)  # it may be reserved here
        if is_call(node, "EPOCH_US"):
            time = exp.Cast(this=node.expressions[0], to=exp.DataType.build("timestamptz"))
            return exp.Anonymous(this="UNIX_MICROS", expressions=[time])
        if isinstance(node, exp.Length):  # portable SQL measures only lists
            return exp.Anonymous(this="ARRAY_SIZE", expressions=[node.this])
        return _divide_safely(node)

    def _confined(self, tree: exp.Expr) -> str:
        """A user's SQL, held to the source's tables and to Spark's harmless built-in functions."""
        stored_tables(tree, self._places, lambda name: name.name.lower())
        for node in tree.walk():
            if self._is_unsafe(node):
                raise refusal(node)
        return self._placeholder(f"({self._text(rewrite_upwards(tree, _divide_safely))})")

    def _is_unsafe(self, node: exp.Expr) -> bool:
        if isinstance(node, exp.Table):
            return not isinstance(node.this, exp.Identifier)
        if isinstance(node, exp.Dot):  # a struct's field, unless it is a catalog's function
            return isinstance(node.expression, exp.Func)
        if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
            name = node.name.lower()
            return name not in self._built_in or bool(_UNSAFE_FUNCTION.fullmatch(name))
        if isinstance(node, exp.Func) and _UNSAFE_FUNCTION.fullmatch(node.sql_name().lower()):
            return True
        return isinstance(node, exp.QueryTransform | exp.Hint)

    @cached_property
    def _built_in(self) -> set[str]:
        return {name for (name,) in self._send("SHOW SYSTEM FUNCTIONS")[1]}

    def _run(self, sql: str) -> tuple[int, list[tuple[Any, ...]]]:
        return self._send(self.native(sql))

    def _send(self, native: str) -> tuple[int, list[tuple[Any, ...]]]:
        # On this thread, pyspark would hold Ctrl-C back until the job is done.
        # Arrow, because collect would give local times.
        job = self._worker.submit(lambda: self.session.sql(native).toArrow())
        try:
            with self.running():
                result = job.result()
        except KeyboardInterrupt:
            with suppress(Exception):  # the signal may have ended a local Spark too
                for _ in range(_CANCEL_SECONDS):  # a query still being planned has no job yet
                    self.session.interruptAll()
                    if wait([job], timeout=1).done:
                        break
            raise
        except QueryError as error:
            self._require_session(error)
            raise
        columns = [map(_plain, column.to_pylist()) for column in result.columns]
        return len(columns), list(zip(*columns, strict=True))

    def _require_session(self, error: QueryError) -> None:
        """A check may take a QueryError for the fault of one query, and go on."""
        try:
            with self.running():
                self.session.sql("SELECT 1").collect()
        except QueryError:
            raise SourceError(f"The connection to Spark was lost ({error}). Run again.") from None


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


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else value
