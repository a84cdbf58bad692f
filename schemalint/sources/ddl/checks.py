"""What a CHECK constraint or a named type says of columns: which it ties, and their values."""

import re
from collections.abc import Iterator

from sqlglot import exp

from schemalint.model.schema import Column, ValueKind
from schemalint.sources.ddl.catalog import Catalog, Check, NamedType, Relation
from schemalint.sources.ddl.parsing import parse, string_value
from schemalint.sources.ddl.script import Fragment
from schemalint.sources.value_kinds import value_kind

_TYPE_END = r"\b(?:NOT|NULL|DEFAULT|CONSTRAINT|CHECK|COLLATE)\b"


def add_check(catalog: Catalog, relation: Relation, name: str, clause: Fragment) -> None:
    """Each part of an AND stands alone: `a > 0 AND b > 0` does not tie a to b."""
    clause.take("NOT FOR REPLICATION")
    location = clause.location
    tree = parse(f"SELECT {clause.take_group().code}", catalog.dialect).expressions[0]
    name = name or _default_name(catalog.dialect, relation, _columns(relation, tree))
    for part in _operands(tree, exp.And):
        columns = _columns(relation, part)
        choices = _choices(part) if len(columns) == 1 else ()
        relation.checks.append(Check(name, columns, choices, location))


def _columns(relation: Relation, tree: exp.Expr) -> list[Column]:
    found = (relation.find(node.name) for node in tree.find_all(exp.Column))
    return list({id(column): column for column in found if column}.values())


def _operands(tree: exp.Expr, connector: type[exp.Connector]) -> Iterator[exp.Expr]:
    pending = [tree]
    while pending:
        if isinstance(node := pending.pop().unnest(), connector):
            pending += node.expression, node.this
        else:
            yield node


def _choices(test: exp.Expr) -> tuple[str, ...]:
    """The values of `x IN (...)`, also as engines print it: `= ANY (ARRAY[...])`, or with OR."""
    values: list[str] = []
    for part in _operands(test, exp.Or):
        if isinstance(part, exp.Is) and isinstance(part.expression, exp.Null):
            if part.args.get("negate"):
                return ()
            continue
        plain = (exp.Column, exp.Identifier, exp.Cast, exp.Paren, exp.DataType, exp.Any, exp.Array)
        texts = (exp.Literal, exp.National, exp.Introducer)
        inner = [node for node in part.walk() if node is not part]
        if not isinstance(part, exp.In | exp.EQ) or not all(
            isinstance(node, plain + texts) for node in inner
        ):
            return ()
        values += [node.name for node in inner if isinstance(node, exp.Literal | exp.National)]
    return tuple(dict.fromkeys(values))


def _default_name(dialect: str, relation: Relation, columns: list[Column]) -> str:
    """The name that the engine gives an unnamed check, which a later migration drops it by."""
    table, taken = relation.name.table, {check.name for check in relation.checks}
    stem = f"{table}_{columns[0].name}_check" if len(columns) == 1 else f"{table}_check"
    numbers = range(1, len(taken) + 2)
    names = [stem, *(f"{stem}{number}" for number in numbers)]
    if dialect == "mysql":
        names = [f"{table}_chk_{number}" for number in numbers]
    return next(name for name in names if name not in taken)


def enum_values(listed: Fragment) -> tuple[str, ...]:
    return tuple(
        string_value(item.code, item.script.dialect) for item in listed.take_group().items()
    )


def create_type(catalog: Catalog, statement: Fragment) -> None:
    """An enum, a domain or T-SQL's alias of a type. Other kinds say nothing of a column."""
    statement.take("IF NOT EXISTS")
    name = statement.take_name()[-1].casefold()
    statement.take("AS|FROM")
    if statement.take(r"ENUM(?=\s*\(\s*['\)])"):
        catalog.types[name] = NamedType(ValueKind.TEXT, enum_values(statement))
    else:
        catalog.types[name] = NamedType(value_kind(statement.before(_TYPE_END).code), ())


def alter_type(catalog: Catalog, statement: Fragment) -> None:
    name = statement.take_name()[-1].casefold()
    if (known := catalog.types.get(name)) is None:
        return
    if statement.take("RENAME TO"):
        new = statement.take_name()[-1]
        for _, column in _columns_of_type(catalog, name):
            column.declared_type = new
        catalog.types[new.casefold()] = catalog.types.pop(name)
    elif statement.take("ADD VALUE(?: IF NOT EXISTS)?"):
        choices = dict.fromkeys((*known.choices, statement.take_name()[-1]))
        catalog.types[name] = known._replace(choices=tuple(choices))
    elif statement.take("RENAME VALUE"):
        old, _, new = statement.take_name()[-1], statement.take("TO"), statement.take_name()[-1]
        renamed = tuple(new if choice == old else choice for choice in known.choices)
        catalog.types[name] = known._replace(choices=renamed)


def drop_type(catalog: Catalog, statement: Fragment) -> None:
    statement.take("IF EXISTS")
    cascade = statement.after(r"\bCASCADE\b") is not None
    for name in (item.take_name()[-1].casefold() for item in statement.items()):
        if catalog.types.pop(name, None) and cascade:
            for relation, column in _columns_of_type(catalog, name):
                relation.drop_column(column)


def type_name(column: Column) -> str:
    return re.sub(r'^["\[]|"$|(?<!\[)\]$', "", column.declared_type.rpartition(".")[2]).casefold()


def _columns_of_type(catalog: Catalog, name: str) -> list[tuple[Relation, Column]]:
    return [(r, c) for r in catalog.relations for c in r.columns if type_name(c) == name]
