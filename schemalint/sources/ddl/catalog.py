"""The database as it stands after the statements read so far.

Keys and lineage hold the columns themselves, so they follow a rename without being told.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from schemalint.errors import SourceError
from schemalint.model.schema import Column, Location, Mechanism, Skipped, TableKind, ValueKind

if TYPE_CHECKING:
    from schemalint.sources.ddl.script import Fragment

DEFAULT_SCHEMAS = {"postgres": "public", "redshift": "public", "snowflake": "public"}
DEFAULT_SCHEMAS |= {"tsql": "dbo", "sqlite": "main", "duckdb": "main", "spark": "default"}


class NotUnderstoodError(SourceError):
    """One statement, or one part of it, cannot be applied. The rest can still be read."""


class Name(NamedTuple):
    schema: str  # empty for the default schema
    table: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.table}" if self.schema else self.table


@dataclass(eq=False)
class DeclaredKey:
    """A foreign key. Its target stays a name, because that table may come later or be rebuilt."""

    name: str
    columns: list[Column]
    target: Name
    target_columns: list[str]  # empty for the target's primary key
    location: Location | None = None


@dataclass(eq=False)
class Lineage:
    column: Column
    inputs: list[Column]
    mechanism: Mechanism
    aggregates: "Relation | None" = None
    rewrites: bool = False
    location: Location | None = None


class Check(NamedTuple):
    name: str
    columns: list[Column]
    choices: tuple[str, ...]
    location: Location


class NamedType(NamedTuple):
    kind: ValueKind
    choices: tuple[str, ...]


class Remark(NamedTuple):
    """A directive on a column, or on its whole table."""

    column: Column | None
    text: str
    location: Location | None


class Anchor(NamedTuple):
    """Where the script being read defines or changes a table or a column, as offsets."""

    statement: int
    start: int
    end: int
    relation: "Relation"
    column: Column | None


@dataclass(eq=False)
class Routine:
    name: Name
    overloads: "dict[tuple[str, ...], Fragment]" = field(default_factory=dict)  # by parameters


@dataclass(eq=False)
class Trigger:
    name: str
    relation: "Relation"
    events: set[str]
    body: "Fragment"  # its statements, or the arguments of its function
    location: Location
    condition: "Fragment | None" = None
    watched: list[Column] = field(default_factory=list)  # UPDATE OF
    aliases: dict[str, str] = field(default_factory=dict)  # other names for "new" and "old"
    function: Routine | None = None


@dataclass(eq=False)
class Relation:
    name: Name
    kind: TableKind = TableKind.TABLE
    location: Location | None = None
    comment: str = ""
    temporary: bool = False
    columns: list[Column] = field(default_factory=list)
    primary_key: list[Column] = field(default_factory=list)
    primary_key_name: str = ""
    uniques: dict[str, Column] = field(default_factory=dict)  # by constraint or index name
    keys: list[DeclaredKey] = field(default_factory=list)
    lineage: list[Lineage] = field(default_factory=list)
    parents: "list[Relation]" = field(default_factory=list)  # by inheritance or partitioning
    untraced_query: str = ""  # a view's query that reads a table not seen yet
    checks: list[Check] = field(default_factory=list)
    triggers: dict[str, Trigger] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    former_names: list[Name] = field(default_factory=list)
    former_columns: dict[str, Column] = field(default_factory=dict)

    def find(self, name: str, *, former_names: bool = False) -> Column | None:
        """The body of a trigger is kept as text, so it may use a name from before a rename."""
        for column in self.columns:
            if column.name == name:
                return column
        folded = name.casefold()
        former = self.former_columns.get(folded) if former_names else None
        return next((c for c in self.columns if c.name.casefold() == folded), former)

    def whole(self) -> "Relation":
        """The table that a partition is part of, or else the table itself."""
        relation, seen = self, set()
        while relation.kind is TableKind.PARTITION and relation not in seen:
            seen.add(relation)
            relation = relation.parents[0]
        return relation

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise NotUnderstoodError(f"{self.name} has no column {name}")

    def set_primary_key(self, columns: Sequence[str], name: str = "") -> None:
        self.primary_key = [self.column(column) for column in columns]
        self.primary_key_name = name or f"{self.name.table}_pkey"
        for column in self.primary_key:
            column.nullable = False

    def set_unique(self, columns: Sequence[str], name: str = "") -> None:
        if len(columns) == 1 and (column := self.find(columns[0])):
            self.uniques[(name or f"{self.name.table}_{column.name}_key").casefold()] = column

    def drop_column(self, column: Column) -> None:
        self.columns = [other for other in self.columns if other is not column]
        self.keys = [key for key in self.keys if all(c is not column for c in key.columns)]
        self.checks = [k for k in self.checks if all(c is not column for c in k.columns)]
        self.forget_lineage(column)
        if any(other is column for other in self.primary_key):
            self.primary_key = []

    def forget_lineage(self, column: Column) -> None:
        self.lineage = [lineage for lineage in self.lineage if lineage.column is not column]

    def drop_constraint(self, name: str) -> None:
        self.uniques.pop(name.casefold(), None)
        self.keys = [key for key in self.keys if key.name.casefold() != name.casefold()]
        self.checks = [check for check in self.checks if check.name.casefold() != name.casefold()]
        if self.primary_key_name.casefold() == name.casefold():
            self.primary_key = []


class Catalog:
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.search_path = [""]
        self.relations: dict[Relation, None] = {}  # an ordered set
        self.skipped: list[Skipped] = []
        self.triggers: dict[str, list[Trigger]] = {}  # by name, dropped ones included
        self.routines: dict[str, list[Routine]] = {}
        self.types: dict[str, NamedType] = {}
        self.former_tables: dict[str, Relation] = {}
        self.statement = 0  # the offset of the statement being applied
        self.anchors: list[Anchor] = []
        self._children: dict[Relation, list[Relation]] = {}
        self._keys: dict[str, list[tuple[Relation, DeclaredKey]]] = {}  # by target, dropped too
        self._by_table: dict[str, list[Relation]] = {}

    def skip(self, location: Location | None, why: object) -> None:
        where = f"{location.path}:{location.line}" if location else "the database's catalog"
        self.skipped.append(Skipped(where, str(why)))

    def anchor(self, text: "Fragment", relation: Relation, column: Column | None) -> None:
        if text.script.has_directives:
            end = text.offset + len(text.code)
            self.anchors.append(Anchor(self.statement, text.offset, end, relation, column))

    def schema_name(self, name: str) -> str:
        return "" if name.casefold() == DEFAULT_SCHEMAS.get(self.dialect) else name

    def new_name(self, parts: Sequence[str]) -> Name:
        """The name that a table created now as `parts` gets."""
        schema = self.schema_name(parts[-2]) if len(parts) > 1 else self.search_path[0]
        return Name(schema, parts[-1])

    def name(self, parts: Sequence[str]) -> Name:
        """The name that a mention of `parts` stands for."""
        if len(parts) == 1:
            for schema in self.search_path:
                if self.get(Name(schema, parts[0])):
                    return Name(schema, parts[0])
        return self.new_name(parts)

    def get(self, name: Name) -> Relation | None:
        """The relation that the engine would take for `name`."""
        matches = [
            relation
            for relation in self._by_table.get(name.table.casefold(), [])
            if relation.name.schema.casefold() == name.schema.casefold()
            and (self.dialect != "mysql" or relation.name.table == name.table)
        ]
        return min(matches, key=lambda match: match.name.table != name.table, default=None)

    def find(self, name: Name) -> Relation | None:
        """As `get`, else the only candidate: search path and case rules may be set elsewhere."""
        candidates = [
            relation
            for relation in self._by_table.get(name.table.casefold(), [])
            if name.schema.casefold() in ("", relation.name.schema.casefold())
        ]
        return self.get(name) or (candidates[0] if len(candidates) == 1 else None)

    def require(self, parts: Sequence[str]) -> Relation:
        if relation := self.find(self.name(parts)):
            return relation
        raise NotUnderstoodError(f"there is no table {'.'.join(parts)} at this point")

    def add(self, relation: Relation) -> None:
        self.relations[relation] = None
        self._by_table.setdefault(relation.name.table.casefold(), []).append(relation)

    def drop(self, relation: Relation, *, cascade: bool = False) -> None:
        for child in self.children(relation):
            if cascade or child.kind is TableKind.PARTITION:
                self.drop(child, cascade=cascade)
        if cascade:
            for owner, key in list(self.keys_to(relation)):
                owner.keys.remove(key)
        self.remove(relation)
        if cascade:
            self.drop_views_of(relation.columns)

    def drop_views_of(self, columns: Sequence[Column]) -> None:
        gone = set(map(id, columns))
        for view in [other for other in self.relations if other.kind is TableKind.VIEW]:
            if any(id(c) in gone for lineage in view.lineage for c in lineage.inputs):
                self.drop(view, cascade=True)

    def remove(self, relation: Relation) -> None:
        if relation in self.relations:
            del self.relations[relation]
            self._by_table[relation.name.table.casefold()].remove(relation)

    def rename(self, relation: Relation, name: Name) -> None:
        for owner, key in list(self.keys_to(relation)):
            key.target = name
            self._keys.setdefault(name.table.casefold(), []).append((owner, key))
        self.former_tables[relation.name.table.casefold()] = relation
        self.remove(relation)
        relation.former_names.append(relation.name)
        relation.name = name
        self.add(relation)

    def rename_column(self, relation: Relation, column: Column, name: str) -> None:
        for _, key in self.keys_to(relation):
            key.target_columns = [
                name if relation.find(old) is column else old for old in key.target_columns
            ]
        relation.former_columns[column.name.casefold()] = column
        if name != column.name:  # MySQL's CHANGE may repeat the name
            column.former_names += (column.name,)
        column.name = name

    def set_parents(self, relation: Relation, parents: list[Relation]) -> None:
        relation.parents = parents
        for parent in parents:
            self._children.setdefault(parent, []).append(relation)

    def children(self, relation: Relation) -> list[Relation]:
        known = dict.fromkeys(self._children.get(relation, ()))
        return [child for child in known if child in self.relations and relation in child.parents]

    def add_key(self, owner: Relation, key: DeclaredKey) -> None:
        owner.keys.append(key)
        self._keys.setdefault(key.target.table.casefold(), []).append((owner, key))

    def keys_to(self, relation: Relation) -> Iterator[tuple[Relation, DeclaredKey]]:
        for owner, key in dict.fromkeys(self._keys.get(relation.name.table.casefold(), ())):
            if owner in self.relations and key in owner.keys and self.find(key.target) is relation:
                yield owner, key

    def routine(self, parts: Sequence[str]) -> Routine | None:
        """The routine in the schema named or searched, else any of that name."""
        known = self.routines.get(parts[-1].casefold(), [])
        schema = self.new_name(parts).schema.casefold()
        exact = [routine for routine in known if routine.name.schema.casefold() == schema]
        return next(iter(exact or known), None)

    def define_routine(self, parts: Sequence[str]) -> Routine:
        name, routine = self.new_name(parts), self.routine(parts)
        if routine is None or (routine.overloads and routine.name.schema != name.schema):
            routine = Routine(name)
            self.routines.setdefault(name.table.casefold(), []).append(routine)
        return routine

    def rename_routine(self, routine: Routine, parts: Sequence[str]) -> None:
        self.routines[routine.name.table.casefold()].remove(routine)
        routine.name = self.new_name(parts)
        self.routines.setdefault(parts[-1].casefold(), []).append(routine)

    def drop_triggers_of(self, routine: Routine) -> None:
        for relation in self.relations:
            if relation.triggers:
                kept = relation.triggers.items()
                relation.triggers = {name: t for name, t in kept if t.function is not routine}
