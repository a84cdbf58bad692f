"""SQLAlchemy models, named as `module:Base` or given as objects.

`loading` imports them, `places` finds each definition in its file, and `tables` hands them to the
DDL reader's catalog.
"""

from collections.abc import Sequence
from contextlib import ExitStack

import sqlalchemy

from schemalint.errors import SourceError
from schemalint.model.schema import Schema
from schemalint.sources.ddl.dialects import known_dialect
from schemalint.sources.orm.loading import load_models
from schemalint.sources.orm.places import defining_modules, find_places
from schemalint.sources.orm.tables import schema_of


def read_models(
    specs: Sequence[str], dialect: str | None, given: Sequence[sqlalchemy.MetaData] = ()
) -> Schema:
    """Runs the modules' code, so a spec must come from the user and never from a source."""
    chosen = known_dialect(dialect or "postgres")
    if not all(metadata.tables for metadata in given):
        raise SourceError("The MetaData has no tables. Import all of the models first.")
    own = [table for metadata in given for table in metadata.tables.values()]
    with ExitStack() as stack:
        tables, modules = stack.enter_context(load_models(specs)) if specs else ([], [])
        places = find_places([*modules, *defining_modules(given)])
        schema = schema_of(list(dict.fromkeys([*tables, *own])), places, chosen)
    schema.dialect_inferred = dialect is None
    return schema
