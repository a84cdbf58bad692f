"""Foreign keys of several columns, once those of one column are known."""

from collections import defaultdict

from schemalint.model.schema import Column, ForeignKey, Table
from schemalint.sources.inference.naming import (
    spelling,
    split_identifier,
    table_terms,
    terms,
    types_agree,
)


def infer_composite_keys(tables: list[Table], subjects: dict[str, set[str]]) -> None:
    """Link a table that holds every column of another's primary key."""
    columns = {t.name: {spelling(terms(c)): t.columns[c] for c in t.columns} for t in tables}
    holders: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        for name in columns[table.name]:
            holders[name].append(table)
    found: dict[tuple[str, frozenset[str]], list[tuple[Table, ForeignKey]]] = defaultdict(list)
    for parent in filter(_has_own_identity, tables):
        for subject in sorted(subjects[parent.name]):
            wanted = [spelling(terms(name)) for name in parent.primary_key]
            wanted = [f"{subject}id" if name == "id" else name for name in wanted]
            for child in min((holders.get(name, []) for name in wanted), key=len):
                held = columns[child.name]
                if not all(map(held.__contains__, wanted)):
                    continue
                if key := _key(child, [held[name] for name in wanted], parent):
                    found[child.name, frozenset(key.columns)].append((child, key))
    for candidates in found.values():
        if len({key.references for _, key in candidates}) == 1:
            child, key = candidates[0]
            child.foreign_keys.append(key)


def _has_own_identity(table: Table) -> bool:
    """Two tables that both join users to posts are not each other's parent."""
    if len(table.primary_key) < 2:
        return False
    linked = {name for key in table.foreign_keys for name in key.columns}
    own = [table.columns[name] for name in table.primary_key if name not in linked]
    return any(not column.kind.is_time and not _is_borrowed(table, column) for column in own)


def _is_borrowed(table: Table, column: Column) -> bool:
    """Whether the column is the id of something that the table is not named after."""
    stem, suffix = split_identifier(column.name) or ((), "")
    return suffix == "id" and not spelling(table_terms(table)).endswith(spelling(stem))


def _key(child: Table, own: list[Column], parent: Table) -> ForeignKey | None:
    names = tuple(column.name for column in own)
    if child is parent or len(set(names)) != len(parent.primary_key):
        return None
    if set(names) == set(child.primary_key):
        return None  # nothing says which of the two is the parent
    if any(
        key.references == parent.name or {*names} <= {*key.columns} for key in child.foreign_keys
    ):
        return None
    if not all(map(types_agree, own, (parent.columns[name] for name in parent.primary_key))):
        return None
    return ForeignKey(child.name, names, parent.name, parent.primary_key, True)
