"""Fill in the keys and time columns that a source leaves unsaid, from names, types and rows."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from schemalint.model.schema import Schema, Skipped, TableKind
from schemalint.sources.inference.composite import infer_composite_keys
from schemalint.sources.inference.keys import Parents, primary_key
from schemalint.sources.inference.naming import table_subjects
from schemalint.sources.inference.polymorphic import infer_polymorphic_keys, report_open_keys
from schemalint.sources.inference.row_keys import settle_foreign_keys, settle_primary_keys
from schemalint.sources.inference.row_times import time_column_by_rows
from schemalint.sources.inference.times import time_column
from schemalint.vocabulary import Vocabulary

if TYPE_CHECKING:
    from schemalint.engines.engine import Engine


def infer_structure(
    schema: Schema,
    declared_times: Collection[str],
    vocabulary: Vocabulary | None = None,
    rows: "Engine | None" = None,
) -> None:
    """Add what is missing, marked as inferred. Tables in `declared_times` keep their time."""
    tables = [table for table in schema.tables.values() if table.kind is not TableKind.PARTITION]
    stored = [table for table in tables if table.kind is TableKind.TABLE]
    subjects = table_subjects(stored)
    # Whoever declares foreign keys knows the schema better than coinciding values do.
    has_declared_keys = any(table.foreign_keys for table in stored)
    if rows:
        settle_primary_keys(rows, stored, subjects)
    for table in () if rows else stored:
        if not table.primary_key and (key := primary_key(table, subjects[table.name])):
            table.primary_key, table.primary_key_inferred = (key,), True
    names = (name for table in tables for name in (table.name, *table.columns))
    vocabulary = (vocabulary or Vocabulary.default()).for_names(names)
    rewritten = {each.column for each in schema.derivations if each.rewrites}
    parents = Parents(stored, subjects)
    for table in tables:
        taken = {
            name for key in (*table.foreign_keys, *table.unresolved_keys) for name in key.columns
        }
        taken |= infer_polymorphic_keys(table, taken, parents, schema.open_keys)
        for column in table.columns.values():
            if column.name not in taken and (link := parents.key_of(table, column)):
                table.foreign_keys.append(link)
        if table.time_column is None and table.name not in declared_times:
            table.time_column = time_column(table, vocabulary, rewritten)
            if rows and table.time_column is None:
                table.time_column = time_column_by_rows(rows, table, vocabulary)
            table.time_inferred = table.time_column is not None
    if rows and not has_declared_keys:
        settle_foreign_keys(rows, stored, schema.skipped)
    report_open_keys(schema)
    infer_composite_keys(stored, subjects)


def unlinked_tables(schema: Schema) -> list[Skipped]:
    """Where no key is declared, a table that names do not link may still be a model's input."""
    stored = [table for table in schema.tables.values() if table.kind is TableKind.TABLE]
    keys = [key for table in stored for key in table.foreign_keys]
    if len(stored) < 2 or not all(key.inferred for key in keys):
        return []
    linked = {name for key in keys for name in (key.table, key.references)}
    why = "no foreign key is declared, and names suggest none; declare any under [tables]"
    return [Skipped(f"links to {table.name}", why) for table in stored if table.name not in linked]
