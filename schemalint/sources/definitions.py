"""What SQLAlchemy does not reflect, as the statements that a dump would hold."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sqlalchemy

from schemalint.engines.user_tables import Place
from schemalint.model.schema import Location, Schema, Skipped
from schemalint.sources.ddl.catalog import DEFAULT_SCHEMAS, Catalog, Name
from schemalint.sources.ddl.resolution import resolve
from schemalint.sources.ddl.script import Script
from schemalint.sources.ddl.statements import apply_script

_POSTGRES = """
    SELECT 'function ' || oid::regproc, pg_get_functiondef(oid) FROM pg_proc p
    WHERE prokind IN ('f', 'p')
    AND prolang IN (SELECT oid FROM pg_language WHERE lanname IN ('sql', 'plpgsql'))
    AND pronamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')
    UNION ALL
    SELECT 'partition ' || oid::regclass, format('ALTER TABLE %s ATTACH PARTITION %s %s',
        inhparent::regclass, oid::regclass, pg_get_expr(relpartbound, oid))
    FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE relpartbound IS NOT NULL
    UNION ALL
    SELECT 'trigger ' || tgname, pg_get_triggerdef(oid) FROM pg_trigger
    WHERE NOT tgisinternal AND tgparentid = 0
    UNION ALL
    SELECT 'rule ' || rulename, definition FROM pg_rules WHERE schemaname <> 'pg_catalog'"""
_SQLITE = "SELECT 'trigger ' || name, sql FROM sqlite_master WHERE type = 'trigger'"
_SQLITE_GENERATED = """
    SELECT name, sql FROM sqlite_master m WHERE CASE WHEN type = 'table' AND rootpage > 0
    THEN EXISTS (SELECT 1 FROM pragma_table_xinfo(m.name) WHERE hidden > 1) END"""
_MYSQL_ROUTINES = """
    SELECT routine_schema, routine_name, routine_type, routine_definition
    FROM information_schema.routines WHERE routine_definition IS NOT NULL"""
_MYSQL_TRIGGERS = """
    SELECT trigger_schema, trigger_name, action_timing, event_manipulation, event_object_table,
        action_statement FROM information_schema.triggers WHERE action_statement IS NOT NULL"""
_SHOWS_TRIGGERS = re.compile(r"GRANT (?:ALL PRIVILEGES|.*\bTRIGGER\b.*) ON `?(.+?)`?\.\* TO ")


def apply_definition(catalog: Catalog, what: str, sql: str) -> None:
    apply_script(catalog, Script(what, sql, catalog.dialect, Location(what, 1)))


def apply_behaviour(connection: sqlalchemy.Connection, catalog: Catalog, schemas: set[str]) -> None:
    """Add the triggers, the routines that they call, and the partitions."""
    if catalog.dialect == "mysql":
        definitions = list(_mysql(connection, catalog, schemas))
    elif query := {"postgres": _POSTGRES, "sqlite": _SQLITE}.get(catalog.dialect):
        definitions = [(what, sql) for what, sql in _fetch(connection, query)]
    else:
        definitions = []
        why = f"they are not read from {catalog.dialect}; lint a dump to include them"
        catalog.skipped.append(Skipped("the database's triggers", why))
    if catalog.dialect == "sqlite":
        _sqlite_generated(connection, catalog)
    for what, sql in definitions:
        apply_definition(catalog, what, sql)


def _sqlite_generated(connection: sqlalchemy.Connection, catalog: Catalog) -> None:
    """SQLAlchemy's pattern for generated columns misses many, so read the tables' own text."""
    for name, sql in _fetch(connection, _SQLITE_GENERATED):
        declared, relation = Catalog(catalog.dialect), catalog.get(Name("", name))
        apply_definition(declared, f"table {name}", sql)
        catalog.skipped += declared.skipped
        for found in (lineage for table in declared.relations for lineage in table.lineage):
            if relation:
                inputs = [relation.column(column.name) for column in found.inputs]
                column = relation.column(found.column.name)
                relation.lineage.append(replace(found, column=column, inputs=inputs))


def finish(catalog: Catalog, default: str) -> tuple[Schema, dict[str, Place]]:
    """The schema, with no place in any file, and where the database keeps each of its tables."""
    for relation in catalog.relations:
        relation.location = None
        for column in relation.columns:
            column.location = None
    schema = resolve(catalog)
    schema.derivations = [replace(found, location=None) for found in schema.derivations]
    places = {}
    for owner, table in (relation.name for relation in catalog.relations):
        prefixed = f"{owner or DEFAULT_SCHEMAS.get(catalog.dialect, '')}.{table}"
        places[prefixed if prefixed in schema.tables else table] = Place(owner or default, table)
    return schema, places


def _mysql(
    connection: sqlalchemy.Connection, catalog: Catalog, schemas: set[str]
) -> Iterator[tuple[str, str]]:

    grants = (_SHOWS_TRIGGERS.match(grant) for (grant,) in _fetch(connection, "SHOW GRANTS"))
    shown = {grant[1].replace("\\", "") for grant in grants if grant}
    if "*" not in shown and not schemas <= shown:
        why = "the server hides them from a user without the TRIGGER privilege; lint a dump too"
        catalog.skipped.append(Skipped("the database's triggers", why))

    def script(schema: str, statement: str) -> str:
        use = (
            ""
            if schema == connection.dialect.default_schema_name
            else f"USE {_backticked(schema)};\n"
        )
        return f"{use}DELIMITER ;;;\n{statement}\n;;;"

    for schema, name, kind, body in _fetch(connection, _MYSQL_ROUTINES):
        if schema in schemas and kind in ("FUNCTION", "PROCEDURE"):
            yield f"routine {name}", script(schema, f"CREATE {kind} {_backticked(name)}() {body}")
    for schema, name, timing, event, table, body in _fetch(connection, _MYSQL_TRIGGERS):
        if schema in schemas:
            head = f"CREATE TRIGGER {_backticked(name)} {timing} {event} ON {_backticked(table)}"
            yield f"trigger {name}", script(schema, f"{head} FOR EACH ROW {body}")


def _fetch(connection: sqlalchemy.Connection, sql: str) -> list[Any]:
    return list(connection.exec_driver_sql(sql, execution_options={"no_parameters": True}))


def _backticked(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
