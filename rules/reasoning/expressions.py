"""The columns that a task's SQL expressions read."""

import sqlglot
from sqlglot import exp

from schemalint.errors import ConfigError
from schemalint.model.schema import ColumnRef, Schema, match_name
from schemalint.model.task import Task


def columns_read(sql: str, task: Task, schema: Schema) -> list[ColumnRef]:
    """The columns of the task's entity table that the expression names, in the table's order."""
    table = schema.tables[task.entity]
    if sql in table.columns:  # a bare name need not be valid SQL
        return [ColumnRef(table.name, sql)]
    try:
        tree = sqlglot.parse_one(sql, dialect=task.dialect or schema.dialect)
    except sqlglot.errors.SqlglotError as error:
        raise ConfigError(
            f"Task {task.name} has an expression that is not valid SQL: {sql}. "
            "Correct it, or name its dialect."
        ) from error
    named = {match_name(column.name, table.columns) for column in tree.find_all(exp.Column)}
    return [ref for ref in table.refs if ref.column in named]
