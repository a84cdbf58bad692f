"""Resolve the globs that declare columns known, not known, unread or entered together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from schemalint.config.section import located
from schemalint.config.settings import Assumptions
from schemalint.errors import ConfigError, suggestion
from schemalint.model.schema import ColumnRef, Schema, match_name
from schemalint.model.task import Task

Columns = frozenset[ColumnRef]


@dataclass(frozen=True)
class Declarations:
    """One level of the config: the top, or a task."""

    known: Columns
    not_known: Columns
    unread: Columns
    unread_tables: frozenset[str]
    groups: tuple[Columns, ...]
    not_followed: Columns


@dataclass(frozen=True)
class _Match:
    tables: frozenset[str]  # matched whole
    columns: Columns  # matched one by one, in the other tables
    named: Columns  # those of them that were spelled out

    def every_column(self, schema: Schema) -> Columns:
        return self.columns | _columns_of(schema, self.tables)


def resolve_declarations(schema: Schema, assumptions: Assumptions) -> Declarations:
    known = _match(schema, "known", assumptions.known)
    not_known = _match(schema, "not_known", assumptions.not_known)
    unread = _match(schema, "unread", assumptions.unread)
    # A column that is spelled out is an exception to a glob that says the opposite.
    early = known.every_column(schema) - (not_known.named - known.named)
    late = not_known.every_column(schema) - (known.named - not_known.named)
    if both := early & late:
        raise ConfigError(
            f"{min(both)} is both known and not_known. Spell it out in just one of the two."
        )
    groups = tuple(
        _match(schema, "entered_together", group).every_column(schema)
        for group in assumptions.entered_together
    )
    not_followed = _keys(schema, assumptions.not_followed)
    return Declarations(early, late, unread.columns, unread.tables, groups, not_followed)


def _keys(schema: Schema, patterns: Iterable[str]) -> Columns:
    """The key columns that are matched. A table stands for every key that points at it."""
    keys = [key for table in schema.tables.values() for key in table.foreign_keys]
    found: set[ColumnRef] = set()
    for pattern in patterns:
        match = _match(schema, "not_followed", [pattern])
        refs = {
            ref
            for key in keys
            for ref in key.refs
            if ref in match.columns or key.references in match.tables
        }
        if not refs:
            raise ConfigError(
                f"not_followed: {pattern} matches no foreign key. Name a key's column, or the "
                "table that keys point at; schemalint schema lists them."
            )
        found |= refs
    return Columns(found)


def declare(
    task: Task, schema: Schema, label_columns: Columns, shared: Declarations, own: Declarations
) -> Task:
    """The task with the top level's declarations, and its own on top of them."""
    target = {task.target}
    restated = own.known | own.not_known
    # A table of which the task declares a column is read after all, in that column alone.
    reopened = (shared.unread_tables - {task.entity}) & {ref.table for ref in restated}
    unread = (shared.unread | _columns_of(schema, reopened)) - restated | own.unread
    unread_tables = (shared.unread_tables - reopened | own.unread_tables) - {task.entity}
    groups = [*own.groups, *(group for group in shared.groups if group & label_columns)]
    together = Columns().union(*groups)
    known = (shared.known - together - own.not_known) | own.known
    not_known = (shared.not_known - own.known) | own.not_known
    return replace(
        task,
        known=(task.known - not_known | known) - target,
        not_known=(task.not_known - known | not_known) - target,
        co_targets=(task.co_targets | together) - known - target,
        unread=task.unread | (unread - target),
        unread_tables=task.unread_tables | unread_tables,
        not_followed=task.not_followed | shared.not_followed | own.not_followed,
    )


def _match(schema: Schema, key: str, patterns: Iterable[str]) -> _Match:
    tables: set[str] = set()
    columns: set[ColumnRef] = set()
    named: set[ColumnRef] = set()
    for pattern in patterns:
        with located(key):
            found = _match_one(schema, pattern)
        tables |= found.tables
        columns |= found.columns
        named |= found.named
    return _Match(frozenset(tables), frozenset(columns), frozenset(named))


def _match_one(schema: Schema, pattern: str) -> _Match:
    # Exact names come first, since a name may itself hold *, ? or brackets.
    refs = {str(ref): ref for table in schema.tables.values() for ref in table.refs}
    if name := match_name(pattern, schema.tables):
        return _Match(frozenset([name]), Columns(), Columns())
    if name := match_name(pattern, refs):
        return _Match(frozenset(), Columns([refs[name]]), Columns([refs[name]]))
    glob = pattern.casefold()
    tables = frozenset(name for name in schema.tables if fnmatchcase(name.casefold(), glob))
    columns = Columns(
        ref
        for name, ref in refs.items()
        if ref.table not in tables and fnmatchcase(name.casefold(), glob)
    )
    if not tables and not columns:
        hint = suggestion(pattern, [*schema.tables, *refs])
        raise ConfigError(f"{pattern} matches no table and no TABLE.COLUMN. {hint}")
    return _Match(tables, columns, Columns())


def _columns_of(schema: Schema, tables: Iterable[str]) -> Columns:
    return Columns(ref for name in tables for ref in schema.tables[name].refs)
