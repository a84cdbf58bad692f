"""The inferred keys, as the settings that would declare them."""

from collections.abc import Sequence

from schemalint.config.toml_text import Value
from schemalint.model.schema import ForeignKey, Schema, Table, TableKind


def key_settings(schema: Schema, refuted: Sequence[ForeignKey] = ()) -> dict[str, dict[str, Value]]:
    """`refuted` are keys that names suggest and that are to be declared false."""
    settings: dict[str, dict[str, Value]] = {}
    for table in schema.tables.values():
        own: dict[str, Value] = {}
        if table.primary_key_inferred:
            own["primary_key"] = _one_or_all(table.primary_key)
        if links := _links(schema, table, [key for key in refuted if key.table == table.name]):
            own["foreign_keys"] = links
        if own and table.kind is TableKind.TABLE:
            settings[table.name] = own
    return settings


def _links(schema: Schema, table: Table, refuted: Sequence[ForeignKey]) -> Value:
    # To declare some parents of a polymorphic key would be to say that it has no others.
    keys = [key for key in table.foreign_keys if key.inferred and not key.discriminator]
    entries: list[dict[str, Value]] = []
    for key in keys:
        entries.append({"columns": _one_or_all(key.columns), "references": key.references})
        if key.referenced_columns != schema.tables[key.references].primary_key:
            entries[-1]["referenced_columns"] = _one_or_all(key.referenced_columns)
    entries += [{"columns": _one_or_all(key.columns), "references": False} for key in refuted]
    if all(len(entry) == 2 and isinstance(entry["columns"], str) for entry in entries):
        return {str(entry["columns"]): entry["references"] for entry in entries}
    return entries


def _one_or_all(names: tuple[str, ...]) -> Value:
    return names[0] if len(names) == 1 else list(names)
