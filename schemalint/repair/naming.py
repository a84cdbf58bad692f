"""Names for the tables and columns that a repair adds."""

from collections.abc import Iterable
from itertools import count

from schemalint.model.schema import Schema, Table

_MOST_BYTES = 63  # PostgreSQL cuts a longer name short, and MySQL refuses it


def unique(stem: str, taken: Iterable[str], ending: str = "") -> str:
    """A name that every database takes, and that differs from the others by more than case."""
    folded = {each.casefold() for each in taken}
    names = (_fitted(stem, f"_{n}{ending}" if n > 1 else ending) for n in count(1))
    return next(name for name in names if name.casefold() not in folded)


def plain(name: str) -> str:
    return "".join(character if character.isalnum() else "_" for character in name)


def link_name(parent: Table, column: str, schema: Schema) -> str:
    """A bare id would read as the child's own, so it takes the name that other keys give it."""
    if column.lower() != "id":
        return column
    own = parent.name.rpartition(".")[2]
    keys = (key for table in schema.tables.values() for key in table.foreign_keys)
    names = (key.columns[0] for key in keys if key.references == parent.name)
    start = own[:-1].casefold()  # without a plural's ending
    return next((name for name in names if name.casefold().startswith(start)), f"{own}_{column}")


def _fitted(stem: str, ending: str) -> str:
    return stem.encode()[: _MOST_BYTES - len(ending)].decode(errors="ignore") + ending
