"""Opening a database by its URL, and keeping the URL's secrets out of every message."""

import re
import sqlite3
from pathlib import Path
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
