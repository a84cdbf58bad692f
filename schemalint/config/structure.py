"""Write the declared keys and time columns into a schema."""

from collections.abc import Iterable, Iterator, Mapping

from schemalint.config.section import located
from schemalint.config.settings import KeySettings, TableSettings
from schemalint.errors import ConfigError
from schemalint.model.schema import ColumnRef, ForeignKey, Schema, Table, match_name
from schemalint.sources.inference.polymorphic import report_open_keys


def declare_structure(schema: Schema, tables: Mapping[str, TableSettings]) -> set[str]:
    """Apply what inference should build on; return the tables whose time is declared."""
    declared_times = set()
    for name, settings in tables.items():
        with located(f"tables.{name}"):
            table = schema.find_table(name)
            if settings.primary_key:
                table.primary_key = _columns(table, settings.primary_key)
                table.primary_key_inferred = False
            if settings.time is not None:
                time = settings.time
                table.time_column = None if time is False else table.find_column(time).name
                table.time_inferred = False
                declared_times.add(table.name)
    for table, key in _foreign_keys(schema, tables):
        parent = schema.match_table(key.references or "")
        if parent and (key.referenced_columns or schema.tables[parent].primary_key):
            _declare_key(schema, table, key)
    return declared_times


def settle_foreign_keys(schema: Schema, tables: Mapping[str, TableSettings]) -> None:
    """After inference: add the keys to an inferred primary key, and drop those declared false."""
    for table, key in _foreign_keys(schema, tables):
        _declare_key(schema, table, key)


def _foreign_keys(
    schema: Schema, tables: Mapping[str, TableSettings]
) -> Iterator[tuple[Table, KeySettings]]:
    for name, settings in tables.items():
        for key in settings.foreign_keys:
            yield schema.find_table(name), key


def _declare_key(schema: Schema, table: Table, key: KeySettings) -> None:
    with located(f"tables.{table.name}: foreign_keys"):
        columns, discriminator = _key_columns(table, key.columns)
        table.foreign_keys = [
            other for other in table.foreign_keys if not _is_replaced(other, columns, discriminator)
        ]
        if schema.open_keys.pop(ColumnRef(table.name, columns[0]), None):
            report_open_keys(schema)
        if key.references is False:
            return
        parent = schema.find_table(key.references)
        referenced = _columns(parent, key.referenced_columns) or parent.primary_key
        if not referenced:
            raise ConfigError(
                f"{parent.name} has no primary key. Set primary_key under [tables.{parent.name}]."
            )
        if len(referenced) != len(columns):
            raise ConfigError(
                f"({', '.join(columns)}) cannot reference {parent.name}({', '.join(referenced)}). "
                "Give as many columns as referenced_columns."
            )
        table.foreign_keys.append(
            ForeignKey(table.name, columns, parent.name, referenced, discriminator=discriminator)
        )


def _key_columns(
    table: Table, names: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, str] | None]:
    """A key's columns, apart from the one written as `owner_type=Post` in a polymorphic key."""
    fixed = [name for name in names if "=" in name and not match_name(name, table.columns)]
    if not fixed:
        return _columns(table, names), None
    if len(fixed) > 1 or len(names) == 1:
        raise ConfigError('Write a polymorphic key as columns = ["owner_id", "owner_type=Post"].')
    column, _, value = fixed[0].partition("=")
    columns = _columns(table, (name for name in names if name not in fixed))
    return columns, (table.find_column(column.strip()).name, value.strip())


def _is_replaced(
    key: ForeignKey, columns: tuple[str, ...], discriminator: tuple[str, str] | None
) -> bool:
    other_owner = discriminator and key.discriminator not in (None, discriminator)
    return key.columns == columns and (key.inferred or not other_owner)


def _columns(table: Table, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(table.find_column(name).name for name in names)
