"""What a label query reads, and how it bounds each time against the prediction time."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from schemalint.errors import ConfigError
from schemalint.model.schema import ColumnRef, Schema, match_name
from schemalint.model.task import TableLabel, Task
from schemalint.rules.reasoning.time_arithmetic import inequalities, shifted

_SEED = ColumnRef("timestamps", "timestamp")


class Origin(NamedTuple):
    """A stored column, and the aliases through which the query arrives at it."""

    ref: ColumnRef
    path: tuple[tuple[int, str], ...]

    def has_rows_of(self, other: "Origin") -> bool:
        """Whether both read one use of a table, perhaps at different depths of the query."""
        depth = min(len(self.path), len(other.path))
        return self.path[-depth:] == other.path[-depth:]


class Comparison(NamedTuple):
    """Where the query compares a time with the prediction time."""

    scope: Scope
    node: exp.Expr
    time: exp.Expr
    seed: exp.Expr


class Bound(NamedTuple):
    origin: Origin
    is_upper: bool
    offset: timedelta | None  # from the prediction time; None if measured from something else
    sql: str
    comparison: Comparison | None = None  # of a lower bound


class LabelQuery:
    def __init__(self, label: TableLabel, task: Task, schema: Schema) -> None:
        self.label, self._schema = label, schema
        self._dialect = task.dialect or schema.dialect or "duckdb"
        try:
            self._scopes = traverse_scope(sqlglot.parse_one(label.query or "", self._dialect))
        except sqlglot.errors.SqlglotError as error:
            raise ConfigError(
                f"The query of task {task.name} is not valid SQL. Correct it, or name its dialect."
            ) from error
        self.bounds = [bound for scope in self._scopes for bound in self._bounds(scope)]

    def output(self, name: str) -> list[Origin]:
        """What one column of the result is computed from."""
        found = self._selected(self._scopes[-1], name) if self._scopes else []
        return [origin for origin in found if origin.ref != _SEED]

    def used(self) -> Iterator[Origin]:
        """The columns that are selected or matched with others."""
        for scope in self._scopes:
            for column in scope.find_all(exp.Column):
                if not isinstance(column.parent, exp.Is):
                    yield from self._resolve(scope, column)

    def upper_bounds(self, origin: Origin) -> list[Bound]:
        """On any time of the same rows."""
        return [b for b in self.bounds if b.is_upper and b.origin.has_rows_of(origin)]

    def closed(self, bounds: Iterable[Bound]) -> str | None:
        """The query with these look-backs ended at the prediction time.

        None if one is on a figure that a subquery has already folded over all time.
        """
        swaps: list[tuple[exp.Expr, exp.Expr]] = []
        for place in {id(b.comparison): b.comparison for b in bounds if b.comparison}.values():
            node, time = place.node, place.time
            seed = place.seed.copy()
            if shift := self._shift(place.scope, place.seed):
                seconds = exp.Literal.string(int(abs(shift.total_seconds())))
                back = exp.Sub if shift > timedelta() else exp.Add
                seed = back(
                    this=seed, expression=exp.Interval(this=seconds, unit=exp.var("SECOND"))
                )
            cell = time.this if isinstance(time, exp.Max) else time
            if self._is_folded(place.scope, cell):
                return None
            is_past = exp.LTE(this=cell.copy(), expression=seed)
            if cell is not time:
                swaps.append((cell, exp.cast(exp.case().when(is_past, cell), "timestamp")))
                continue
            while isinstance(node.parent, exp.Paren | exp.Not) and not isinstance(node, exp.Not):
                node = node.parent
            swaps.append((node, exp.paren(exp.and_(node, is_past))))
        for old, new in swaps:
            old.replace(new)
        sql = self._scopes[-1].expression.root().transform(self._as_written).sql(self._dialect)
        for old, new in swaps:
            new.replace(old)
        return sql

    def _as_written(self, node: exp.Expr) -> exp.Expr:
        """Keep an added interval: for SQLite, sqlglot would write DATE() and lose the hour."""
        if isinstance(node, exp.Interval) and isinstance(node.parent, exp.Add | exp.Sub):
            return exp.Var(this=node.sql(self._dialect))
        return node

    def _is_folded(self, scope: Scope, node: exp.Expr) -> bool:
        return node.find(exp.AggFunc, exp.Query) is not None or any(
            self._is_folded(inner, selected)
            for column in node.find_all(exp.Column)
            for *_, source in self._sources(scope, column)
            if isinstance(source, Scope)
            for inner, selected in self._selections(source, column.name)
        )

    def _bounds(self, scope: Scope) -> Iterator[Bound]:
        for node in scope.walk():
            for lower, upper, gap in inequalities(node):  # lower <= upper + gap
                sql = node.transform(self._as_written).sql(self._dialect)
                lows, highs = self._origins(scope, lower), self._origins(scope, upper)
                if self._is_seed(lows):
                    shift = self._shift(scope, lower)
                    offset = None if gap is None or shift is None else shift - gap
                    place = Comparison(scope, node, upper, lower)
                    yield from (
                        Bound(o, False, offset, sql, place) for o in highs if o.ref != _SEED
                    )
                elif highs:
                    shift = self._shift(scope, upper) if self._is_seed(highs) else None
                    offset = None if gap is None or shift is None else shift + gap
                    yield from (Bound(o, True, offset, sql) for o in lows)

    @staticmethod
    def _is_seed(origins: list[Origin]) -> bool:
        return bool(origins) and all(origin.ref == _SEED for origin in origins)

    def _shift(self, scope: Scope, node: exp.Expr) -> timedelta | None:
        """How far a column that comes from the prediction time lies from it, if that is plain."""
        if not isinstance(node, exp.Column):
            return None
        for *_, source in self._sources(scope, node):
            if isinstance(source, Scope):
                for inner, selected in self._selections(source, node.name):
                    base, offset = shifted(selected.unalias())
                    shift = self._shift(inner, base)
                    return None if shift is None or offset is None else shift + offset
        return timedelta()

    def _origins(self, scope: Scope, node: exp.Expr) -> list[Origin]:
        inner = {id(child.expression): child for child in scope.subquery_scopes}
        found = []
        for part in node.walk(prune=lambda part: id(part) in inner):
            if id(part) in inner:
                found += self._selected(inner[id(part)], None)
            elif isinstance(part, exp.Column):
                found += self._resolve(scope, part)
        return list(dict.fromkeys(found))

    def _sources(
        self, scope: Scope | None, column: exp.Column
    ) -> Iterator[tuple[Scope, str, exp.Expr | Scope]]:
        """Where the column may come from, innermost first."""
        inner: list[Scope] = []  # a subquery is no source of its own columns
        while scope:
            inner.append(scope)
            for alias, (_, source) in scope.selected_sources.items():
                if column.table.casefold() in ("", alias.casefold()) and not any(
                    source is s for s in inner
                ):
                    yield scope, alias, source
            scope = None if scope.is_cte else scope.parent

    def _resolve(self, scope: Scope, column: exp.Column) -> list[Origin]:
        for owner, alias, source in self._sources(scope, column):
            step = (id(owner), alias)
            if isinstance(source, Scope):
                inner = self._selected(source, column.name)
                if inner:
                    return [Origin(origin.ref, (step, *origin.path)) for origin in inner]
            elif ref := self._stored(source, column.name):
                return [Origin(ref, (step,))]
        return []

    def _stored(self, source: exp.Expr, name: str) -> ColumnRef | None:
        if (source.name.casefold(), name.casefold()) == _SEED:
            return _SEED
        table = (
            self._schema.match_table(exp.table_name(source))
            if isinstance(source, exp.Table)
            else None
        )
        column = table and match_name(name, self._schema.tables[table].columns)
        return ColumnRef(table, column) if table and column else None

    def _selected(self, scope: Scope, name: str | None) -> list[Origin]:
        return [
            o for inner, node in self._selections(scope, name) for o in self._origins(inner, node)
        ]

    def _selections(self, scope: Scope, name: str | None) -> Iterator[tuple[Scope, exp.Expr]]:
        """The expressions that give an output column, one for each branch of a union."""
        query = scope.expression
        if not isinstance(query, exp.Query) or scope not in self._scopes:
            return  # the inner use of a recursive query adds no column of its own
        names = [text.casefold() for text in scope.outer_columns or query.named_selects]
        pending = [scope]
        while pending:
            branch = pending.pop()
            pending += branch.set_operation_scopes
            if not isinstance(branch.expression, exp.Select):
                continue
            selects = branch.expression.selects
            if name is None:
                yield from ((branch, node) for node in selects)
            elif branch.expression.is_star:
                named = [node for node in selects if node.alias.casefold() == name.casefold()]
                yield branch, named[0] if named else exp.column(name)
            elif branch is scope and not scope.outer_columns:
                yield from (
                    (branch, n) for n in selects if n.output_name.casefold() == name.casefold()
                )
            elif name.casefold() in names[: len(selects)]:
                yield branch, selects[names.index(name.casefold())]
