"""Read SQL DDL.

`splitter` cuts each file into statements and `statements` applies the relevant ones to a
`catalog`, in order. Statements are cut further at commas and keywords, so that one clause which
sqlglot cannot parse does not cost a whole table. `resolution` turns the catalog into a Schema,
and has `writes` read the triggers that are left: `steps` cuts their bodies for sqlglot.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from schemalint.errors import SourceError
from schemalint.model.schema import Schema
from schemalint.sources.ddl.catalog import Catalog
from schemalint.sources.ddl.dialects import infer_dialect, known_dialect
from schemalint.sources.ddl.files import read_text, shown
from schemalint.sources.ddl.migrations import migration_files
from schemalint.sources.ddl.resolution import resolve
from schemalint.sources.ddl.script import Script
from schemalint.sources.ddl.statements import apply_script

__all__ = ["migration_files", "read_ddl"]


def read_ddl(paths: Sequence[Path], dialect: str | None) -> Schema:
    """The schema that running the files in this order would leave. `-` is standard input."""
    chosen = known_dialect(dialect) if dialect else None
    texts = [read_text(path) for path in paths]
    catalog = Catalog(chosen or infer_dialect(texts))
    quoted: set[str] = set()
    with _collector_paused():
        for path, text in zip(paths, texts, strict=True):
            apply_script(catalog, Script(shown(path), text, catalog.dialect, quoted_names=quoted))
        schema = resolve(catalog)
    schema.dialect_inferred, schema.quoted_names = chosen is None, frozenset(quoted)
    if not any(table.columns for table in schema.tables.values()):
        files = shown(paths[0]) if len(paths) == 1 else f"{len(paths)} files"
        cause = " First problem: {}: {}.".format(*schema.skipped[0]) if schema.skipped else ""
        raise SourceError(
            f"No table was read from {files} as {catalog.dialect} SQL.{cause} "
            "Give files with CREATE TABLE statements, and name their dialect with --dialect."
        )
    return schema


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Syntax trees are many small linked objects, which the collector would scan over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
