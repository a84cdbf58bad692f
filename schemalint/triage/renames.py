"""Tell which tables and columns of a schema are those of an earlier one, under any name."""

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
    column, position = new.columns[name], list(new.columns).index(name)
    for index, earlier in enumerate(old.columns.values()):
        if earlier.name not in new.columns and (
            earlier.name.casefold() == name.casefold()
            or _is_same_text(earlier.location, column.location)
            or (index == position and _is_edited_in_place(earlier, column))
        ):
            return earlier.name
    return None


def _is_same_text(old: Location | None, new: Location | None) -> bool:
    """A RENAME in a later migration leaves the definition where it was."""
    return old is not None and new is not None and old[1:] == new[1:] and _file(old) == _file(new)


def _is_edited_in_place(old: Column, new: Column) -> bool:
    if old.location is None or new.location is None:
        return False
    is_alike = (old.declared_type, old.nullable) == (new.declared_type, new.nullable)
    return is_alike and _file(old.location) == _file(new.location)


def _file(location: Location) -> tuple[str, ...]:
    """The earlier files are a copy elsewhere, so only the ends of the paths agree."""
    return Path(location.path).resolve().parts[-2:]
