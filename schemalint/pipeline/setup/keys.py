"""The inferred keys, as the settings that would declare them."""

from collections.abc import Sequence

from schemalint.config.key_values import foreign_keys_value, one_or_all
from schemalint.config.toml_text import Value
from schemalint.model.schema import ForeignKey, Schema, Table, TableKind


def key_settings(schema: Schema, refuted: Sequence[ForeignKey] = ()) -> dict[str, dict[str, Value]]:
    """`refuted` are keys that names suggest and that are to be declared false."""
    settings: dict[str, dict[str, Value]] = {}
    for table in schema.tables.values():
        own: dict[str, Value] = {}
        if table.primary_key_inferred:
            own["primary_key"] = one_or_all(table.primary_key)
        if links := _links(schema, table, [key for key in refuted if key.table == table.name]):
            own["foreign_keys"] = links
        if own and table.kind is TableKind.TABLE:
            settings[table.name] = own
    return settings


def _links(schema: Schema, table: Table, refuted: Sequence[ForeignKey]) -> Value:
    # To declare some parents of a polymorphic key would be to say that it has no others.
    keys = [key for key in table.foreign_keys if key.inferred and not key.discriminator]
    return foreign_keys_value(keys, schema.tables, [key.columns for key in refuted])
