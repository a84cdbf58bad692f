"""The database as it stands after the statements read so far.

Keys and lineage hold the columns themselves, so they follow a rename without being told.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from schemalint.errors import SourceError
from schemalint.model.schema import Column, Location, Mechanism, Skipped, TableKind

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
    keys: list[DeclaredKey] = field(default_factory=list)
    lineage: list[Lineage] = field(default_factory=list)
    parents: "list[Relation]" = field(default_factory=list)  # by inheritance or partitioning
    untraced_query: str = ""  # a view's query that reads a table not seen yet

    def find(self, name: str) -> Column | None:
        folded = name.casefold()
        matches = [column for column in self.columns if column.name.casefold() == folded]
        return min(matches, key=lambda column: column.name != name, default=None)

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise NotUnderstoodError(f"{self.name} has no column {name}")

    def set_primary_key(self, columns: Sequence[str], name: str = "") -> None:
        self.primary_key = [self.column(column) for column in columns]
        self.primary_key_name = name or f"{self.name.table}_pkey"
        for column in self.primary_key:
            column.nullable = False

    def drop_column(self, column: Column) -> None:
        self.columns = [other for other in self.columns if other is not column]
        self.keys = [key for key in self.keys if all(c is not column for c in key.columns)]
        self.forget_lineage(column)
        if any(other is column for other in self.primary_key):
            self.primary_key = []

    def forget_lineage(self, column: Column) -> None:
        self.lineage = [lineage for lineage in self.lineage if lineage.column is not column]

    def drop_constraint(self, name: str) -> None:
        self.keys = [key for key in self.keys if key.name.casefold() != name.casefold()]
        if self.primary_key_name.casefold() == name.casefold():
            self.primary_key = []


class Catalog:
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.search_path = [""]
        self.relations: dict[Relation, None] = {}  # an ordered set
        self.skipped: list[Skipped] = []
        self.triggers: list[Location] = []
        self._by_table: dict[str, list[Relation]] = {}

    def skip(self, location: Location | None, why: object) -> None:
        where = f"{location.path}:{location.line}" if location else "the database's catalog"
        self.skipped.append(Skipped(where, str(why)))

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
        for _, key in list(self.keys_to(relation)):
            key.target = name
        self.remove(relation)
        relation.name = name
        self.add(relation)

    def rename_column(self, relation: Relation, column: Column, name: str) -> None:
        for _, key in self.keys_to(relation):
            key.target_columns = [
                name if relation.find(old) is column else old for old in key.target_columns
            ]
        column.name = name

    def children(self, relation: Relation) -> list[Relation]:
        return [other for other in self.relations if relation in other.parents]

    def keys_to(self, relation: Relation) -> Iterator[tuple[Relation, DeclaredKey]]:
        table = relation.name.table.casefold()
        for owner in self.relations:
            for key in owner.keys:
                if key.target.table.casefold() == table and self.find(key.target) is relation:
                    yield owner, key
