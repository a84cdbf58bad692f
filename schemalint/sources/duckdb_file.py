"""A DuckDB database file, attached read-only to a private, confined DuckDB."""

from pathlib import Path

from schemalint.engines.duckdb import DuckDBEngine
from schemalint.engines.sql import literal, quote
from schemalint.errors import QueryError, SourceError
from schemalint.model.schema import Column, Schema, Skipped, TableKind
from schemalint.sources.ddl.catalog import Catalog, Name
from schemalint.sources.definitions import apply_definition, finish
from schemalint.sources.value_kinds import value_kind

_FILE = "__schemalint_file"
_OWN = f"database_name = '{_FILE}' AND NOT internal"


def read_duckdb(path: Path) -> tuple[Schema, DuckDBEngine]:
    engine = DuckDBEngine()
    try:
        engine.rows(f"ATTACH {literal(str(path.resolve()))} AS {_FILE} (TYPE duckdb, READ_ONLY)")
    except QueryError as error:
        engine.close()
        raise SourceError(
            f"Could not open {path}: {error}. Close any program that is writing to it."
        ) from error
    engine.confine([])  # before any of the file's views is bound
    schema, places = finish(_catalog(engine), "main")
    if not schema.tables:
        engine.close()
        raise SourceError(f"{path} has no tables. Check that it is the right file.")
    for name, table in schema.tables.items():
        columns = [quote(column) for column in table.columns]
        cells = [_cell(column) for column in table.columns.values()]
        number = "rowid"
        if table.kind is TableKind.VIEW or "rowid" in map(str.lower, table.columns):
            number = f"ROW_NUMBER() OVER (ORDER BY {', '.join(columns)})"
        try:
            engine.add_table(name, cells, ".".join(map(quote, (_FILE, *places[name]))), number)
        except QueryError as error:  # a view of other files
            table.has_rows = False
            schema.skipped.append(Skipped(f"the rows of {name}", str(error).partition("\n")[0]))
    return schema, engine


def _cell(column: Column) -> str:
    """DuckDB has few functions for the type in which pandas stores a zoned time."""
    name = quote(column.name)
    is_zoned = column.declared_type.upper() == "TIMESTAMPTZ_NS"
    return f"CAST({name} AS TIMESTAMPTZ) AS {name}" if is_zoned else name


def _catalog(engine: DuckDBEngine) -> Catalog:
    """The file's own CREATE statements, then the types and comments that it reports."""
    catalog = Catalog("duckdb")
    for kind in ("table", "view"):
        for owner, name, sql, comment in engine.rows(
            f"SELECT schema_name, {kind}_name, sql, comment FROM duckdb_{kind}s() "
            f"WHERE {_OWN} ORDER BY {kind}_oid"
        ):
            apply_definition(catalog, f"{kind} {name}", sql)
            if relation := catalog.get(Name(catalog.schema_name(owner), name)):
                relation.comment = comment or ""
    for owner, table, name, declared, comment in engine.rows(
        "SELECT schema_name, table_name, column_name, data_type, comment FROM duckdb_columns() "
        f"WHERE {_OWN} ORDER BY column_index"
    ):
        if name and (relation := catalog.get(Name(catalog.schema_name(owner), table))):
            if (column := relation.find(name)) is None:
                relation.columns.append(column := Column(name))
            column.kind, column.comment = value_kind(declared or ""), comment or ""
            column.declared_type = declared or column.declared_type
    return catalog
