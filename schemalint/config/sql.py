"""Check a task's SQL against the schema, so that a typo stops the run before any row is read."""

from sqlglot import exp

from schemalint.engines import user_sql
from schemalint.errors import ConfigError, suggestion
from schemalint.model.schema import Schema, Table, match_name
from schemalint.model.task import TableLabel


def parse_expression(sql: str, table: Table, dialect: str) -> exp.Expr:
    """An expression over one row of `table`, with each column spelled as the table declares it."""
    tree = user_sql.parse_expression(sql, dialect)
    if tree.find(exp.Query, exp.AggFunc, exp.Window):
        raise ConfigError(
            f"{sql} is not an expression over one row of {table.name}. "
            "For a label that reads other rows, use query and horizon."
        )
    for column in tree.find_all(exp.Column):
        if column.table and not match_name(column.table, [table.name.rpartition(".")[2]]):
            raise ConfigError(f"Only columns of {table.name} can be used here, not {column}.")
        name = table.find_column(column.name).name
        if name != column.name:
            column.set("this", exp.to_identifier(name, quoted=True))
        for qualifier in ("table", "db", "catalog"):
            column.set(qualifier, None)
    return tree


def check_label_query(label: TableLabel, schema: Schema, dialect: str) -> None:
    tree = user_sql.parse_query(label.query or "", dialect)
    _check_names(tree, schema)
    if tree.is_star:
        return
    for name in (*label.entity_columns, label.time_column, label.label_column):
        if name and not match_name(name, tree.named_selects):
            raise ConfigError(
                f"The query returns no column {name}, only {', '.join(tree.named_selects)}. "
                "Name it with AS, or set entity_columns, time_column or label_column."
            )


def _check_names(query: exp.Query, schema: Schema) -> None:
    """Refuse a name that nothing in the query defines. Scopes are left to the engine."""
    local_tables = ["timestamps", *(cte.alias for cte in query.find_all(exp.CTE))]
    names = {"timestamp", *(alias.alias for alias in query.find_all(exp.Alias))}
    for table_alias in query.find_all(exp.TableAlias):
        names.update([table_alias.name, *(column.name for column in table_alias.columns)])
    for table in query.find_all(exp.Table):
        if table.name and not match_name(table.name, local_tables):
            qualified = ".".join(part.name for part in table.parts)
            names.update(schema.find_table(qualified).columns)
    if any(not table.name for table in query.find_all(exp.Table)):
        return  # a table function brings columns of its own
    folded = {name.casefold() for name in names}
    for column in query.find_all(exp.Column):
        if not column.is_star and column.name.casefold() not in folded:
            hint = suggestion(column.name, sorted(names))
            raise ConfigError(f"No table in the query has a column {column.name}. {hint}")
