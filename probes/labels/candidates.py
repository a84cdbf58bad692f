"""SQL for the rows that a task would label, before any is left out."""

from schemalint.engines.engine import Engine
from schemalint.engines.sql import equal_on, quote
from schemalint.errors import ConfigError
from schemalint.graph import Reach
from schemalint.model.schema import Table, ValueKind, match_name
from schemalint.model.task import SPLITS, ColumnLabel, ExpressionLabel, TableLabel, Task, TaskType
from schemalint.probes.labels.query import label_query, query_windows


def candidate_rows(engine: Engine, reach: Reach) -> str:
    """Columns: entity_row, t, label, known, and split where the labels come with one."""
    task = reach.task
    entity = reach.schema.tables[task.entity]
    if not entity.has_rows:
        raise ConfigError(f"No file holds the rows of {entity.name}. Add one to the sources.")
    label = task.label
    if not isinstance(label, TableLabel):
        return _from_entity_rows(engine, task, entity, label)
    parts = {SPLITS.index(split): engine.table(name) for split, name in label.stored.items()}
    if label.sql is not None and len(parts) < len(SPLITS):
        for split, window in enumerate(query_windows(engine, reach, label)):
            if split not in parts and window.times:
                parts[split] = label_query(engine, reach, label, window)
    if not parts:
        raise ConfigError(f"Task {task.name} has no label files, and no query that gives labels.")
    return " UNION ALL ".join(
        from_label_table(engine, task, entity, label, part, split) for split, part in parts.items()
    )


def entity_time(engine: Engine, task: Task, entity: Table, sql: str) -> str:
    """A user's time expression over the entity's columns, in microseconds."""
    name = match_name(sql.strip('"'), entity.columns)
    kind = entity.columns[name].kind if name else ValueKind.TIMESTAMP
    return engine.micros(engine.user_expression(sql, task.dialect), kind)


def _from_entity_rows(
    engine: Engine, task: Task, entity: Table, label: ColumnLabel | ExpressionLabel
) -> str:
    rows = engine.numbered(entity)
    alias = quote(entity.name.rpartition(".")[2])  # as a user's expression would qualify a column
    if isinstance(label, ColumnLabel):
        column = entity.columns[label.column]
        value = engine.number(column, alias) if column.kind.is_time else quote(column.name)
    else:
        value = engine.user_expression(label.sql, task.dialect)
    time = engine.time_of(entity, alias) or "0"
    if task.prediction_time:
        time = entity_time(engine, task, entity, task.prediction_time)
    known = entity_time(engine, task, entity, task.label_known_at) if task.label_known_at else "0"
    return (
        f"SELECT {rows.row} AS entity_row, {time} AS t, {value} AS label, {known} AS known "
        f"FROM {rows.relation} AS {alias} WHERE {_filter(engine, task)}"
    )


def from_label_table(
    engine: Engine, task: Task, entity: Table, label: TableLabel, relation: str, split: int
) -> str:
    if len(label.entity_columns) != len(entity.primary_key):
        raise ConfigError(
            f"The labels of task {task.name} name their rows by {', '.join(label.entity_columns)}, "
            f"so {entity.name} needs a matching primary_key under [tables.{entity.name}]."
        )
    rows = engine.numbered(entity)
    joined = equal_on("l", "e", zip(label.entity_columns, entity.primary_key, strict=True))
    time = engine.micros(f"l.{quote(label.time_column)}") if label.time_column else "0"
    value = f"l.{quote(label.label_column)}"
    if task.type in (TaskType.MULTILABEL, TaskType.RECOMMENDATION):
        value = f"LEN({value})"  # of a list, only the length is probed
    alias = quote(entity.name.rpartition(".")[2])
    known = entity_time(engine, task, entity, task.label_known_at) if task.label_known_at else "0"
    entities = (
        f"SELECT {', '.join(map(quote, entity.primary_key))}, {rows.row} AS __row, "
        f"{known} AS __known, CASE WHEN {_filter(engine, task)} THEN 1 ELSE 0 END AS __passes "
        f"FROM {rows.relation} AS {alias}"
    )
    return (
        f"SELECT e.__row AS entity_row, {time} AS t, {value} AS label, e.__known AS known, "
        f"{split} AS split FROM {relation} AS l LEFT JOIN ({entities}) AS e ON {joined} "
        "WHERE COALESCE(e.__passes, 1) = 1"
    )


def _filter(engine: Engine, task: Task) -> str:
    return engine.user_expression(task.row_filter, task.dialect) if task.row_filter else "TRUE"
