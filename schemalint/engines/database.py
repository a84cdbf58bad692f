"""An engine whose dialect is not that of portable SQL."""

from abc import abstractmethod
from collections.abc import Callable
from hashlib import sha256
from typing import Any

import numpy as np
import sqlglot
from sqlglot import exp

from schemalint.engines.engine import Engine


class DatabaseEngine(Engine):
    """Translates portable SQL to the database's dialect. A subclass fills in what sqlglot lacks."""

    _verbatim: dict[str, str]  # native text, by the name that stands for it

    @abstractmethod
    def _translate(self, node: exp.Expr) -> exp.Expr:
        """Rewrite a node of portable SQL that sqlglot alone would get wrong."""

    @abstractmethod
    def _run(self, sql: str) -> tuple[int, list[tuple[Any, ...]]]:
        """The number of columns that portable SQL gives, and its rows."""

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._run(sql)[1]

    def arrays(self, sql: str) -> list[np.ma.MaskedArray[Any, Any]]:
        width, rows = self._run(sql)
        return [_masked([row[place] for row in rows]) for place in range(width)]

    def native(self, sql: str) -> str:
        tree = rewrite_upwards(sqlglot.parse_one(sql, read="duckdb"), self._native_node)
        return self._text(tree, copy=False)

    def _text(self, node: exp.Expr, *, copy: bool = True) -> str:
        # MySQL runs some comments.
        return node.sql(
            self.dialect, copy=copy, comments=False, unsupported_level=sqlglot.ErrorLevel.IGNORE
        )

    def _placeholder(self, native: str) -> str:
        """A name that stands in portable SQL for a piece that must not be translated."""
        name = name_for("verbatim", native)
        self._verbatim[name] = native
        return name

    def _native_node(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Identifier) and not node.quoted and node.name in self._verbatim:
            return exp.Var(this=self._verbatim[node.name])
        return self._translate(node)


def name_for(kind: str, piece: str) -> str:
    """The same piece gets the same name, so that the same query has the same text."""
    return f"__{kind}_{sha256(piece.encode(errors='surrogatepass')).hexdigest()[:32]}"


def rewrite_upwards(tree: exp.Expr, rewrite: Callable[[exp.Expr], exp.Expr]) -> exp.Expr:
    """Apply `rewrite` to every node, children first, so that nested matches are all rewritten."""
    root = exp.Paren(this=tree)
    for node in reversed(list(tree.walk())):
        parent, key, index = node.parent, node.arg_key, node.index
        if (new := rewrite(node)) is not node and parent is not None and key is not None:
            parent.set(key, new, index)
    rewritten: exp.Expr = root.this
    return rewritten


def is_call(node: exp.Expr, name: str) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.upper() == name


def _masked(values: list[Any]) -> np.ma.MaskedArray[Any, Any]:
    filler = next((value for value in values if value is not None), 0)
    filled = [filler if value is None else value for value in values]
    dtype = object if isinstance(filler, str) else None if values else np.int64
    return np.ma.MaskedArray(np.array(filled, dtype), [value is None for value in values])
