"""A dbt project's tables, with each model's SQL as the lineage of its columns."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from graphlib import TopologicalSorter
from pathlib import Path

from sqlglot import exp

from schemalint.errors import SchemalintError, SourceError
from schemalint.model.schema import Column, Location, Schema, Skipped, TableKind
from schemalint.sources.dbt.artifacts import Artifacts, Node, dependencies
from schemalint.sources.dbt.keys import add_keys
from schemalint.sources.ddl.catalog import Catalog, Name, NotUnderstoodError, Relation
from schemalint.sources.ddl.dialects import known_dialect
from schemalint.sources.ddl.lineage import trace_view
from schemalint.sources.ddl.resolution import resolve
from schemalint.sources.value_kinds import value_kind

_DIALECTS = {"databricks": "spark", "sqlserver": "tsql", "fabric": "tsql", "synapse": "tsql"}
_INCREMENTAL = r"\{%-?\s*if is_incremental\(\)\s*-?%\}(?:(?!\{%).)*\{%-?\s*endif\s*-?%\}"
# Jinja that adds no column to the query.
_SILENT = re.compile(
    rf"\{{#.*?#\}}|\{{\{{-?\s*config\s*\(.*?\)\s*-?\}}\}}|{_INCREMENTAL}", re.DOTALL
)
_REFERENCE = re.compile(r"\{\{-?\s*(?:ref|source)\s*\([^()]*\)\s*-?\}\}")


def read_dbt(paths: Sequence[Path], dialect: str | None) -> Schema:
    try:
        artifacts = Artifacts(paths)
        catalog = Catalog(known_dialect(dialect) if dialect else _dialect(artifacts.adapter))
        add_keys(artifacts, catalog, _add_tables(artifacts, catalog))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise SourceError(
            f"{paths[0]} is not as dbt writes it ({type(error).__name__}: {error}). "
            "Run dbt docs generate."
        ) from error
    schema = resolve(catalog)
    if not any(table.columns for table in schema.tables.values()):
        raise SourceError(f"{paths[0]} describes no table's columns. Run dbt docs generate.")
    if not artifacts.has_manifest:
        schema.skipped.append(Skipped("dbt's keys and lineage", "add manifest.json to the sources"))
    schema.dialect_inferred = dialect is None
    return schema


def _dialect(adapter: str) -> str:
    try:
        return known_dialect(_DIALECTS.get(adapter, adapter or "postgres"))
    except SchemalintError:
        return "postgres"  # the nearest to standard SQL; the report names it


def _add_tables(artifacts: Artifacts, catalog: Catalog) -> dict[str, Relation]:
    names = _names(artifacts, catalog)
    relations: dict[str, Relation] = {}
    inputs = {node_id: dependencies(node) for node_id, node in artifacts.tables.items()}
    partial = []
    for node_id in filter(names.__contains__, TopologicalSorter(inputs).static_order()):
        node, built = artifacts.tables[node_id], artifacts.built.get(node_id, {})
        relation = catalog.get(names[node_id])  # a source may stand for a seed or a model
        if relation is None:
            relation = Relation(names[node_id])
            catalog.add(relation)
        relations[node_id] = relation
        path, lines = _file(artifacts, node)
        relation.location = Location(path, 1, 1, lines[0]) if path else None
        relation.comment = node.get("description") or node.get("comment") or ""
        if node.get("config", {}).get("materialized") == "ephemeral":
            relation.kind = TableKind.VIEW
        traced = _trace(artifacts, catalog, names, node, relation)
        for entry in sorted(built.get("columns", {}).values(), key=lambda entry: entry["index"]):
            _describe(relation, entry["name"], entry["type"], entry.get("comment"))
        for entry in node.get("columns", {}).values():
            _describe(relation, entry["name"], entry.get("data_type"), entry.get("description"))
        _locate(relation, lines)
        if not built and not traced:
            partial.append(relation.name.table)
    if partial:
        why = "only those documented are known; run dbt docs generate and give catalog.json too"
        catalog.skipped.append(Skipped(f"the columns of {', '.join(partial)}", why))
    return relations


def _names(artifacts: Artifacts, catalog: Catalog) -> dict[str, Name]:
    placed = {
        node_id: (
            node.get("database") or "",
            node["schema"] or "",
            node.get("identifier") or node.get("alias") or node["name"],
        )
        for node_id, node in artifacts.tables.items()
    }
    uses = Counter(parts[1:] for parts in set(placed.values()))
    return {
        node_id: catalog.new_name([f"{db}.{schema}" if uses[schema, name] > 1 else schema, name])
        for node_id, (db, schema, name) in placed.items()
    }


def _trace(
    artifacts: Artifacts, catalog: Catalog, names: dict[str, Name], node: Node, relation: Relation
) -> bool:
    """Give the relation the columns of its query, if it has one that can be read."""

    def table(call: re.Match[str]) -> str:
        name = names.get(artifacts.referred_to(call[0], node) or "")
        if name is None:
            return call[0]
        return exp.table_(name.table, name.schema or None, quoted=True).sql(catalog.dialect)

    if node.get("resource_type") not in ("model", "snapshot"):
        return False
    try:
        if node.get("language", "sql") != "sql":
            raise NotUnderstoodError("it is not written in SQL")
        sql = node.get("compiled_code") or node.get("compiled_sql")
        if not sql:
            sql = _REFERENCE.sub(table, _SILENT.sub("", node.get("raw_code") or node["raw_sql"]))
            if "{{" in sql or "{%" in sql:
                raise NotUnderstoodError("its Jinja needs dbt; run dbt compile")
        trace_view(catalog, relation, sql)
    except NotUnderstoodError as error:
        catalog.skip(relation.location, f"the lineage of {relation.name.table}: {error}")
        return False
    return True


def _describe(relation: Relation, name: str, type_: str | None, comment: str | None) -> None:
    if (column := relation.find(name)) is None:
        relation.columns.append(column := Column(name))
    if type_ and not column.declared_type:
        column.declared_type, column.kind = type_, value_kind(type_)
    column.comment = comment or column.comment


def _file(artifacts: Artifacts, node: Node) -> tuple[str, list[str]]:
    """A node's file, and its text as the manifest holds it."""
    path = node.get("original_file_path") or ""
    if path and (artifacts.root / path).is_file():
        path = os.path.relpath(artifacts.root / path)
    is_whole_file = node.get("resource_type") == "model"
    return path, ((node.get("raw_code") or "") if is_whole_file else "").split("\n")


def _locate(relation: Relation, lines: list[str]) -> None:
    """Point each column at its last `AS name`, else at its first mention, else at the file."""
    if relation.location is None:
        return
    places: dict[str, Location] = {}
    for number, line in enumerate(lines, start=1):
        for word in re.finditer(r"(?i)(\bas\s+\W?)?\b(\w+)", line):
            if word[1] or word[2].casefold() not in places:
                place = Location(relation.location.path, number, word.start(2) + 1, line)
                places[word[2].casefold()] = place
    for column in relation.columns:
        column.location = places.get(column.name.casefold(), relation.location)
