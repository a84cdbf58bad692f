"""A live database: opening it by URL, and reading its schema from its own catalog."""

import re
import sqlite3
import warnings
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

import sqlalchemy
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.engine.reflection import ObjectKind
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SAWarning, SQLAlchemyError

from schemalint.errors import SourceError
from schemalint.model.schema import Column, Schema, Skipped, TableKind
from schemalint.sources.ddl.catalog import Catalog, DeclaredKey, Name, NotUnderstoodError, Relation
from schemalint.sources.ddl.lineage import generate, trace_view
from schemalint.sources.ddl.resolution import resolve
from schemalint.sources.value_kinds import value_kind

_SQLGLOT_NAMES = {"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}
_SECRET_NAME = r"\w*(?:pass|pwd|secret|token|key|credential|odbc_connect)\w*"
_SECRET_PARAMETER = re.compile(rf"([?&;]{_SECRET_NAME}=)([^&]*)", re.IGNORECASE)
_PASSWORD = re.compile(r"(://[^:/]*:)(.*)(?=@)", re.DOTALL)


def display_name(url: str) -> str:
    """The URL without its secrets. It works on the text, so a malformed URL is hidden too."""
    # Each pattern sees the whole URL, because either kind of secret may hold the other's marks.
    spans = sorted(match.span(2) for match in _secrets(url))
    shown, position = "", 0
    for start, end in spans:
        if start >= position:
            shown += url[position:start] + "***"
        position = max(position, end)
    return shown + url[position:]


def open_database(url: str) -> sqlalchemy.Engine:
    """An engine that has connected once. SQLite files are opened read-only."""
    shown = display_name(url)
    try:
        parsed = sqlalchemy.make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or "@" in (parsed.host or ""):
        raise SourceError(
            f"{shown} is not a database URL. Write it as DIALECT://USER:PASSWORD@HOST/DATABASE, "
            "with any @ in the password as %40, or as sqlite:///FILE."
        )
    # Causes are dropped: a driver's own error may quote the password.
    try:
        if parsed.get_backend_name() == "sqlite":
            return _open_sqlite(parsed)
        engine = sqlalchemy.create_engine(parsed)
        engine.connect().close()
    except NoSuchModuleError:
        raise SourceError(
            f"SQLAlchemy has no dialect {parsed.drivername} to open {shown}. "
            "Check the spelling, or install the package that provides it."
        ) from None
    except ImportError as error:
        raise SourceError(
            f"Opening {shown} needs a database driver: {error}. Install it with pip, "
            "or name one that you have, as in postgresql+psycopg://."
        ) from None
    except (SQLAlchemyError, TypeError, ValueError) as error:
        raise SourceError(
            f"Could not open {shown}: {_reason(error, url)}. "
            "Check the URL, and that the database is there and lets you read it."
        ) from None
    return engine


def reflect(engine: sqlalchemy.Engine) -> Schema:
    """The tables and views of the connection's default schema."""
    url = engine.url.render_as_string(hide_password=False)
    catalog = Catalog(_SQLGLOT_NAMES.get(engine.dialect.name, engine.dialect.name))
    try:
        with engine.connect() as connection, warnings.catch_warnings():
            warnings.simplefilter("ignore", SAWarning)  # unknown types, which become OTHER
            inspector = sqlalchemy.inspect(connection)
            _reflect_tables(inspector, catalog)
            _reflect_views(inspector, catalog)
            _reflect_comments(inspector, catalog)
    except SQLAlchemyError as error:
        raise SourceError(
            f"Could not read the schema of {display_name(url)}: {_reason(error, url)}. "
            "Check that this user may read the catalog."
        ) from None
    if not catalog.relations:
        raise SourceError(
            f"{display_name(url)} has no tables in its default schema. "
            "Check that the URL names the right database."
        )
    return resolve(catalog)


def _secrets(url: str) -> list[re.Match[str]]:
    return [*_PASSWORD.finditer(url), *_SECRET_PARAMETER.finditer(url)]


def _reason(error: Exception, url: str) -> str:
    reason = str(getattr(error, "orig", None) or error)
    for match in _secrets(url):
        plain = unquote(match[2])
        for secret in filter(None, (match[2], plain, quote_plus(plain))):
            reason = reason.replace(secret, "***")
    return reason.strip().partition("\n")[0].rstrip(".")


def _open_sqlite(url: sqlalchemy.URL) -> sqlalchemy.Engine:
    path = Path((url.database or "").removeprefix("file:"))
    if not path.is_file():
        raise SourceError(
            f"There is no SQLite file {path}. "
            "Write sqlite:///relative/path or sqlite:////absolute/path."
        )
    uri = f"file:{quote(path.resolve().as_posix())}?mode=ro"
    engine = sqlalchemy.create_engine(
        sqlalchemy.URL.create("sqlite", database=str(path)),
        creator=lambda: sqlite3.connect(uri, uri=True, check_same_thread=False),
    )
    with engine.connect() as connection:  # SQLite looks at the file only on the first read
        connection.exec_driver_sql("SELECT count(*) FROM sqlite_master")
    return engine


def _reflect_tables(inspector: sqlalchemy.Inspector, catalog: Catalog) -> None:
    primary_keys = inspector.get_multi_pk_constraint()
    foreign_keys = inspector.get_multi_foreign_keys()
    for key, columns in inspector.get_multi_columns().items():
        relation = _add_relation(catalog, key[1], columns, inspector.dialect)
        primary_key = primary_keys[key]["constrained_columns"] if key in primary_keys else []
        relation.set_primary_key(primary_key)
        relation.keys = [
            DeclaredKey(
                found["name"] or "",
                [relation.column(name) for name in found["constrained_columns"]],
                Name(found["referred_schema"] or "", found["referred_table"]),
                found["referred_columns"],
            )
            for found in foreign_keys.get(key, [])
        ]
        for found in columns:
            if "computed" in found:
                column = relation.column(found["name"])
                try:
                    generate(catalog, relation, column, found["computed"]["sqltext"])
                except NotUnderstoodError as error:
                    catalog.skipped.append(Skipped(f"{key[1]}.{column.name}", str(error)))


def _reflect_views(inspector: sqlalchemy.Inspector, catalog: Catalog) -> None:
    try:
        found = inspector.get_multi_columns(kind=ObjectKind.ANY_VIEW)
    except SQLAlchemyError:  # one broken view fails the call for all of them
        found = {}
        for name in inspector.get_view_names():
            try:
                found[None, name] = inspector.get_columns(name)
            except SQLAlchemyError as error:
                catalog.skipped.append(Skipped(f"view {name}", _reason(error, "")))
    views = [_add_relation(catalog, key[1], found[key], inspector.dialect) for key in found]
    for view in views:
        view.kind = TableKind.VIEW
        try:
            trace_view(catalog, view, inspector.get_view_definition(view.name.table))
        except (NotUnderstoodError, NotImplementedError) as error:
            catalog.skipped.append(Skipped(f"the query of view {view.name}", str(error)))


def _reflect_comments(inspector: sqlalchemy.Inspector, catalog: Catalog) -> None:
    if inspector.dialect.supports_comments:
        for (_, table), comment in inspector.get_multi_table_comment(kind=ObjectKind.ANY).items():
            if relation := catalog.find(Name("", table)):
                relation.comment = comment["text"] or ""


def _add_relation(
    catalog: Catalog, name: str, columns: list[ReflectedColumn], dialect: sqlalchemy.Dialect
) -> Relation:
    relation = Relation(Name("", name))
    for found in columns:
        untyped = isinstance(found["type"], sqlalchemy.types.NullType)
        declared_type = "" if untyped else found["type"].compile(dialect)
        relation.columns.append(
            Column(
                found["name"],
                value_kind(declared_type),
                declared_type,
                found["nullable"],
                found.get("default"),
                found.get("comment") or "",
            )
        )
    catalog.add(relation)
    return relation
