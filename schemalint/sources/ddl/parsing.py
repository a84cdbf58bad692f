"""The one door to sqlglot's parser."""

import logging
import re

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from schemalint.sources.ddl.catalog import NotUnderstoodError


def parse(sql: str, dialect: str) -> exp.Expr:
    logger = logging.getLogger("sqlglot")
    was_disabled, logger.disabled = logger.disabled, True  # we report what it would warn of
    try:
        tree = sqlglot.parse_one(sql, dialect=dialect)
    except ParseError as error:
        near = f" near {error.errors[0]['highlight']}" if error.errors else ""
        raise NotUnderstoodError(f"it does not parse as {dialect} SQL{near}") from error
    except (SqlglotError, ValueError, RecursionError) as error:
        raise NotUnderstoodError(f"it does not parse as {dialect} SQL") from error
    finally:
        logger.disabled = was_disabled
    if isinstance(tree, exp.Command):
        raise NotUnderstoodError(f"it does not parse as {dialect} SQL")
    return tree


def string_value(sql: str, dialect: str) -> str:
    """The text of a string literal, or nothing for NULL."""
    if plain := re.fullmatch(r"[Nn]?'([^'\\]*)'", sql):  # nothing in it to unescape
        return plain[1]
    tree = parse(f"SELECT {sql}", dialect)
    texts = (exp.Literal, exp.National, exp.RawString, exp.ByteString, exp.Heredoc, exp.Identifier)
    return "".join(node.name for node in tree.find_all(*texts))
