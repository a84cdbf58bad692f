"""Which columns a generated column or a view's column is computed from."""

from dataclasses import dataclass, field, replace

from sqlglot import exp

from schemalint.model.schema import Column, Mechanism, ValueKind
from schemalint.sources.ddl.catalog import Catalog, Lineage, NotUnderstoodError, Relation
from schemalint.sources.ddl.parsing import parse
from schemalint.sources.ddl.script import Fragment, Script
from schemalint.sources.value_kinds import value_kind

_VIEW_TAIL = r"\bWITH (?:(?:NO )?DATA|(?:\w+ )?CHECK OPTION|READ ONLY|NO SCHEMA BINDING)\b"


class MissingInputError(NotUnderstoodError):
    """A query reads a table that the catalog does not hold."""


def generate(catalog: Catalog, relation: Relation, column: Column, expression: str) -> None:
    """Record that `column` is computed from others in its row."""
    tree = parse(f"SELECT {expression}", catalog.dialect)
    inputs = [found for node in tree.find_all(exp.Column) if (found := relation.find(node.name))]
    relation.lineage.append(Lineage(column, inputs, Mechanism.GENERATED, location=column.location))


def trace_view(catalog: Catalog, view: Relation, definition: str) -> None:
    """Give `view` the columns of a query or CREATE VIEW. Those it has keep their names."""
    text = Fragment.of(Script("", definition, catalog.dialect), 0, definition)
    if text.peek("CREATE"):
        text = text.after(r"\bAS\b") or text
    if text.take("TABLE"):
        query = parse(f"SELECT * FROM {text.before(_VIEW_TAIL).code}", catalog.dialect)
    else:
        query = parse(text.before(f"{_VIEW_TAIL}|;").code, catalog.dialect)
    tracer = Tracer(catalog)
    view.lineage = []
    for index, output in enumerate(tracer.outputs(query, Scope())):
        if index == len(view.columns):
            name = output.name
            if not name or any(column.name == name for column in view.columns):
                name = f"{name or 'column'}_{index + 1}"
            view.columns.append(Column(name, location=view.location))
        column = view.columns[index]
        if not column.declared_type:
            column.kind = output.kind
        if output.inputs or output.aggregates:
            view.lineage.append(Lineage(column, output.inputs, Mechanism.VIEW, output.aggregates))
    if tracer.missing:
        raise MissingInputError(
            f"{view.name} reads {tracer.missing[0]}, whose columns are not known"
        )


@dataclass
class Output:
    name: str
    inputs: list[Column] = field(default_factory=list)
    kind: ValueKind = ValueKind.OTHER
    aggregates: Relation | None = None
    rows_of: Relation | None = None  # the table that an aggregate of this value would fold

    def absorb(self, other: "Output") -> None:
        self.inputs = list({id(c): c for c in (*self.inputs, *other.inputs)}.values())
        self.aggregates = self.aggregates or other.aggregates
        self.rows_of = self.rows_of or other.rows_of


@dataclass
class Scope:
    named_queries: dict[str, list[Output]] = field(default_factory=dict)
    sources: dict[str, list[Output]] = field(default_factory=dict)
    outer: "Scope | None" = None
    records: dict[str, list[Output]] = field(default_factory=dict)  # read only as name.column

    def lookup(self, table: str, name: str) -> Output | None:
        table, name = table.casefold(), name.casefold()
        sources = [outputs for alias, outputs in self.sources.items() if table in ("", alias)]
        for outputs in (*sources, self.records.get(table, [])):
            for output in outputs:
                if output.name.casefold() == name:
                    return output
        return self.outer.lookup(table, name) if self.outer else None


def outputs_of(relation: Relation, *, former_names: bool) -> list[Output]:
    named = [(column.name, column) for column in relation.columns]
    if former_names:
        named += relation.former_columns.items()
    return [Output(name, [column], column.kind, rows_of=relation) for name, column in named]


