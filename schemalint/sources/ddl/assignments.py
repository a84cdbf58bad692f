"""The columns that one INSERT, UPDATE or MERGE assigns, and what each value is computed from."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from schemalint.model.schema import Column
from schemalint.sources.ddl.catalog import NotUnderstoodError, Relation
from schemalint.sources.ddl.lineage import Output, Scope, Tracer, outputs_of


class Assignment(NamedTuple):
    table: Relation
    column: Column
    value: Output
    expression: exp.Expr
    rewrites: bool = False
    accumulates: bool = False  # builds on the column's own value, as a counter does
    on_same_key: bool = False  # picks its row by `id = other.id`


def assignments(tracer: Tracer, statement: exp.Expr, outer: Scope) -> Iterator[Assignment]:
    """Tables that the catalog does not hold have no columns of ours, and yield nothing."""
    scope = tracer.with_named_queries(statement, outer)
    for node in statement.find_all(exp.Update, exp.Insert, exp.Merge):
        if node.find_ancestor(exp.Merge):
            continue
        target = node.this.this if isinstance(node.this, exp.Schema) else node.this
        if not isinstance(target, exp.Table):
            raise NotUnderstoodError("the table that it writes is not named")
        inner = Scope(scope.named_queries, outer=scope)
        source = node.args.get("from_")
        aliased = source.find_all(exp.Table) if source else ()
        target = next((table for table in aliased if table.alias == target.name), target)
        if (table := tracer.relation(target)) is None:
            continue
        if isinstance(node, exp.Insert):
            yield from _insert(tracer, node, table, target.alias or node.this.alias, inner)
            continue
        for joined in (target, source and source.this, node.args.get("using")):
            if joined:
                tracer.add_source(joined, inner)
        yield from _updates(tracer, node, table, inner)


def _updates(tracer: Tracer, node: exp.Expr, table: Relation, scope: Scope) -> Iterator[Assignment]:
    for update in node.find_all(exp.Update):
        yield from _set(tracer, update, table, scope)
    for insert in node.find_all(exp.Insert):  # WHEN NOT MATCHED
        if isinstance(insert.this, exp.Tuple) and isinstance(insert.expression, exp.Tuple):
            for name, value in zip(
                insert.this.expressions, insert.expression.expressions, strict=False
            ):
                if column := table.find(name.name, former_names=True):
                    yield Assignment(table, column, tracer.value(value, scope), value)


def _insert(
    tracer: Tracer, insert: exp.Insert, table: Relation, alias: str, scope: Scope
) -> Iterator[Assignment]:
    listed = insert.this.expressions if isinstance(insert.this, exp.Schema) else []
    names = [name.name for name in listed] or insert.this.alias_column_names
    names = names or [column.name for column in table.columns]
    rows = insert.expression
    if isinstance(rows, exp.Values):
        values = [[tracer.value(v, scope) for v in row.expressions] for row in rows.expressions]
    else:
        values = [tracer.outputs(rows, scope, filters=True)] if rows else []
    replaces = str(insert.args.get("alternative")).upper() == "REPLACE"
    proposed = []
    for row in values:
        for name, value in zip(names, row, strict=False):
            if column := table.find(name, former_names=True):
                value.name = name
                proposed.append(value)
                is_key = any(column is key for key in table.primary_key)
                yield Assignment(table, column, value, insert, replaces and not is_key)
    if conflict := insert.args.get("conflict"):
        scope.sources[(alias or table.name.table).casefold()] = outputs_of(table, former_names=True)
        scope.records["excluded"] = proposed
        yield from _set(tracer, conflict, table, scope)


def _set(tracer: Tracer, update: exp.Expr, table: Relation, scope: Scope) -> Iterator[Assignment]:
    where = update.args.get("where")
    condition = tracer.value(where, scope) if where else Output("")
    condition.aggregates = None
    same_key = isinstance(update, exp.Update) and _matches_key(update, table)
    for name, expression, value in _pairs(tracer, update, scope):
        # MySQL can set the columns of any table that it joins.
        named = scope.lookup(name.table, name.name) if isinstance(name, exp.Column) else None
        owner = named.rows_of if named and name.text("table") and named.rows_of else table
        if column := owner.find(name.name, former_names=True):
            folds = expression.find(exp.Add, exp.Sub, exp.Greatest, exp.Least, exp.Max, exp.Min)
            accumulates = bool(folds) and any(source is column for source in value.inputs)
            value.absorb(condition)
            yield Assignment(owner, column, value, expression, True, accumulates, same_key)


def _pairs(
    tracer: Tracer, update: exp.Expr, scope: Scope
) -> Iterator[tuple[exp.Expr, exp.Expr, Output]]:
    for pair in update.expressions:
        if isinstance(pair, exp.Dot):  # T-SQL: document.modify(...)
            yield pair.this, pair, tracer.value(pair, scope)
            continue
        if not isinstance(pair, exp.EQ):
            raise NotUnderstoodError("an assignment is not of the form column = value")
        left, right = pair.this.unnest(), pair.expression
        if not isinstance(left, exp.Tuple):
            yield left.find(exp.Column) or left, right, tracer.value(right, scope)
        elif isinstance(right, exp.Query):
            values = tracer.outputs(right, scope, filters=True)
            yield from ((n, right, v) for n, v in zip(left.expressions, values, strict=False))
        else:
            for name, part in zip(left.expressions, right.expressions, strict=False):
                yield name, part, tracer.value(part, scope)


def _matches_key(update: exp.Update, table: Relation) -> bool:
    keys = {"rowid", *(column.name.casefold() for column in table.primary_key)}
    keys |= {
        name for name, column in table.former_columns.items() if column.name.casefold() in keys
    }
    matched = set()
    for test in update.find_all(exp.EQ, exp.In):
        if test.parent is not update:
            query = test.args.get("query")
            other = query.selects[0] if query and query.selects else test.expression
            if other and test.this.name.casefold() == other.name.casefold():
                matched.add(other.name.casefold())
    return (bool(matched & keys) and len(matched) >= len(table.primary_key)) or "rowid" in matched
