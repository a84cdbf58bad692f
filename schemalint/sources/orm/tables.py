"""SQLAlchemy's tables as a Schema.

Names and checks pass through the DDL reader, so a check means here what it means in a .sql file.
The rest is copied from the objects, whose types no single dialect could write out.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy
from sqlalchemy.engine.default import StrCompileDialect
from sqlalchemy.exc import SQLAlchemyError
from sqlglot import exp

from schemalint.model.schema import Column, Directive, Mechanism, Schema, ValueKind
from schemalint.sources.ddl.catalog import (
    Catalog,
    DeclaredKey,
    Lineage,
    NotUnderstoodError,
    Relation,
)
from schemalint.sources.ddl.lineage import generate
from schemalint.sources.ddl.resolution import resolve
from schemalint.sources.ddl.script import Script
from schemalint.sources.ddl.statements import apply_script
from schemalint.sources.orm.places import Places
from schemalint.sources.value_kinds import value_kind

_DIRECTIVE = re.compile(r"#\s*schemalint:\s*(.*\S)")


def schema_of(tables: Sequence[sqlalchemy.Table], places: Places, dialect: str) -> Schema:
    catalog = Catalog(dialect)
    for table in tables:
        _add_table(catalog, table, places)
    schema = resolve(catalog)
    schema.derivations = [
        replace(derivation, location=schema.column(derivation.column).location)
        for derivation in schema.derivations
    ]
    for found in schema.tables.values():
        own = [(None, found.location), *((c.name, c.location) for c in found.columns.values())]
        for name, place in own:
            inherited = name is not None and place == found.location
            if place and not inherited and (comment := _DIRECTIVE.search(place.excerpt)):
                schema.directives.append(Directive(found.name, name, comment[1], place))
    return schema


def _add_table(catalog: Catalog, table: sqlalchemy.Table, places: Places) -> None:
    place = places.get((table.fullname, None)) or places.get((table.name, None))
    parts = [*(table.schema.split(".") if table.schema else ()), table.name]
    statement = "\n" * (place.line - 1 if place else 0) + _create(table, parts, catalog.dialect)
    apply_script(catalog, Script(place.path if place else table.name, statement, catalog.dialect))
    relation = catalog.get(catalog.new_name(parts))
    if relation is None:
        return  # the DDL reader has said why
    relation.location, relation.comment = place, table.comment or ""
    for given in table.columns:
        column = relation.column(given.name)
        column.location = places.get((table.fullname, given.name), place)
        _describe(column, given)
        try:
            _trace(catalog, relation, column, given)
        except NotUnderstoodError as error:
            catalog.skip(column.location, f"the expression of {column.name}: {error}")
    if table.primary_key.columns:
        relation.set_primary_key([column.name for column in table.primary_key])
    for key in sorted(table.foreign_key_constraints, key=lambda key: tuple(key.column_keys)):
        targets = [_target(element) for element in key.elements]
        columns = [relation.column(element.parent.name) for element in key.elements]
        parent, referenced = catalog.new_name(targets[0][:-1]), [t[-1] for t in targets]
        relation.keys.append(DeclaredKey("", columns, parent, referenced, columns[0].location))


def _create(table: sqlalchemy.Table, parts: list[str], dialect: str) -> str:
    def quoted(name: str) -> str:
        return exp.to_identifier(str(name), quoted=True).sql(dialect)

    constraints = [*table.constraints, *(c for column in table.columns for c in column.constraints)]
    checks = [_sql(c.sqltext) for c in constraints if isinstance(c, sqlalchemy.CheckConstraint)]
    body = [f"{quoted(column.name)} TEXT" for column in table.columns]
    body += [f"CHECK ({check})" for check in sorted(checks)]
    return f"CREATE TABLE {'.'.join(map(quoted, parts))} ({', '.join(body)});"


def _describe(column: Column, given: sqlalchemy.Column[Any]) -> None:
    type_ = given.type
    while isinstance(type_, sqlalchemy.TypeDecorator) and not isinstance(
        type_, sqlalchemy.Interval
    ):
        type_ = type_.impl_instance
    untyped = isinstance(type_, sqlalchemy.types.NullType)
    column.declared_type = "" if untyped else str(type_)
    column.kind = value_kind(column.declared_type)
    if isinstance(type_, sqlalchemy.Interval):
        column.declared_type, column.kind = "INTERVAL", ValueKind.OTHER
    if isinstance(type_, sqlalchemy.Enum):
        column.choices = tuple(type_.enums)
    column.nullable = bool(given.nullable)
    column.comment = given.comment or given.doc or ""
    default = (
        given.server_default
        if isinstance(given.server_default, sqlalchemy.DefaultClause)
        else given.default
    )
    if (value := getattr(default, "arg", None)) is not None:
        column.default = _sql(value)


def _trace(
    catalog: Catalog, relation: Relation, column: Column, given: sqlalchemy.Column[Any]
) -> None:
    if given.computed is not None:
        generate(catalog, relation, column, _sql(given.computed.sqltext))
    elif given.onupdate is not None or given.server_onupdate is not None:
        relation.lineage.append(Lineage(column, [], Mechanism.ON_UPDATE, rewrites=True))


def _target(element: sqlalchemy.ForeignKey) -> list[str]:
    """The schema if any, table and column that a key refers to."""
    try:
        column = element.column
    except SQLAlchemyError:  # a model that was not imported, which resolution will report
        parts = element.target_fullname.split(".")
        return parts if parts[1:] else [*parts, element.parent.name]
    return [*filter(None, [column.table.schema]), column.table.name, column.name]


def _sql(value: object) -> str:
    if isinstance(value, sqlalchemy.ClauseElement):
        options = {"literal_binds": True, "include_table": False}
        try:
            return str(value.compile(dialect=StrCompileDialect(), compile_kwargs=options))
        except SQLAlchemyError:  # a value of a type that has no literal
            return str(value)
    if callable(value):
        return f"{getattr(value, '__name__', 'function')}()"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return exp.Literal.string(str(getattr(value, "name", value))).sql()
