"""What a task reads to make its labels, which a repair must leave where it is."""

from collections.abc import Iterator, Mapping

from sqlglot import exp

from schemalint.engines.user_sql import parse_query
from schemalint.model.schema import ColumnRef, Schema, match_name
from schemalint.model.task import ColumnLabel, ExpressionLabel, TableLabel, Task
from schemalint.rules.reasoning.expressions import columns_read

_HORIZON = "{timedelta}"
_SOME_HORIZON = "100 seconds"  # as long, so that every offset in the query holds


def label_columns(task: Task, schema: Schema) -> list[ColumnRef]:
    """The columns of its own row that a label is made from."""
    match task.label:
        case ColumnLabel(sql) | ExpressionLabel(sql):
            return columns_read(sql, task, schema)
    return []


def label_needs(task: Task, schema: Schema) -> set[ColumnRef]:
    return query_needs(task, schema) | _expression_needs(task, schema)


def value_needs(task: Task, schema: Schema) -> set[ColumnRef]:
    """The columns whose very values decide a label, unlike keys that only join or group rows."""
    needs = _expression_needs(task, schema)
    if isinstance(task.label, TableLabel) and task.label.sql:
        columns = _parse(task.label.sql, task.dialect).find_all(exp.Column)
        named = {column.name.casefold() for column in columns if _is_read_as_value(column)}
        needs.update(ref for ref in query_needs(task, schema) if ref.column.casefold() in named)
    return needs


def query_needs(task: Task, schema: Schema) -> set[ColumnRef]:
    """Each column that the label query may mean, with the key and clock of its table."""
    if not (isinstance(task.label, TableLabel) and task.label.sql):
        return set()
    tree = _parse(task.label.sql, task.dialect)
    named = {identifier.name.casefold() for identifier in tree.find_all(exp.Identifier)}
    reads_all = any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
    tables = [schema.tables[name] for _, name in _mentions(tree, schema)]
    return {
        ref
        for table in tables
        for ref in table.refs
        if reads_all
        or ref.column.casefold() in named
        or ref.column in (table.time_column, *table.primary_key)
    }


def redirected(sql: str, dialect: str | None, schema: Schema, others: Mapping[str, str]) -> str:
    """The query as it was written, reading `others` in the place of the tables that they name."""
    mentions = [pair for pair in _mentions(_parse(sql, dialect), schema) if pair[1] in others]
    for node, name in sorted(mentions, key=lambda pair: -pair[0].this.meta["start"]):
        start, own, end = node.parts[0].meta["start"], node.this.meta, node.this.meta["end"] + 1
        alias = "" if node.alias else f" {sql[own['start'] : end]}"
        sql = f"{sql[:start]}{others[name]}{alias}{sql[end:]}"
    return sql


def _expression_needs(task: Task, schema: Schema) -> set[ColumnRef]:
    expressions = filter(None, (task.row_filter, task.prediction_time, task.label_known_at))
    read = (ref for sql in expressions for ref in columns_read(sql, task, schema))
    return {*read, *label_columns(task, schema)}


def _is_read_as_value(column: exp.Column) -> bool:
    use = column.parent
    if isinstance(use, exp.EQ | exp.NEQ):
        return not all(isinstance(side, exp.Column) for side in (use.left, use.right))
    if isinstance(use, exp.In):
        return use.args.get("query") is None
    if isinstance(use, exp.Ordered):  # it decides which row a window or a limit picks
        scope = use.find_ancestor(exp.Window, exp.Query)
        return isinstance(scope, exp.Window) or bool(scope and scope.args.get("limit"))
    is_computed = isinstance(use, exp.Binary | exp.Between | exp.Min | exp.Max)
    return is_computed and not isinstance(use, exp.Is)


def _parse(sql: str, dialect: str | None) -> exp.Query:
    return parse_query(sql.replace(_HORIZON, _SOME_HORIZON), dialect or "duckdb")


def _mentions(tree: exp.Query, schema: Schema) -> Iterator[tuple[exp.Table, str]]:
    local = ["timestamps", *(cte.alias for cte in tree.find_all(exp.CTE))]
    for node in tree.find_all(exp.Table):
        is_stored = node.name and (node.db or not match_name(node.name, local))
        if is_stored and (name := schema.match_table(".".join(p.name for p in node.parts[-2:]))):
            yield node, name
