"""A running database or a database file, as a source with rows."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from schemalint.errors import SourceError, needs_extra
from schemalint.sources.given import ENVIRONMENT
from schemalint.sources.source import Source

if TYPE_CHECKING:
    import sqlalchemy

    from schemalint.engines.engine import Engine

_DUCKDB_URL = "duckdb:///"


def is_database_file(path: Path) -> bool:
    return _file_dialect(path) is not None


def url_from_environment(spec: str) -> str | None:
    """The URL that the source `env:NAME` stands for; None for any other source."""
    if not spec.startswith(ENVIRONMENT):
        return None
    name = spec.removeprefix(ENVIRONMENT)
    if "://" in name:
        raise SourceError("After env: comes the name of a variable, as in env:DATABASE_URL.")
    url = os.environ.get(name, "").strip()
    if "://" not in url:  # the value is not shown, since it may be a secret
        fault = "does not hold a URL" if url else "is not set"
        raise SourceError(f"The environment variable {name} {fault}. Set it to the database's URL.")
    return url


def read_database(given: str | Path) -> Source:
    if isinstance(given, str) and given.startswith(_DUCKDB_URL):
        given = Path(given.removeprefix(_DUCKDB_URL).partition("?")[0])
        if _file_dialect(given) != "duckdb":
            raise SourceError(
                f"There is no DuckDB file {given}. "
                "Write duckdb:///relative/path or duckdb:////absolute/path."
            )
    if isinstance(given, Path) and _file_dialect(given) == "duckdb":
        with needs_extra("probes", "Reading a DuckDB file"):
            from schemalint.sources.duckdb_file import read_duckdb
        schema, engine = read_duckdb(given)
        source = Source([str(given)], schema, [], lambda: engine, opened=engine)
        if not any(table.primary_key or table.foreign_keys for table in schema.tables.values()):
            source.undeclared_rows = engine  # loaded from files, and saying no more than those
        return source
    return _read_by_url(given)


def read_engine(given: "sqlalchemy.Engine") -> Source:
    from sqlalchemy.exc import SQLAlchemyError

    from schemalint.sources.database import display_name, failure_reason, private_engine

    url = given.url.render_as_string(hide_password=False)
    if url.startswith(_DUCKDB_URL):
        return read_database(url)
    try:
        database = private_engine(given)
    except SQLAlchemyError as error:
        reason = failure_reason(error, url)
        raise SourceError(f"Could not open {display_name(url)}: {reason}.") from None
    return _reflected(database, display_name(url))


def _file_dialect(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        header = file.read(16)
    if header == b"SQLite format 3\0":
        return "sqlite"
    # Eight bytes of checksum, the mark, then a version whose high bytes no text would have.
    return "duckdb" if header[8:12] == b"DUCK" and header[14:] == b"\0\0" else None


def _read_by_url(given: str | Path) -> Source:
    import sqlalchemy

    from schemalint.sources.database import display_name, open_database

    url = name = str(given)
    if isinstance(given, Path):
        url = sqlalchemy.URL.create("sqlite", database=name).render_as_string()
    else:
        name = display_name(url)
    return _reflected(open_database(url), name)


def _reflected(database: "sqlalchemy.Engine", name: str) -> Source:
    from schemalint.sources.reflection import reflect

    try:
        schema, places = reflect(database)
    finally:
        database.dispose()

    def connect() -> "Engine":
        with needs_extra("probes", "An audit"):
            from schemalint.engines.mysql import MysqlEngine
            from schemalint.engines.postgres import PostgresEngine
            from schemalint.engines.sqlite import SqliteEngine
        if schema.dialect == "sqlite":
            return SqliteEngine(database, places, schema)
        if schema.dialect == "postgres":
            return PostgresEngine(database, places)
        if schema.dialect == "mysql":
            return MysqlEngine(database, places)
        raise SourceError(
            f"Rows cannot be audited inside {database.dialect.name}. Run check on this URL, "
            "or audit an export in CSV or Parquet."
        )

    return Source([name], schema, [], connect)
