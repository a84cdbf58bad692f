"""Turn the catalog's final state into a Schema in which every name is resolved."""

from collections import Counter

from schemalint.model.schema import (
    ColumnRef,
    Derivation,
    ForeignKey,
    Schema,
    Table,
    TableKind,
)
from schemalint.sources.ddl.catalog import (
    DEFAULT_SCHEMAS,
    Catalog,
    DeclaredKey,
    NotUnderstoodError,
    Relation,
)
from schemalint.sources.ddl.lineage import trace_view


def resolve(catalog: Catalog) -> Schema:
    names = _shown_names(catalog)
    for relation in names:
        if query := relation.untraced_query:
            relation.untraced_query = ""
            try:
                trace_view(catalog, relation, query)
            except NotUnderstoodError as error:
                catalog.skip(relation.location, error)
    tables = {
        name: Table(
            name,
            {column.name: column for column in relation.columns},
            relation.kind,
            tuple(column.name for column in relation.primary_key),
            comment=relation.comment,
            location=relation.location,
        )
        for relation, name in names.items()
    }
    for relation in names:
        for key in relation.keys:
            try:
                resolved = _foreign_key(catalog, names, relation, key)
            except NotUnderstoodError as error:
                catalog.skip(key.location, f"a foreign key of {relation.name}: {error}")
                continue
            if resolved not in tables[resolved.table].foreign_keys:
                tables[resolved.table].foreign_keys.append(resolved)
    if catalog.triggers:
        catalog.skip(
            catalog.triggers[0],
            f"what triggers write is not read ({len(catalog.triggers)} found, the first here)",
        )
    return Schema(tables, _derivations(names), skipped=catalog.skipped, dialect=catalog.dialect)


def _shown_names(catalog: Catalog) -> dict[Relation, str]:
    relations = [relation for relation in catalog.relations if not relation.temporary]
    uses = Counter(relation.name.table for relation in relations)
    default = DEFAULT_SCHEMAS.get(catalog.dialect, "")
    names = {}
    for relation in relations:
        schema, table = relation.name.schema or default, relation.name.table
        names[relation] = f"{schema}.{table}" if schema and uses[table] > 1 else table
    return names


def _whole(relation: Relation) -> Relation:
    """A partition's keys belong to the table that it is part of."""
    seen = set()
    while relation.kind is TableKind.PARTITION and relation not in seen:
        seen.add(relation)
        relation = relation.parents[0]
    return relation


def _foreign_key(
    catalog: Catalog, names: dict[Relation, str], relation: Relation, key: DeclaredKey
) -> ForeignKey:
    found = catalog.find(key.target)
    owner, target = _whole(relation), found and _whole(found)
    if target is None or target not in names or owner not in names:
        raise NotUnderstoodError(f"it refers to {key.target}, which is not defined")
    referenced = [target.column(name) for name in key.target_columns] or target.primary_key
    if not referenced or len(referenced) != len(key.columns):
        raise NotUnderstoodError(f"its columns do not match a key of {key.target}")
    return ForeignKey(
        names[owner],
        tuple(owner.column(column.name).name for column in key.columns),
        names[target],
        tuple(column.name for column in referenced),
    )


def _derivations(names: dict[Relation, str]) -> list[Derivation]:
    refs = {
        id(column): ColumnRef(name, column.name)
        for relation, name in names.items()
        for column in relation.columns
    }
    derivations = []
    for lineage in (lineage for relation in names for lineage in relation.lineage):
        inputs = frozenset(refs[id(column)] for column in lineage.inputs if id(column) in refs)
        aggregates = names.get(lineage.aggregates) if lineage.aggregates else None
        if inputs or aggregates:
            column = lineage.column
            derivations.append(
                Derivation(
                    refs[id(column)],
                    inputs,
                    lineage.mechanism,
                    aggregates=aggregates,
                    location=column.location,
                )
            )
    return derivations
