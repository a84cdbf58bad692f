"""Which of the database's tables a user's SQL reads, and refusing SQL that could read more."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from sqlglot import exp

from schemalint.errors import ConfigError, suggestion
from schemalint.model.schema import match_name

TIMESTAMPS = "timestamps"  # the relation of prediction times that a label query is given


class Place(NamedTuple):
    """Where the database keeps a table."""

    schema: str
    table: str


def visible_ctes(node: exp.Expr) -> Iterator[exp.Identifier]:
    """The names that WITH clauses give at this point of a query."""
    while (parent := node.parent) is not None:
        ctes: list[exp.CTE] = []
        if isinstance(parent, exp.With):
            ctes = parent.expressions if parent.recursive else parent.expressions[: node.index]
        elif isinstance(parent, exp.Query) and not isinstance(node, exp.With):
            ctes = parent.ctes
        yield from (cte.args["alias"].this for cte in ctes)
        node = parent


def stored_tables(
    tree: exp.Expr, places: Mapping[str, Place], spelling: Callable[[exp.Identifier], str]
) -> list[tuple[exp.Table, str]]:
    """Each mention of a stored table, with the schema's name for it. Any other is refused."""
    found = []
    for table in tree.find_all(exp.Table):
        if not isinstance(table.this, exp.Identifier):
            continue  # a function
        name = spelling(table.this)
        if not table.db and name in {TIMESTAMPS, *map(spelling, visible_ctes(table))}:
            continue
        known = {shown: shown for shown in places}
        if table.db:
            known = {".".join(place): shown for shown, place in places.items()}
        written = f"{table.db}.{table.name}" if table.db else table.name
        if (match := match_name(written, known)) is None:
            raise ConfigError(f"There is no such table: {written}. {suggestion(written, known)}")
        found.append((table, known[match]))
    return found


def refuse_unknown_calls(tree: exp.Expr, harmless: Collection[str]) -> None:
    """Allow standard functions and the `harmless` ones: others may read files or call hosts."""
    for node in tree.walk():
        if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
            allowed = node.name.lower() in harmless
        elif isinstance(node, exp.Table):  # a function of some schema
            allowed = isinstance(node.this, exp.Identifier) or not node.db
        else:
            allowed = not isinstance(
                node,
                exp.Dot | exp.Hint | exp.Lock | exp.Operator | exp.Parameter | exp.SessionParameter,
            )
        if not allowed:
            raise refusal(node)


def refusal(node: exp.Expr) -> ConfigError:
    return ConfigError(
        f"A task's SQL may only compute from the tables, and {node.sql() or node.key} could do "
        "more on the server. If you trust it, put it in a view and read the view."
    )
