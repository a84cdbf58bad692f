"""Turn the catalog's final state into a Schema in which every name is resolved."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from schemalint.model.schema import (
    ColumnRef,
    Derivation,
    Directive,
    ForeignKey,
    Mechanism,
    Schema,
    Table,
    ValueKind,
)
from schemalint.sources.ddl.catalog import (
    DEFAULT_SCHEMAS,
    Catalog,
    DeclaredKey,
    Lineage,
    Name,
    NotUnderstoodError,
    Relation,
    Remark,
)
from schemalint.sources.ddl.checks import type_name
from schemalint.sources.ddl.directives import split_comment
from schemalint.sources.ddl.lineage import trace_view
from schemalint.sources.ddl.writes import trace_trigger

_MYSQL_SYSTEM_SCHEMAS = ("mysql", "sys", "information_schema", "performance_schema")


def resolve(catalog: Catalog) -> Schema:
    names = _shown_names(catalog)
    for relation in names:
        if query := relation.untraced_query:
            relation.untraced_query = ""
            try:
                trace_view(catalog, relation, query)
            except NotUnderstoodError as error:
                catalog.skip(relation.location, error)
    directives = [found for pair in names.items() for found in _directives(*pair)]
    for relation in names:
        _apply_types(catalog, relation)
        for column in relation.uniques.values():
            column.unique = True
    tables = {
        name: Table(
            name,
            {column.name: column for column in relation.columns},
            relation.kind,
            tuple(column.name for column in relation.primary_key),
            comment=relation.comment,
            location=relation.location,
            former_names=_former_names(catalog, relation, name),
            place=tuple(filter(None, relation.name)),
        )
        for relation, name in names.items()
    }
    for relation in names:
        for key in relation.keys:
            try:
                resolved = _foreign_key(catalog, names, relation, key)
            except NotUnderstoodError as error:
                catalog.skip(key.location, f"a foreign key of {relation.name}: {error}")
                if catalog.find(key.target) not in names:
                    own = tuple(column.name for column in key.columns)
                    link = (names[relation], own, str(key.target), tuple(key.target_columns))
                    tables[names[relation]].unresolved_keys.append(ForeignKey(*link))
                continue
            keys = tables[resolved.table].foreign_keys
            if not resolved.inferred or all(replace(k, inferred=True) != resolved for k in keys):
                keys.append(resolved)
    derivations = _derivations(catalog, names)
    skipped = list(dict.fromkeys(catalog.skipped))
    return Schema(tables, derivations, directives, skipped, catalog.dialect)


def _directives(relation: Relation, name: str) -> Iterator[Directive]:
    """Those from the script's comments, and those taken out of the database's own."""
    remarks = list(relation.remarks)
    relation.comment, texts = split_comment(relation.comment)
    remarks += [Remark(None, text, relation.location) for text in texts]
    for column in relation.columns:
        if column.comment:
            column.comment, texts = split_comment(column.comment)
            remarks += [Remark(column, text, column.location) for text in texts]
    for subject, text, location in remarks:
        if subject is None or any(subject is column for column in relation.columns):
            yield Directive(name, subject.name if subject else None, text, location)


def _apply_types(catalog: Catalog, relation: Relation) -> None:
    for column in relation.columns if catalog.types else ():
        if column.kind is ValueKind.OTHER and (named := catalog.types.get(type_name(column))):
            column.kind, column.choices = named
    for check in relation.checks:
        if check.choices:
            check.columns[0].choices = check.choices


def _shown_names(catalog: Catalog) -> dict[Relation, str]:
    relations = [relation for relation in catalog.relations if not relation.temporary]
    if catalog.dialect == "mysql":  # a dump of all databases holds the server's own tables
        relations = [r for r in relations if r.name.schema not in _MYSQL_SYSTEM_SCHEMAS]
    uses = Counter(relation.name.table for relation in relations)
    default = DEFAULT_SCHEMAS.get(catalog.dialect, "")
    names = {}
    for relation in relations:
        schema, table = relation.name.schema or default, relation.name.table
        names[relation] = f"{schema}.{table}" if schema and uses[table] > 1 else table
    return names


def _former_names(catalog: Catalog, relation: Relation, shown: str) -> tuple[str, ...]:
    """With a schema prefix if the table's name has one."""
    default = DEFAULT_SCHEMAS.get(catalog.dialect, "")
    names = (
        old.table if shown == relation.name.table else str(Name(old.schema or default, old.table))
        for old in relation.former_names
    )
    return tuple(name for name in names if name != shown)


def _foreign_key(
    catalog: Catalog, names: dict[Relation, str], relation: Relation, key: DeclaredKey
) -> ForeignKey:
    found = catalog.find(key.target)
    owner, target = relation.whole(), found and found.whole()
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
        inferred=owner is not relation,  # declared on a partition, so not on all of the rows
    )


def _lineage(catalog: Catalog, relation: Relation) -> Iterator[Lineage]:
    yield from relation.lineage
    for check in relation.checks:
        for column in check.columns:
            others = [other for other in check.columns if other is not column]
            yield Lineage(column, others, Mechanism.CHECK, location=check.location)
    for trigger in relation.triggers.values():
        yield from trace_trigger(catalog, trigger)


def _derivations(catalog: Catalog, names: dict[Relation, str]) -> list[Derivation]:
    found = [lineage for relation in names for lineage in _lineage(catalog, relation)]
    used = {id(column) for lineage in found for column in (lineage.column, *lineage.inputs)}
    refs = {
        id(column): ColumnRef(name, column.name)
        for relation, name in names.items()
        for column in relation.columns
        if id(column) in used
    }
    derivations: dict[Derivation, Derivation] = {}
    for lineage in found:
        inputs = frozenset(refs[id(column)] for column in lineage.inputs if id(column) in refs)
        aggregates = names.get(lineage.aggregates) if lineage.aggregates else None
        if (ref := refs.get(id(lineage.column))) and (inputs or aggregates or lineage.rewrites):
            claim = Derivation(ref, inputs, lineage.mechanism, lineage.rewrites, aggregates)
            location = lineage.location or lineage.column.location
            derivations.setdefault(claim, replace(claim, location=location))
    return list(derivations.values())