class Tracer:
    """Follows the values of a query back to the catalog's columns."""

    def __init__(self, catalog: Catalog, *, former_names: bool = False) -> None:
        self.catalog, self.former_names = catalog, former_names
        self.missing: list[str] = []

    def relation(self, table: exp.Table) -> Relation | None:
        parts = [part.name for part in table.parts] or [""]
        former = self.catalog.former_tables.get(parts[-1].casefold()) if self.former_names else None
        return self.catalog.find(self.catalog.name(parts)) or former

    def with_named_queries(self, statement: exp.Expr, outer: Scope) -> Scope:
        scope = Scope(dict(outer.named_queries), outer=outer)
        for cte in statement.args["with_"].expressions if statement.args.get("with_") else []:
            body, name = cte.this, cte.alias.casefold()
            if isinstance(body, exp.SetOperation):  # may be recursive
                scope.named_queries[name] = _renamed(self.outputs(body.this, scope), cte)
            outputs = self.outputs(body, scope) if isinstance(body, exp.Query | exp.Values) else []
            scope.named_queries[name] = _renamed(outputs, cte)
        return scope

    def outputs(self, query: exp.Expr, outer: Scope, *, filters: bool = False) -> list[Output]:
        """With `filters`, a value also depends on what picks its rows, as in a scalar subquery."""
        scope = self.with_named_queries(query, outer)
        if isinstance(query, exp.Subquery | exp.Paren):
            return self.outputs(query.this, scope, filters=filters)
        if isinstance(query, exp.SetOperation):
            left = self.outputs(query.this, scope, filters=filters)
            right = self.outputs(query.expression, scope, filters=filters)
            for output, other in zip(left, right, strict=False):
                output.absorb(other)
            return left
        if isinstance(query, exp.Values):
            return [Output("") for _ in query.expressions[0].expressions]
        if not isinstance(query, exp.Select):
            raise NotUnderstoodError("its query is not a SELECT")
        outputs = self._select(query, scope)
        if filters and (where := query.args.get("where")):
            condition = self.value(where, scope)
            for output in outputs:
                output.absorb(condition)
        return outputs

    def _select(self, select: exp.Select, scope: Scope) -> list[Output]:
        if source := select.args.get("from_"):
            self.add_source(source.this, scope)
        for join in select.args.get("joins") or []:
            self.add_source(join.this, scope)
        outputs: list[Output] = []
        for projection in select.expressions:
            if isinstance(projection, exp.Star | exp.Column) and projection.is_star:
                outputs += _expand_star(projection, scope)
                continue
            output = self.value(projection, scope)
            if not output.name and isinstance(projection, exp.Func):
                output.name = projection.sql_name().lower()
            outputs.append(output)
            scope.sources.setdefault(" aliases", []).append(output)
        return outputs

    def add_source(self, node: exp.Expr, scope: Scope) -> None:
        inner = node.this
        outputs = None
        if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier):
            outputs = self._table(node, scope)
        elif isinstance(node, exp.Subquery) and isinstance(inner, exp.Table | exp.Subquery):
            self.add_source(inner, scope)  # brackets around a join
        elif isinstance(inner, exp.Query):
            outputs = self.outputs(inner, scope, filters=isinstance(node, exp.Lateral))
        else:  # a table function: each of its columns comes from its arguments
            value = self.value(node, scope)
            outputs = [replace(value, name=n) for n in node.alias_column_names or [node.alias]]
        if outputs is not None:
            scope.sources[node.alias_or_name.casefold()] = _renamed(outputs, node)
        for join in node.args.get("joins") or []:
            self.add_source(join.this, scope)

    def _table(self, table: exp.Table, scope: Scope) -> list[Output]:
        if not table.db and table.name.casefold() in scope.named_queries:
            return scope.named_queries[table.name.casefold()]
        relation = self.relation(table)
        if relation is None or relation.untraced_query:
            if table.name.casefold() != "dual":
                self.missing.append(table.name)
            return []
        return outputs_of(relation, former_names=self.former_names)

    def value(self, expression: exp.Expr, scope: Scope) -> Output:
        value = Output(expression.output_name if not isinstance(expression, exp.Literal) else "")
        core = expression.unalias()
        parts = []
        for node in expression.walk(prune=lambda node: isinstance(node, exp.Query)):
            if isinstance(node, exp.Query):
                for part in self.outputs(node, scope, filters=True):
                    if isinstance(node.parent, exp.Exists):
                        part.aggregates = part.rows_of
                    parts.append(part)
            elif isinstance(node, exp.Column) and (found := scope.lookup(node.table, node.name)):
                parts.append(found)
            elif isinstance(node, exp.AggFunc) and not _is_running(node):
                value.aggregates = value.aggregates or _folded_table(node, scope)
        for part in parts:
            value.absorb(part)
        value.kind = _kind(core, parts)
        return value


def _renamed(outputs: list[Output], node: exp.Expr) -> list[Output]:
    names = node.alias_column_names
    renamed = [replace(output, name=name) for output, name in zip(outputs, names, strict=False)]
    return renamed + outputs[len(names) :]


def _expand_star(projection: exp.Expr, scope: Scope) -> list[Output]:
    table = projection.text("table").casefold()
    star = projection.this if isinstance(projection, exp.Column) else projection
    seen = {column.name.casefold() for column in star.args.get("except_") or []}
    outputs = []
    for alias, source in scope.sources.items():
        if table in ("", alias) and alias != " aliases":
            outputs += [replace(o) for o in source if o.name.casefold() not in seen]
            seen.update(output.name.casefold() for output in source)  # as after USING
    return outputs


def _is_running(aggregate: exp.Expr) -> bool:
    """A window in some order sees part of the rows, not their whole history."""
    window = aggregate.find_ancestor(exp.Window, exp.Select)
    return isinstance(window, exp.Window) and bool(window.args.get("order"))


def _folded_table(aggregate: exp.Expr, scope: Scope) -> Relation | None:
    for column in aggregate.find_all(exp.Column):
        if (found := scope.lookup(column.table, column.name)) and found.rows_of:
            return found.rows_of
    # count(*) counts the joined table that no other one refers to.
    sources = [outputs for alias, outputs in scope.sources.items() if alias != " aliases"]
    tables = [outputs[0].rows_of for outputs in sources if outputs and outputs[0].rows_of]
    referred = {key.target for table in tables for key in table.keys if key.target != table.name}
    return min(reversed(tables), key=lambda table: table.name in referred, default=None)


def _kind(core: exp.Expr, parts: list[Output]) -> ValueKind:
    if isinstance(core, exp.Cast):
        return value_kind(core.to.sql())
    if isinstance(core, exp.Count):
        return ValueKind.INTEGER
    if isinstance(core, exp.Predicate | exp.Connector | exp.Not):
        return ValueKind.BOOLEAN
    if isinstance(core, exp.Sum | exp.Avg | exp.Mul | exp.Div):
        return ValueKind.DECIMAL
    if parts and isinstance(core, exp.Column | exp.Min | exp.Max | exp.Coalesce | exp.Subquery):
        return parts[0].kind
    return ValueKind.OTHER
