"""Build tasks from the config and from what a source ships, with every name resolved."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from schemalint.config.declarations import Columns, declare, resolve_declarations
from schemalint.config.section import located
from schemalint.config.settings import Assumptions, Config, QuerySettings, TaskSettings
from schemalint.config.sql import check_label_query, parse_expression
from schemalint.errors import ConfigError, suggestion
from schemalint.model.schema import ColumnRef, Schema, Table
from schemalint.model.task import ColumnLabel, ExpressionLabel, Label, TableLabel, Task

FILE_DIALECT = "duckdb"


class TaskBuilder:
    def __init__(self, schema: Schema, config: Config) -> None:
        self.schema = schema
        self.config = config
        self.dialect = schema.dialect or FILE_DIALECT
        self.shared = resolve_declarations(schema, config.assumptions)

    def known_tasks(self, shipped: Sequence[Task]) -> list[Task]:
        """The source's tasks, then the config's. One with a label replaces its namesake."""
        by_name = {task.name: task for task in shipped}
        tasks = []
        for name in dict.fromkeys([*by_name, *self.config.tasks]):
            settings = self.config.tasks.get(name, TaskSettings())
            with located(f"tasks.{name}"):
                task = self._labelled_task(name, settings) or by_name.get(name)
                if task is None:
                    hint = f" Or name a task of the source. {suggestion(name, by_name)}"
                    raise ConfigError(
                        "The task has no label. Give it target, or table and label, or table "
                        f"and query.{hint if by_name else ''}"
                    )
                tasks.append(self._configure(task, settings))
        return tasks

    def target_task(self, target: ColumnRef) -> Task:
        return self._configure(self._column_task(str(target), target), TaskSettings())

    def _column_task(self, name: str, target: ColumnRef) -> Task:
        return Task(name, target.table, ColumnLabel(target.column), dialect=self.dialect)

    def _labelled_task(self, name: str, settings: TaskSettings) -> Task | None:
        if settings.target:
            with located("target"):
                return self._column_task(name, self.schema.find_column(settings.target))
        if not settings.table:
            return None
        table = self.schema.find_table(settings.table)
        with located("query" if settings.query else "label"):
            if settings.query:
                label = self._query_label(table, settings.query)
            else:
                label = self._expression_label(table, settings.label or "")
        return Task(name, table.name, label, dialect=self.dialect)

    def _expression_label(self, table: Table, sql: str) -> Label:
        tree = parse_expression(sql, table, self.dialect)
        if not tree.find(exp.Column):
            raise ConfigError(f"{sql} reads no column of {table.name}, so it cannot be a label.")
        if isinstance(bare := tree.unnest(), exp.Column):
            return ColumnLabel(bare.name)
        return ExpressionLabel(tree.sql(self.dialect))

    def _query_label(self, table: Table, query: QuerySettings) -> Label:
        if not table.primary_key:
            raise ConfigError(
                f"Labels cannot be matched to {table.name}, which has no primary key. "
                f"Set primary_key under [tables.{table.name}]."
            )
        columns = query.entity_columns or table.primary_key
        if len(columns) != len(table.primary_key):
            key = ", ".join(table.primary_key)
            raise ConfigError(f"entity_columns must name one column for each of: {key}.")
        label = TableLabel(columns, query.time_column, query.label_column, query.sql, query.horizon)
        check_label_query(label, self.schema, self.dialect)
        return label

    def _configure(self, task: Task, settings: TaskSettings) -> Task:
        if isinstance(task.label, TableLabel) and settings.prediction_time:
            raise ConfigError("Remove prediction_time: each of this task's labels has its own.")
        task = replace(task, dialect=task.dialect or self.dialect)
        task = replace(
            task,
            description=settings.description or task.description,
            type=settings.type or task.type,
            split_times=settings.split_times or task.split_times,
            row_filter=self._sql(task, "filter", settings.filter) or task.row_filter,
            prediction_time=self._sql(task, "prediction_time", settings.prediction_time)
            or task.prediction_time,
            label_known_at=self._sql(task, "label_known_at", settings.label_known_at)
            or task.label_known_at,
        )
        task = _assume(_assume(task, self.config.assumptions), settings.assumptions)
        own = resolve_declarations(self.schema, settings.assumptions)
        return declare(task, self.schema, self._label_columns(task), self.shared, own)

    def _sql(self, task: Task, key: str, sql: str | None) -> str | None:
        if sql is None:
            return None
        table = self.schema.tables[task.entity]
        with located(key):
            tree = parse_expression(sql, table, task.dialect or self.dialect)
        is_own_time = isinstance(tree, exp.Column) and tree.name == table.time_column
        return None if key == "prediction_time" and is_own_time else tree.sql(task.dialect)

    def _label_columns(self, task: Task) -> Columns:
        if isinstance(task.label, ExpressionLabel):
            table = self.schema.tables[task.entity]
            tree = parse_expression(task.label.sql, table, task.dialect or self.dialect)
            return Columns(ColumnRef(table.name, node.name) for node in tree.find_all(exp.Column))
        return Columns([task.target] if task.target else [])


def _assume(task: Task, assumptions: Assumptions) -> Task:
    return replace(
        task,
        hops=task.hops if assumptions.hops is None else assumptions.hops,
        ties_visible=task.ties_visible if assumptions.ties is None else assumptions.ties,
        as_of=assumptions.as_of or task.as_of,
    )
