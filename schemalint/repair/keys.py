"""Follow a key from table to table, so that new keys reach every column that holds it."""

from typing import NamedTuple

from schemalint.model.schema import ColumnRef, ForeignKey, Schema


class Origin(NamedTuple):
    column: ColumnRef
    polymorphic: ForeignKey | None  # the first key on the way there, if it holds for some rows only


def key_origins(
    ref: ColumnRef, schema: Schema, seen: frozenset[ColumnRef] = frozenset()
) -> list[Origin]:
    """Where the column's values come from: itself, unless it is in a foreign key."""
    found = []
    for key in schema.tables[ref.table].foreign_keys:
        if ref.column in key.columns:
            parent = ColumnRef(
                key.references, key.referenced_columns[key.columns.index(ref.column)]
            )
            if parent not in seen and parent != ref:
                further = key_origins(parent, schema, seen | {ref})
                found += [Origin(o.column, key if key.discriminator else None) for o in further]
    return list(dict.fromkeys(found)) or [Origin(ref, None)]


def holders(key: ColumnRef, schema: Schema) -> dict[ColumnRef, bool]:
    """The columns that hold the key's values, each with whether it holds other tables' too."""
    refs = (ColumnRef(t.name, column) for t in schema.tables.values() for column in t.key_columns)
    return {
        ref: origin.polymorphic is not None
        for ref in refs
        for origin in key_origins(ref, schema)
        if origin.column == key
    }
