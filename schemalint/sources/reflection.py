"""A live database's schema, read from its own catalog in bulk."""

import re
import warnings
from contextlib import suppress

import sqlalchemy
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.engine.reflection import ObjectKind
from sqlalchemy.exc import SAWarning, SQLAlchemyError

from schemalint.engines.user_tables import Place
from schemalint.errors import SourceError
from schemalint.model.schema import Column, Mechanism, Schema, Skipped, TableKind, ValueKind
from schemalint.sources.database import display_name, failure_reason
from schemalint.sources.ddl.catalog import (
    Catalog,
    DeclaredKey,
    Lineage,
    Name,
    NotUnderstoodError,
    Relation,
)
from schemalint.sources.ddl.checks import add_check
from schemalint.sources.ddl.lineage import generate, trace_view
from schemalint.sources.ddl.script import Fragment, Script
from schemalint.sources.definitions import apply_behaviour, finish
from schemalint.sources.value_kinds import value_kind

_SQLGLOT_NAMES = {"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}
_SYSTEM_SCHEMAS = {"information_schema", "mysql", "performance_schema", "sys"}
_ON_UPDATE = re.compile(r"(?:^| )ON UPDATE (?:current_timestamp|now)[^']*$", re.IGNORECASE)
_UNREADABLE = """
    SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT (relispopulated
        AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))"""


def reflect(engine: sqlalchemy.Engine) -> tuple[Schema, dict[str, Place]]:
    """The tables and views of the user's schemas, and where the database keeps each."""
    url = engine.url.render_as_string(hide_password=False)
    catalog = Catalog(_SQLGLOT_NAMES.get(engine.dialect.name, engine.dialect.name))
    unreadable = set()
    try:
        with engine.connect() as connection, warnings.catch_warnings():
            warnings.simplefilter("ignore", SAWarning)  # unknown types, which become OTHER
            default = engine.dialect.default_schema_name or ""
            if catalog.dialect == "postgres":  # its definitions then name every other schema
                default = "public"
                connection.exec_driver_sql("SET LOCAL search_path = public")
                unreadable = {Place(*row) for row in connection.exec_driver_sql(_UNREADABLE)}
            inspector = sqlalchemy.inspect(connection)
            schemas = _user_schemas(inspector, catalog.dialect, default)
            readers = [_SchemaReader(inspector, catalog, name, default) for name in schemas]
            for reader in readers:
                reader.read()
            for reader in readers:  # a view may read any schema
                reader.trace_views()
            apply_behaviour(connection, catalog, set(schemas))
    except SQLAlchemyError as error:
        raise SourceError(
            f"Could not read the schema of {display_name(url)}: {failure_reason(error, url)}. "
            "Check that this user may read the catalog."
        ) from None
    if not catalog.relations:
        raise SourceError(
            f"{display_name(url)} has no tables that this user can see. "
            "Check that the URL names the right database."
        )
    schema, places = finish(catalog, default)
    for name in (name for name, place in places.items() if place in unreadable):
        schema.tables[name].has_rows = False
        schema.skipped.append(Skipped(f"the rows of {name}", "this user cannot SELECT them"))
    return schema, places


def _user_schemas(inspector: sqlalchemy.Inspector, dialect: str, default: str) -> list[str]:
    if dialect == "postgres":
        return [name for name in inspector.get_schema_names() if name != "information_schema"]
    if dialect == "mysql" and not default:  # its schemas are databases, and the URL names none
        return [name for name in inspector.get_schema_names() if name not in _SYSTEM_SCHEMAS]
    return [default]


class _SchemaReader:
    def __init__(
        self, inspector: sqlalchemy.Inspector, catalog: Catalog, schema: str, default: str
    ) -> None:
        self.inspector, self.catalog, self.default = inspector, catalog, default
        self.owner = "" if schema == default else schema
        self.schema = schema if catalog.dialect == "postgres" else self.owner or None
        self.relations: dict[str, Relation] = {}

    def read(self) -> None:
        for (_, name), columns in self.inspector.get_multi_columns(self.schema).items():
            self._add(name, columns, TableKind.TABLE)
        self._read_keys()
        with suppress(NotImplementedError):
            self._read_constraints()
        self._read_views()
        for name in self.inspector.get_table_names(self.schema):
            if name not in self.relations:
                self.catalog.skipped.append(Skipped(f"table {name}", "this user cannot read it"))

    def trace_views(self) -> None:
        self.catalog.search_path = [""]
        for name, view in self.relations.items():
            if view.kind is TableKind.VIEW:
                try:
                    query = self.inspector.get_view_definition(name, self.schema)
                    trace_view(self.catalog, view, query)
                except (NotUnderstoodError, NotImplementedError) as error:
                    self.catalog.skipped.append(Skipped(f"the query of view {name}", str(error)))

    def _read_keys(self) -> None:
        for (_, name), key in self.inspector.get_multi_pk_constraint(self.schema).items():
            names = [_unescaped(c, self.inspector.dialect) for c in key["constrained_columns"]]
            self.relations[name].set_primary_key(names)
        for (_, name), keys in self.inspector.get_multi_foreign_keys(self.schema).items():
            relation = self.relations[name]
            for found in keys:
                owner = found["referred_schema"] or self.default
                target = Name("" if owner == self.default else owner, found["referred_table"])
                columns = [relation.column(column) for column in found["constrained_columns"]]
                self.catalog.add_key(
                    relation,
                    DeclaredKey(found["name"] or "", columns, target, found["referred_columns"]),
                )

    def _read_constraints(self) -> None:
        for (_, name), uniques in self.inspector.get_multi_unique_constraints(self.schema).items():
            for unique in uniques:
                self.relations[name].set_unique(unique["column_names"])
        # Only SQLite heeds the option: it keeps a column's UNIQUE as such an index.
        indexed = self.inspector.get_multi_indexes(self.schema, include_auto_indexes=True)
        for (_, name), indexes in indexed.items():
            for index in indexes:
                partial = any(key.endswith("_where") for key in index.get("dialect_options", ()))
                relation, columns = self.relations[name], [c or "" for c in index["column_names"]]
                is_key = columns == [column.name for column in relation.primary_key]
                if index["unique"] and not partial and not is_key:
                    relation.set_unique(columns)
        for (_, name), checks in self.inspector.get_multi_check_constraints(self.schema).items():
            for check in checks:
                what, text = f"a check of {name}", f"({check['sqltext']})"
                clause = Fragment.of(Script(what, text, self.catalog.dialect), 0, text)
                try:
                    add_check(self.catalog, self.relations[name], check["name"] or "", clause)
                except NotUnderstoodError as error:
                    self.catalog.skipped.append(Skipped(what, str(error)))

    def _read_views(self) -> None:
        try:
            found = self.inspector.get_multi_columns(self.schema, kind=ObjectKind.ANY_VIEW)
        except SQLAlchemyError:  # one broken view fails the call for all of them
            found = {}
        for (_, name), columns in found.items():
            self._add(name, columns, TableKind.VIEW)
        for name in self.inspector.get_view_names(self.schema):
            try:
                if name not in self.relations:
                    self._add(name, self.inspector.get_columns(name, self.schema), TableKind.VIEW)
            except SQLAlchemyError as error:
                self.catalog.skipped.append(Skipped(f"view {name}", failure_reason(error, "")))
        if self.inspector.dialect.supports_comments and self.relations:
            comments = self.inspector.get_multi_table_comment(
                self.schema, filter_names=list(self.relations), kind=ObjectKind.ANY
            )
            for (_, name), comment in comments.items():
                self.relations[name].comment = comment["text"] or ""

    def _add(self, name: str, columns: list[ReflectedColumn], kind: TableKind) -> None:
        relation = self.relations[name] = Relation(Name(self.owner, name), kind)
        relation.columns = [_column(found, self.inspector.dialect) for found in columns]
        self.catalog.add(relation)
        for found, column in zip(columns, relation.columns, strict=True):
            if column.default and _ON_UPDATE.search(column.default):  # MySQL's, with the default
                column.default = _ON_UPDATE.sub("", column.default) or None
                relation.lineage.append(Lineage(column, [], Mechanism.ON_UPDATE, rewrites=True))
            if "computed" in found and self.catalog.dialect != "sqlite":  # see `definitions`
                try:
                    generate(self.catalog, relation, column, found["computed"]["sqltext"])
                except NotUnderstoodError as error:
                    self.catalog.skipped.append(Skipped(f"{name}.{column.name}", str(error)))


def _column(found: ReflectedColumn, dialect: sqlalchemy.Dialect) -> Column:
    type_ = found["type"]
    while hasattr(type_, "data_type"):  # a PostgreSQL domain
        type_ = type_.data_type
    declared = "" if isinstance(type_, sqlalchemy.types.NullType) else type_.compile(dialect)
    choices = tuple(getattr(type_, "enums", ()))
    return Column(
        _unescaped(found["name"], dialect),
        ValueKind.TEXT if choices else value_kind(declared),
        declared,
        found["nullable"],
        found.get("default"),
        found.get("comment") or "",
        choices=choices,
    )


def _unescaped(name: str, dialect: sqlalchemy.Dialect) -> str:
    """SQLAlchemy leaves the backticks in a MySQL column's name doubled."""
    return name.replace("``", "`") if dialect.name in ("mysql", "mariadb") else name
