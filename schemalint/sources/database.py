"""Opening a database by its URL, and keeping the URL's secrets out of every message."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote

import sqlalchemy
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from schemalint.errors import SourceError

# For a URL that names no driver: the one that our extra installs, and that extra.
_DRIVERS = {
    "postgres": ("postgresql+psycopg", "postgres"),
    "postgresql": ("postgresql+psycopg", "postgres"),
    "mysql": ("mysql+pymysql", "mysql"),
    "mariadb": ("mariadb+pymysql", "mysql"),
}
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
    driver, extra = _DRIVERS.get(parsed.drivername, (parsed.drivername, None))
    # Causes are dropped: a driver's own error may quote the password.
    try:
        if parsed.get_backend_name() == "sqlite":
            return _open_sqlite(parsed)
        engine = sqlalchemy.create_engine(parsed.set(drivername=driver))
        engine.connect().close()
    except NoSuchModuleError:
        raise SourceError(
            f"SQLAlchemy has no dialect {parsed.drivername} to open {shown}. "
            "Check the spelling, or install the package that provides it."
        ) from None
    except ImportError as error:
        remedy = f'In a checkout of schemalint, run: pip install ".[{extra}]"'
        raise SourceError(
            f"Opening {shown} needs a database driver: {error}. "
            f"{remedy if extra else 'Install it with pip.'}"
        ) from None
    except (SQLAlchemyError, TypeError, ValueError) as error:
        raise SourceError(
            f"Could not open {shown}: {failure_reason(error, url)}. "
            "Check the URL, and that the database is there and lets you read it."
        ) from None
    return engine


def private_engine(given: sqlalchemy.Engine) -> sqlalchemy.Engine:
    """An engine that connects as the caller's does, and shares no connection with it.

    An audit makes its sessions read-only and then closes them, which must not reach their pool.
    """
    url = given.url
    if given.dialect.name == "sqlite":
        place = (url.database or "").removeprefix("file:")
        in_memory = place in ("", ":memory:") or url.query.get("mode") == "memory"
        return _copy_sqlite(given) if in_memory else _open_sqlite(url)
    # The caller's engine may autocommit, and a read-only snapshot needs a transaction.
    options = {"isolation_level": "REPEATABLE READ"} if given.dialect.name == "postgresql" else {}
    return sqlalchemy.create_engine(url, pool=given.pool.recreate(), execution_options=options)


def _copy_sqlite(given: sqlalchemy.Engine) -> sqlalchemy.Engine:
    """A database in memory is seen only by the connection that made it."""
    if isinstance(given.pool, sqlalchemy.StaticPool):  # a checkout would roll back their work
        content = _serialized(given.pool.connection.driver_connection)
    else:
        with closing(given.raw_connection()) as theirs:
            content = _serialized(theirs.driver_connection)

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.deserialize(content)
        return connection

    return sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=sqlalchemy.StaticPool)


def _serialized(connection: Any) -> bytes:
    if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise SourceError("The engine's SQLite database has no tables. Check its URL.")
    return bytes(connection.serialize())


def _secrets(url: str) -> list[re.Match[str]]:
    return [*_PASSWORD.finditer(url), *_SECRET_PARAMETER.finditer(url)]


def failure_reason(error: Exception, url: str) -> str:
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
