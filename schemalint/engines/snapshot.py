"""A user's own database, reached through SQLAlchemy and read in one read-only snapshot."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import sqlalchemy
from sqlalchemy.exc import DBAPIError
from sqlglot import exp

from schemalint.engines.database import DatabaseEngine, name_for
from schemalint.engines.engine import ROW, row_numbers
from schemalint.engines.sql import quote
from schemalint.engines.user_sql import parse_expression, parse_query
from schemalint.engines.user_tables import Place, stored_tables, visible_ctes
from schemalint.errors import QueryError, SchemalintError, SourceError
from schemalint.model.schema import Table

STATEMENT_SECONDS = 1800


class SnapshotEngine(DatabaseEngine):
    def __init__(
        self,
        database: sqlalchemy.Engine,
        places: Mapping[str, Place],
        seconds: float = STATEMENT_SECONDS,
    ) -> None:
        self._database, self._places, self._seconds = database, places, seconds
        self._verbatim = {}
        self._user_trees: dict[str, exp.Expr] = {}
        try:
            self._connection = database.connect().execution_options(no_parameters=True)
        except DBAPIError:  # a driver's own error may quote the password
            raise SourceError(
                "The database gave its schema, then refused a connection for its rows. Run again."
            ) from None
        try:
            self._begin()
        except BaseException:
            self.close()
            raise

    @abstractmethod
    def _begin(self) -> None:
        """Open the read-only snapshot, in UTC and with the statement timeout."""

    @abstractmethod
    def _adapt(self, tree: exp.Expr) -> exp.Expr:
        """A user's SQL as it is safe to run, and as it means here what it means elsewhere."""

    @abstractmethod
    def _timed_out(self, error: BaseException) -> bool: ...

    def _recover(self, error: BaseException) -> None:
        """Make the snapshot usable after a refused query."""

    def _cancel(self) -> None:
        """Stop the query that the connection left behind, where the server would not."""

    def _spelling(self, name: exp.Identifier) -> str:
        """A name as the database compares it with those of a WITH clause."""
        return name.name.lower()

    def table(self, name: str) -> str:
        return ".".join(map(quote, self._places[name]))

    def user_expression(self, sql: str, dialect: str | None) -> str:
        return self._user_sql(parse_expression(sql, dialect or self.dialect))

    def user_query(self, sql: str, dialect: str | None) -> str:
        return self._user_sql(parse_query(sql, dialect or self.dialect))

    def close(self) -> None:
        with suppress(DBAPIError):  # a lost connection has nothing left to roll back
            self._connection.close()
        self._database.dispose()

    def _with_row_numbers(self, table: Table) -> str:
        return f"(SELECT *, {self._row_number(table)} AS {ROW} FROM {self.table(table.name)})"

    def _row_number(self, table: Table) -> str:
        return row_numbers(table)

    def _user_sql(self, tree: exp.Expr) -> str:
        stored_tables(tree, self._places, self._spelling)
        self._adapt(tree.copy())  # refuse now, not in the middle of a check
        name = name_for("user", self._text(tree))
        self._user_trees[name] = tree
        return name

    def _native_node(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Identifier) and not node.quoted:
            if node.name in self._user_trees:
                return exp.Var(this=self._bound(self._user_trees[node.name], node))
            if node.name not in self._verbatim:
                return exp.Identifier(this=node.name, quoted=True)  # it may be reserved here
        if isinstance(node, exp.Subquery) and isinstance(node.parent, exp.From | exp.Join):
            node.set("alias", node.args.get("alias") or exp.TableAlias(this=exp.Var(this="given")))
        return super()._native_node(node)

    def _run(self, sql: str) -> tuple[int, list[tuple[Any, ...]]]:
        return self._send(self.native(sql))

    def _bound(self, tree: exp.Expr, at: exp.Expr) -> str:
        """A user's SQL, reading our cut of a table where there is one, however it is named."""
        tree, cut = tree.copy(), {name.name for name in visible_ctes(at)}
        for table, name in stored_tables(tree, self._places, self._spelling):
            if not table.alias:
                table.set("alias", exp.TableAlias(this=table.this.copy()))
            schema, stored = (None, name) if name in cut else self._places[name]
            table.set("this", exp.to_identifier(stored, quoted=True))
            table.set("db", exp.to_identifier(schema, quoted=True))
            table.set("catalog", None)
        for column in tree.find_all(exp.Column):
            column.set("db", None)
        return f"({self._text(self._adapt(tree))})"

    def _send(self, native: str) -> tuple[int, list[tuple[Any, ...]]]:
        names, rows = self._fetch(native)
        if any(Decimal in map(type, row) for row in rows):
            return len(names), [tuple(map(_plain, row)) for row in rows]
        return len(names), list(map(tuple, rows))

    def _fetch(self, native: str) -> tuple[list[str], Sequence[Sequence[Any]]]:
        """The names of the columns, and the rows as the driver gives them."""
        try:
            result = self._connection.exec_driver_sql(native)
            return (list(result.keys()), result.all()) if result.returns_rows else ([], [])
        except KeyboardInterrupt:
            self._cancel()
            raise
        except DBAPIError as error:
            raise self._failure(error) from error

    def _failure(self, error: DBAPIError) -> SchemalintError:
        cause = error.orig or error
        reason = str(cause).strip().partition("\n")[0].rstrip(".")
        if not error.connection_invalidated:
            with suppress(DBAPIError):
                self._recover(cause)
        # Neither is a QueryError, which a check may take for a fault of one query and go on.
        if self._connection.invalidated:
            self._cancel()
            return SourceError(
                f"The connection to the database was lost ({reason}). The audit needs one "
                "unbroken snapshot, so run it again."
            )
        if self._timed_out(cause):
            return SourceError(
                f"The database stopped a query ({reason}); each may take {self._seconds:g} "
                "seconds. Index the foreign keys, lower --hops, or audit an export."
            )
        return QueryError(reason)


def _plain(value: Any) -> Any:
    """Servers give sums and means as decimals, which do not mix with floats."""
    if not isinstance(value, Decimal):
        return value
    return int(value) if value.as_tuple().exponent == 0 else float(value)
