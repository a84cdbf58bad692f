"""SQLAlchemy models, named as `module:Base`.

`loading` imports them, `places` finds each definition in its file, and `tables` hands them to the
DDL reader's catalog.
"""

from collections.abc import Sequence

from schemalint.model.schema import Schema
from schemalint.sources.ddl.dialects import known_dialect
from schemalint.sources.orm.loading import load_models
from schemalint.sources.orm.places import find_places
from schemalint.sources.orm.tables import schema_of


def read_models(specs: Sequence[str], dialect: str | None) -> Schema:
    """Runs the modules' code, so a spec must come from the user and never from a source."""
    chosen = known_dialect(dialect or "postgres")
    with load_models(specs) as (tables, modules):
        schema = schema_of(tables, find_places(modules), chosen)
    schema.dialect_inferred = dialect is None
    return schema
