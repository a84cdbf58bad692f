"""Keys as the values that declare them in a config, each in its shortest form."""

from collections.abc import Iterable, Mapping, Sequence

from schemalint.config.toml_text import Value
from schemalint.model.schema import ForeignKey, Table


def foreign_keys_value(
    keys: Iterable[ForeignKey], tables: Mapping[str, Table], denied: Iterable[Sequence[str]] = ()
) -> Value:
    """`denied` are the columns that are to be declared no key."""
    entries: list[dict[str, Value]] = []
    for key in keys:
        columns = (*key.columns, *(["=".join(key.discriminator)] if key.discriminator else ()))
        entries.append({"columns": one_or_all(columns), "references": key.references})
        if key.referenced_columns != tables[key.references].primary_key:
            entries[-1]["referenced_columns"] = one_or_all(key.referenced_columns)
    entries += [{"columns": one_or_all(columns), "references": False} for columns in denied]
    short = {e["columns"]: e["references"] for e in entries if isinstance(e["columns"], str)}
    is_short = len(short) == len(entries) and all(len(entry) == 2 for entry in entries)
    return {str(name): parent for name, parent in short.items()} if is_short else entries


def one_or_all(names: Sequence[str]) -> Value:
    return names[0] if len(names) == 1 else list(names)
