"""A user's own database, reached through SQLAlchemy. It is only ever sent SELECT statements."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import sqlalchemy
import sqlglot
from sqlglot import exp

from schemalint.engines.engine import Engine
from schemalint.engines.user_sql import parse_expression, parse_query
from schemalint.errors import QueryError


class DatabaseEngine(Engine):
    """Translates portable SQL to the database's dialect. A subclass fills in what sqlglot lacks."""

    def __init__(self, database: sqlalchemy.Engine) -> None:
        self._database = database
        self._connection = database.connect().execution_options(no_parameters=True)
        self._verbatim: dict[str, str] = {}

    @abstractmethod
    def _translate(self, node: exp.Expr) -> exp.Expr:
        """Rewrite a node of portable SQL that sqlglot alone would get wrong."""

    def _adapt(self, tree: exp.Expr) -> exp.Expr:
        """Rewrite a user's SQL so that it means here what it means elsewhere."""
        return tree

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._run(sql)[1]

    def arrays(self, sql: str) -> list[np.ma.MaskedArray[Any, Any]]:
        width, rows = self._run(sql)
        return [_masked([row[place] for row in rows]) for place in range(width)]

    def user_expression(self, sql: str, dialect: str | None) -> str:
        tree = self._adapt(parse_expression(sql, dialect or self.dialect))
        return self._placeholder(f"({tree.sql(self.dialect)})")

    def user_query(self, sql: str, dialect: str | None) -> str:
        tree = self._adapt(parse_query(sql, dialect or self.dialect))
        return self._placeholder(f"({tree.sql(self.dialect)})")

    def native(self, sql: str) -> str:
        tree = sqlglot.parse_one(sql, read="duckdb")
        return rewrite_upwards(tree, self._native_node).sql(self.dialect, copy=False)

    def close(self) -> None:
        self._connection.close()
        self._database.dispose()

    def _placeholder(self, native: str) -> str:
        """A name that stands in portable SQL for a piece that must not be translated."""
        name = f"__verbatim_{len(self._verbatim)}"
        self._verbatim[name] = native
        return name

    def _native_node(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Identifier) and not node.quoted and node.name in self._verbatim:
            return exp.Var(this=self._verbatim[node.name])
        return self._translate(node)

    def _run(self, sql: str) -> tuple[int, list[tuple[Any, ...]]]:
        try:
            result = self._connection.exec_driver_sql(self.native(sql))
            return len(result.keys()), [tuple(row) for row in result]
        except sqlalchemy.exc.DBAPIError as error:
            raise QueryError(str(error.orig)) from error


def rewrite_upwards(tree: exp.Expr, rewrite: Callable[[exp.Expr], exp.Expr]) -> exp.Expr:
    """Apply `rewrite` to every node, children first, so that nested matches are all rewritten."""
    root = exp.Paren(this=tree)
    for node in reversed(list(tree.walk())):
        parent, key, index = node.parent, node.arg_key, node.index
        if (new := rewrite(node)) is not node and parent is not None and key is not None:
            parent.set(key, new, index)
    rewritten: exp.Expr = root.this
    return rewritten


def _masked(values: list[Any]) -> np.ma.MaskedArray[Any, Any]:
    filler = next((value for value in values if value is not None), 0)
    filled = [filler if value is None else value for value in values]
    dtype = object if isinstance(filler, str) else None if values else np.int64
    return np.ma.MaskedArray(np.array(filled, dtype), [value is None for value in values])
