"""Tell which tables and columns of a schema are those of an earlier one.

Only a rename that the DDL states counts. To guess one from a likeness would hide a new leak that
takes the place of an old one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeVar

from schemalint.model.schema import Column, Schema, Table
from schemalint.triage.subjects import Subject

Named = TypeVar("Named", bound=Table | Column)


def earlier_names(before: Schema, after: Schema) -> dict[Subject, Subject]:
    """For each table and column that was there before, what it was called."""
    names = {}
    for old, new in _pairs(before.tables, after.tables):
        names[Subject(new.name, None)] = Subject(old.name, None)
        for earlier, column in _pairs(old.columns, new.columns):
            names[Subject(new.name, column.name)] = Subject(old.name, earlier.name)
    return names


def _pairs(
    before: Mapping[str, Named], after: Mapping[str, Named]
) -> Iterator[tuple[Named, Named]]:
    """Each old thing with what it became. A name that a rename freed may go to something new."""
    by_name: dict[str, list[Named]] = defaultdict(list)
    for old in before.values():
        by_name[_key(old, old.name)].append(old)
    candidates: list[tuple[Named, Named]] = []
    for new in after.values():
        for name in (new.name, *new.former_names):
            for old in by_name[_key(new, name)]:
                candidates.append((old, new))
    taken: set[int] = set()
    for old, new in sorted(candidates, key=lambda pair: _fit(*pair), reverse=True):
        if taken.isdisjoint((id(old), id(new))):
            taken |= {id(old), id(new)}
            yield old, new


def _fit(old: Named, new: Named) -> tuple[int, bool, bool]:
    """Best is the longest shared history, then a rename made since, then the very same name."""
    earlier, later = ([_key(each, name) for name in each.former_names] for each in (old, new))
    shared = len(set(earlier) & set(later))
    is_renamed = later.count(_key(old, old.name)) > earlier.count(_key(old, old.name))
    return shared, is_renamed, old.name == new.name


def _key(thing: Named, name: str) -> str:
    """A table gains its schema's prefix once another table shares its name."""
    return (name.rpartition(".")[2] if isinstance(thing, Table) else name).casefold()
