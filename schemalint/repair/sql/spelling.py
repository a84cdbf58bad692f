"""The few things in a repair's SQL that differ between dialects: names, constants and times."""

import re

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import Dialect, NormalizationStrategy

from schemalint.engines.sql import scramble
from schemalint.model.aggregate import Value
from schemalint.model.schema import Column, Schema, Table, ValueKind, match_name
from schemalint.repair.plan import Formula, Grain

_PLAIN = re.compile(r"[^\W\d][\w$#]*")
_LAST_SECOND = 86_399
_SQLITE_TIME = "'%Y-%m-%d %H:%M:%f'"  # the one spelling that sorts as it should
_WITHOUT_BOOLEANS = ("tsql", "fabric", "oracle", "sqlite")


class Spelling:
    def __init__(self, dialect: str, quoted_names: frozenset[str] | None = None) -> None:
        self.dialect, self._quoted_names = dialect, quoted_names
        strategy = Dialect.get_or_raise(dialect).normalization_strategy
        self._folds_up = strategy == NormalizationStrategy.UPPERCASE

    @staticmethod
    def of(schema: Schema) -> "Spelling":
        dialect = schema.dialect or "postgres"
        return (SqliteSpelling if dialect == "sqlite" else Spelling)(dialect, schema.quoted_names)

    def name(self, name: str) -> str:
        if self._quoted_names is None:  # SQLAlchemy shows in lower case what is stored in upper
            is_quoted = not (self._folds_up and name.islower())
        else:
            is_quoted = name in self._quoted_names
        return self._identifier(name, quoted=is_quoted or not _PLAIN.fullmatch(name))

    def table(self, table: Table) -> str:
        return ".".join(map(self.name, table.place or (table.name,)))

    def constant(self, value: Value, kind: ValueKind) -> str:
        if isinstance(value, str):
            return exp.Literal.string(value).sql(self.dialect)
        if kind == ValueKind.BOOLEAN and self.dialect not in _WITHOUT_BOOLEANS:
            return str(bool(value)).upper()
        return repr(int(value) if value % 1 == 0 else value)

    def number(self, cell: str, kind: ValueKind) -> str:
        if kind != ValueKind.BOOLEAN:
            return cell
        yes, no = (self.constant(value, kind) for value in (1, 0))
        return f"CASE {cell} WHEN {yes} THEN 1 WHEN {no} THEN 0 END"

    def real(self, number: str) -> str:
        return self._translated("CAST(x AS DOUBLE)", number)

    def shuffled(self, integer: str, seed: int) -> str:
        return self._translated(scramble(seed, "x"), integer)

    def time(self, cell: str, column: Column) -> str:
        """A cell as a time that the other methods take."""
        if column.declared_type == "TIMESTAMPTZ_NS":  # DuckDB's, to which nothing can be added
            return f"CAST({cell} AS TIMESTAMPTZ)"
        if column.kind == ValueKind.TIMESTAMP or column.kind.is_number:
            return cell
        return self._translated("CAST(x AS DATETIME)", cell)

    def year_end(self, year: str) -> str:
        text = "CONCAT(CAST(CAST(x AS INT) + 1 AS VARCHAR(10)), '-01-01')"
        return self._translated(
            f"CASE WHEN x BETWEEN 1000 AND 9998 THEN CAST({text} AS DATETIME) END", year
        )

    def formula(self, formula: Formula, table: Table, alias: str) -> str:
        """A user's expression over the row `alias` of the table."""
        tree = exp.paren(sqlglot.parse_one(formula.sql, read=formula.dialect))
        for column in list(tree.find_all(exp.Column)):
            if name := match_name(column.name, table.columns):
                column.replace(exp.Var(this=f"{alias}.{self.name(name)}"))
        return tree.sql(self.dialect)

    def after(self, time: str, seconds: int, grain: Grain = Grain.INSTANTS) -> str:
        """A time that stands for a day is moved to that day's last second instead."""
        instant, day = (
            self._plus(time, seconds) if seconds else time,
            self._plus(time, _LAST_SECOND),
        )
        if grain == Grain.MIXED:
            return f"CASE WHEN {time} = {self._midnight(time)} THEN {day} ELSE {instant} END"
        return day if grain == Grain.DAYS else instant

    def _midnight(self, time: str) -> str:
        if self.dialect == "oracle":  # whose DATE keeps the hour
            return f"TRUNC({time})"
        day = self._translated("CAST(x AS DATE)", time)
        return f"TIMESTAMP({day})" if self.dialect == "bigquery" else day

    def _plus(self, time: str, seconds: int) -> str:
        if self.dialect in ("tsql", "fabric"):
            return f"DATEADD(SECOND, {seconds}, {time})"
        return self._translated(f"x + INTERVAL '{seconds}' SECOND", time)

    def _identifier(self, name: str, *, quoted: bool) -> str:
        return exp.to_identifier(name, quoted=quoted).sql(self.dialect)

    def _translated(self, template: str, native: str) -> str:
        """A DuckDB expression in this dialect, with text of this dialect in the place of x."""
        tree = sqlglot.parse_one(template, read="duckdb")
        for column in list(tree.find_all(exp.Column)):
            column.replace(exp.Var(this=native))
        return tree.sql(self.dialect)


class SqliteSpelling(Spelling):
    """SQLite has no time type: times are text in many spellings, or seconds since 1970."""

    def time(self, cell: str, column: Column) -> str:
        return cell if column.kind.is_number else f"strftime({_SQLITE_TIME}, {cell}, 'auto')"

    def year_end(self, year: str) -> str:
        return f"strftime({_SQLITE_TIME}, (CAST({year} AS INTEGER) + 1) || '-01-01')"

    def _midnight(self, time: str) -> str:
        return f"strftime({_SQLITE_TIME}, {time}, 'start of day')"

    def _plus(self, time: str, seconds: int) -> str:
        return f"strftime({_SQLITE_TIME}, {time}, '+{seconds} seconds')"
