"""Parsing of the SQL that users and data sets supply."""

import sqlglot
from sqlglot import exp

from schemalint.errors import ConfigError

ONE_SELECT = "A label query must be exactly one SELECT statement."


def parse_expression(sql: str, dialect: str) -> exp.Expr:
    trees = _parse(sql, dialect)
    if len(trees) != 1 or not isinstance(trees[0], exp.Condition | exp.Subquery):
        raise ConfigError(f"{sql} is not an expression. Write exactly one.")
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
        detail = str(error)
        if isinstance(error, sqlglot.errors.ParseError) and error.errors:
            first = error.errors[0]
            detail = f"it fails at {first['highlight']!r}, line {first['line']}"
        raise ConfigError(f"This is not valid {dialect} SQL: {detail}.") from error
    except RecursionError as error:
        raise ConfigError("This SQL is nested too deeply to read. Flatten it.") from error
    return [tree for tree in trees if tree is not None and not isinstance(tree, exp.Semicolon)]
