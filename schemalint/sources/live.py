"""A running database or a database file, as a source with rows."""

from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy

from schemalint.errors import SourceError
from schemalint.sources.database import display_name, open_database, reflect
from schemalint.sources.source import Source

if TYPE_CHECKING:
    from schemalint.engines.engine import Engine


def read_database(given: str | Path) -> Source:
    is_file = isinstance(given, Path)
    url = (
        sqlalchemy.URL.create("sqlite", database=str(given)).render_as_string()
        if is_file
        else str(given)
    )
    database = open_database(url)
    schema = reflect(database)
    database.dispose()

    def connect() -> "Engine":
        if database.dialect.name != "sqlite":
            raise SourceError(
                f"Rows cannot be audited inside {database.dialect.name}. Run check on this URL, "
                "or audit an export in CSV or Parquet."
            )
        from schemalint.engines.sqlite import SqliteEngine

        return SqliteEngine(database, schema)

    return Source([str(given) if is_file else display_name(url)], schema, [], connect)
