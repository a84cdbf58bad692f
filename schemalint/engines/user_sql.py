"""Parsing of the SQL that users and data sets supply."""

import sqlglot
from sqlglot import exp

from schemalint.errors import ConfigError

ONE_SELECT = "A label query must be exactly one SELECT statement."


def parse_expression(sql: str, dialect: str) -> exp.Expr:
    trees = _parse(sql, dialect)
    if len(trees) != 1 or not isinstance(trees[0], exp.Condition | exp.Subquery):
        raise ConfigError(f"Not one SQL expression: {sql}")
    return trees[0]


def parse_query(sql: str, dialect: str) -> exp.Query:
    trees = _parse(sql, dialect)
    if len(trees) != 1 or not isinstance(trees[0], exp.Query):
        raise ConfigError(ONE_SELECT)
    if trees[0].find(exp.DML, exp.DDL, exp.Into, exp.Command):
        raise ConfigError(ONE_SELECT)
    return trees[0]


def _parse(sql: str, dialect: str) -> list[exp.Expr]:
    try:
        trees = sqlglot.parse(sql, read=dialect)
    except sqlglot.errors.SqlglotError as error:
        cause = str(error).splitlines()[0]
        raise ConfigError(f"This SQL could not be parsed ({cause}): {sql}") from error
    return [tree for tree in trees if tree is not None and not isinstance(tree, exp.Semicolon)]
