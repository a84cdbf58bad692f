"""What a project's tests and constraints say about keys and values."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from schemalint.model.schema import Column
from schemalint.sources.dbt.artifacts import Artifacts, Node, dependencies
from schemalint.sources.ddl.catalog import Catalog, DeclaredKey, Relation


class _Claim(NamedTuple):
    """A test or a constraint, in a constraint's terms."""

    table: str
    type: str
    columns: list[str]
    node: Node
    to: str = ""
    values: tuple[str, ...] = ()  # the columns referred to, or the values accepted


def add_keys(artifacts: Artifacts, catalog: Catalog, relations: dict[str, Relation]) -> None:
    unique: dict[Relation, list[list[Column]]] = defaultdict(list)
    for claim in (*_constraints(artifacts), *_tests(artifacts)):
        relation = relations[claim.table]
        columns = [column for name in claim.columns if (column := _find(relation, name))]
        if not columns or len(columns) < len(claim.columns):
            if claim.type == "foreign_key":
                catalog.skip(relation.location, f"a key of {relation.name} is on an expression")
        elif claim.type == "primary_key":
            relation.set_primary_key([column.name for column in columns])
        elif claim.type == "unique":
            unique[relation].append(columns)
        elif claim.type == "not_null":
            for column in columns:
                column.nullable = False
        elif claim.type == "accepted_values":
            columns[0].choices = claim.values
        elif claim.type == "foreign_key":
            _add_key(catalog, relation, columns, claim, relations.get(_parent(artifacts, claim)))
    for relation, candidates in unique.items():
        keys = [key for key in candidates if key[1:] or key[0].nullable is False]
        if keys and not relation.primary_key:
            first = min(keys, key=lambda key: (len(key), relation.columns.index(key[0])))
            relation.set_primary_key([column.name for column in first])


def _add_key(
    catalog: Catalog, child: Relation, columns: list[Column], claim: _Claim, parent: Relation | None
) -> None:
    if parent is None:
        catalog.skip(
            child.location, f"a key of {child.name} refers to {claim.to}, which is unknown"
        )
        return
    referenced = [_unquoted(name) for name in claim.values]
    # Without a catalog, a test may be all that names a column.
    parent.columns += [
        Column(n, location=parent.location)
        for n in referenced
        if n.isidentifier() and not parent.find(n)
    ]
    child.keys.append(DeclaredKey("", columns, parent.name, referenced, child.location))


def _parent(artifacts: Artifacts, claim: _Claim) -> str:
    if found := artifacts.referred_to(claim.to, claim.node):
        return found
    # Compiling replaces a constraint's ref() with the relation's name.
    wanted = "." + _unquoted(claim.to)
    named = (
        i
        for i, n in artifacts.tables.items()
        if f".{_unquoted(n.get('relation_name') or '')}".endswith(wanted)
    )
    return next(named, "") if claim.to else ""


def _constraints(artifacts: Artifacts) -> Iterator[_Claim]:
    for table, node in artifacts.tables.items():
        stated = [(c, c.get("columns") or []) for c in node.get("constraints") or []]
        for name, column in node.get("columns", {}).items():
            stated += [(c, [name]) for c in column.get("constraints") or []]
        for constraint, columns in stated:
            to, referenced = constraint.get("to"), constraint.get("to_columns") or []
            if not to:  # the older form: "schema.table (column)"
                to, _, listed = (constraint.get("expression") or "").rpartition("(")
                referenced = listed.rstrip(") ").split(",")
            yield _Claim(table, constraint["type"], columns, node, to, tuple(referenced))


def _tests(artifacts: Artifacts) -> Iterator[_Claim]:
    for test in artifacts.tests:
        name, given = test["test_metadata"]["name"], test["test_metadata"].get("kwargs", {})
        table = test.get("attached_node") or artifacts.referred_to(given.get("model", ""), test)
        table = table or next(reversed(dependencies(test)), None)
        if table not in artifacts.tables:
            continue
        columns = [given.get("column_name") or ""]
        if name in ("relationships", "relationships_where"):
            yield _Claim(table, "foreign_key", columns, test, given["to"], (given["field"],))
        elif test.get("config", {}).get("where"):
            continue  # it holds on some rows only
        elif name == "unique_combination_of_columns":
            yield _Claim(table, "unique", given["combination_of_columns"], test)
        elif name == "accepted_values" and isinstance(given["values"], list):
            yield _Claim(table, name, columns, test, values=tuple(map(str, given["values"])))
        elif name in ("unique", "not_null"):
            yield _Claim(table, name, columns, test)


def _find(relation: Relation, name: str) -> Column | None:
    return relation.find(name) or relation.find(_unquoted(name))


def _unquoted(name: str) -> str:
    return name.strip().translate(str.maketrans("", "", '"`[]'))
