"""Tell which tables and columns of a schema are those of an earlier one, under any name."""

import re
from pathlib import Path

from schemalint.model.schema import Column, Location, Schema, Table
from schemalint.triage.subjects import Subject


def earlier_names(before: Schema, after: Schema) -> dict[Subject, Subject]:
    """For each table and column that was there before, what it was called."""
    names = {}
    gone = [table for name, table in before.tables.items() if name not in after.tables]
    for table in after.tables.values():
        old = before.tables.get(table.name)
        if old is None:
            old = next((each for each in gone if _is_same_table(each, table)), None)
            if old is None:
                continue
            gone.remove(old)
        names[Subject(table.name, None)] = Subject(old.name, None)
        for column in table.columns:
            if earlier := _earlier_column(old, table, column):
                names[Subject(table.name, column)] = Subject(old.name, earlier)
    return names


def _is_same_table(old: Table, new: Table) -> bool:
    if _is_same_text(old.location, new.location):
        return True
    # Edited in place, or rebuilt by a copy: nearly all of the columns are the same.
    shared = old.columns.keys() & new.columns.keys()
    return old.kind == new.kind and len(shared) >= 0.8 * max(len(old.columns), len(new.columns), 1)


def _earlier_column(old: Table, new: Table, name: str) -> str | None:
    if name in old.columns:
        return name
    column, names = new.columns[name], list(new.columns)
    position = names.index(name)
    # ADD COLUMN appends, so a column ahead of an old one was renamed rather than added.
    is_within = any(later in old.columns for later in names[position + 1 :])
    gone = [
        (i, each) for i, each in enumerate(old.columns.values()) if each.name not in new.columns
    ]
    for _, earlier in gone:
        if earlier.name.casefold() == name.casefold() or _says_renamed(earlier, column):
            return earlier.name
    for index, earlier in gone:
        is_alike = (earlier.declared_type, earlier.nullable) == (
            column.declared_type,
            column.nullable,
        )
        if index == position and is_alike and (is_within or _share_a_file(earlier, column)):
            return earlier.name
    return None


def _is_same_text(old: Location | None, new: Location | None) -> bool:
    """Renaming a table leaves its definition where it was."""
    return old is not None and new is not None and old[1:] == new[1:] and _file(old) == _file(new)


def _says_renamed(old: Column, new: Column) -> bool:
    """A renamed column is located at its RENAME, CHANGE or sp_rename, which has both names."""
    names = rf"\b{re.escape(old.name)}\W+(TO\W+)?{re.escape(new.name)}\b"
    return bool(new.location and re.search(names, new.location.excerpt, re.IGNORECASE))


def _share_a_file(old: Column, new: Column) -> bool:
    return bool(old.location and new.location and _file(old.location) == _file(new.location))


def _file(location: Location) -> tuple[str, ...]:
    """The earlier files are a copy elsewhere, so only the ends of the paths agree."""
    return Path(location.path).resolve().parts[-2:]
