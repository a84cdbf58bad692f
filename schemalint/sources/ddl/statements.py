"""Apply a script's statements to the catalog, passing over those that cannot change it."""

import re
from contextlib import suppress

from schemalint.model.schema import Column, TableKind
from schemalint.sources.ddl import checks, triggers
from schemalint.sources.ddl.alterations import alter_table, rename_column, rename_table
from schemalint.sources.ddl.catalog import Catalog, NotUnderstoodError, Relation
from schemalint.sources.ddl.definitions import (
    add_items,
    copy_columns,
    description,
    plain_columns,
    reported,
)
from schemalint.sources.ddl.directives import attach_directives
from schemalint.sources.ddl.lineage import MissingInputError, trace_view
from schemalint.sources.ddl.parsing import string_value
from schemalint.sources.ddl.script import Fragment, Script
from schemalint.sources.ddl.splitter import split

_MODIFIERS = (
    r"(?:(?:OR\s+\w+|GLOBAL|LOCAL|TEMP|TEMPORARY|UNLOGGED|TRANSIENT|VOLATILE|EXTERNAL|FOREIGN"
    r"|VIRTUAL|DYNAMIC|MATERIALIZED|RECURSIVE|SECURE|(?:NO\s*)?FORCE|\w*EDITIONABLE|UNIQUE|PUBLIC"
    r"|\w*CLUSTERED|FULLTEXT|SPATIAL|BITMAP|COLUMNSTORE|PRIMARY|XML|CONSTRAINT|PROCEDURAL"
    r"|(?:ALGORITHM|DEFINER)\s*=\s*\S+|SQL\s+SECURITY\s+\w+)\s+)*"
)
_IRRELEVANT = re.compile(
    rf"(?:(?:CREATE|ALTER|DROP)\s+{_MODIFIERS}(?:INDEX|SEQUENCE|PACKAGE|TYPE\s+BODY"
    r"|EXTENSION|AGGREGATE|OPERATOR|CAST|COLLATION|ROLE|USER|LOGIN|POLICY|EVENT"
    r"|STATISTICS|PUBLICATION|SERVER|TABLESPACE|SYNONYM|LANGUAGE|TEXT\s+SEARCH|CATALOG|DEFAULT"
    r"|WAREHOUSE|STAGE|MACRO|SYSTEM|SCHEMA\s+COLLECTION)"
    r"|(?:CREATE|ALTER)\s+DATABASE|(?:EN|DIS)ABLE\s+TRIGGER|ALTER\s+SESSION(?!.*CURRENT_SCHEMA)"
    r"|COMMENT\s+ON\s+(?!TABLE|COLUMN|VIEW|MATERIALIZED)\w+|SET(?!\s+(?:\w+\s+)?search_path)"
    r"|INSERT|UPDATE|DELETE|REPLACE|MERGE|TRUNCATE|COPY|LOAD|BULK|GRANT|REVOKE|DENY|COMMIT|ROLLBACK"
    r"|START|SAVEPOINT|RELEASE|END|LOCK|UNLOCK|PRAGMA|ANALYZE|VACUUM|REINDEX|REFRESH|CLUSTER|FLUSH"
    r"|RESET|SHOW|EXPLAIN|PRINT|RAISERROR|DEALLOCATE|CHECKPOINT|OPTIMIZE|INSTALL|DBCC)\b",
    re.IGNORECASE,
)
_UNIQUE_INDEX = re.compile(r"CREATE\s+UNIQUE\s", re.IGNORECASE)
_PROCEDURAL = r"DO|BEGIN|DECLARE|IF|ELSE|WHILE"
_CHANGES_TABLES = re.compile(
    rf"\b(?:(?:CREATE|ALTER|DROP|RENAME)\s+{_MODIFIERS}(?:TABLE|VIEW|TRIGGER)|EXECUTE(?!\s+(?:FUNC|PROC)))",
    re.IGNORECASE,
)
# Statements about anything but tables and views, by the first letter of their verb.
_OBJECTS = {
    "TRIGGER": {
        "C": triggers.create_trigger,
        "A": triggers.alter_trigger,
        "D": triggers.drop_trigger,
    },
    "RULE": {"C": triggers.create_rule, "A": triggers.alter_trigger, "D": triggers.drop_trigger},
    "FUNCTION": {
        "C": triggers.create_routine,
        "A": triggers.alter_routine,
        "D": triggers.drop_routine,
    },
    "TYPE": {"C": checks.create_type, "A": checks.alter_type, "D": checks.drop_type},
}
_OBJECTS |= {
    "PROC": _OBJECTS["FUNCTION"],
    "PROCEDURE": _OBJECTS["FUNCTION"],
    "DOMAIN": _OBJECTS["TYPE"],
}
_ON_OBJECT = rf"(CREATE|ALTER|DROP) ({_MODIFIERS})(TABLE|VIEW|{'|'.join(_OBJECTS)})"


def apply_script(catalog: Catalog, script: Script) -> None:
    catalog.search_path, catalog.anchors = [""], []
    outer_path = None  # set while reading the tables nested in a CREATE SCHEMA
    for offset, text, terminated, unclosed in split(script):
        if unclosed:
            catalog.skip(
                script.location(offset),
                "a quote, comment or block is never closed, so statements near it may be lost",
            )
        if _UNIQUE_INDEX.match(text):
            with suppress(NotUnderstoodError):  # it only refines what is inferred
                _create_unique_index(catalog, Fragment.of(script, offset, text))
        elif not _IRRELEVANT.match(text):
            statement, catalog.statement = Fragment.of(script, offset, text), offset
            with reported(catalog, statement):
                if not statement.take("CREATE SCHEMA(?: IF NOT EXISTS)?(?: AUTHORIZATION)?"):
                    _apply(catalog, statement)
                elif not terminated:
                    outer_path = catalog.search_path
                    catalog.search_path = [catalog.schema_name(statement.take_name()[-1])]
                    catalog.search_path += outer_path
        if terminated and outer_path:
            catalog.search_path, outer_path = outer_path, None
    if script.has_directives:
        attach_directives(catalog, script)


def _apply(catalog: Catalog, statement: Fragment) -> None:
    if found := statement.take(_ON_OBJECT):
        verb, modifiers, kind = (group.upper() for group in found.groups())
        if kind in _OBJECTS:
            _OBJECTS[kind][verb[0]](catalog, statement)
        elif verb == "DROP":
            _drop(catalog, statement)
        elif verb == "CREATE":
            _create(catalog, statement, TableKind(kind.lower()), modifiers)
        elif kind == "VIEW" and statement.after(r"\bAS\b"):
            _create(catalog, statement, TableKind.VIEW, "REPLACE")
        else:
            alter_table(catalog, statement)
    elif statement.take("COMMENT ON"):
        _comment(catalog, statement)
    elif statement.take("RENAME(?: TABLES?)?"):
        for item in statement.items():
            relation = catalog.require(item.take_name())
            item.take("TO")
            rename_table(catalog, relation, item.take_name())
    elif statement.take(r"USE|SET (?:\w+ )?search_path|ALTER SESSION SET CURRENT_SCHEMA"):
        _use(catalog, statement)
    elif statement.take("DROP (?:SCHEMA|DATABASE)(?: IF EXISTS)?"):
        for schema in (catalog.schema_name(item.take_name()[-1]) for item in statement.items()):
            for relation in _in_schema(catalog, schema):
                catalog.drop(relation, cascade=True)
    elif statement.take("ALTER SCHEMA"):
        _alter_schema(catalog, statement)
    elif statement.take("EXEC(?:UTE)?|CALL"):
        _call(catalog, statement)
    elif statement.peek("SELECT|WITH"):
        if statement.after(r"(?<!INSERT\s)\bINTO (?![@#]|TEMP|OUTFILE)"):
            raise NotUnderstoodError("a table made by SELECT INTO is not read")
        _check_calls(catalog, statement)
    elif statement.peek(_PROCEDURAL):
        if _CHANGES_TABLES.search(statement.code):
            raise NotUnderstoodError("what this block does to tables depends on run time")
    elif statement:
        raise NotUnderstoodError("this statement is not known")


def _create_unique_index(catalog: Catalog, statement: Fragment) -> None:
    if (on := statement.after(r"\bON(?: ONLY)?\b")) and not on.after(r"\bWHERE\b"):
        relation = catalog.require(on.take_name())
        on.take(r"USING \w+")
        relation.set_unique(plain_columns(on))


def _check_calls(catalog: Catalog, query: Fragment) -> None:
    for name in re.findall(r"(\w+)\"?\s*\(", query.code):
        routine = catalog.routine([name])
        if routine and _CHANGES_TABLES.search(triggers.routine_text(routine)):
            raise NotUnderstoodError(f"what {name} does to tables depends on run time")


def _create(catalog: Catalog, statement: Fragment, kind: TableKind, modifiers: str) -> None:
    optional = statement.take("IF NOT EXISTS")
    location, whole = statement.location, statement.cut(0)
    relation = Relation(catalog.new_name(statement.take_name()), kind, location)
    relation.temporary = "TEMP" in modifiers or relation.name.table.startswith("#")
    existing = catalog.get(relation.name)
    if existing and (optional or (relation.temporary and not existing.temporary)):
        return
    if "VIRTUAL" in modifiers:
        raise NotUnderstoodError("the columns of a virtual table are up to its module")
    catalog.anchor(whole, relation, None)
    body = None
    if statement.peek(r"\((?!\s*(?:SELECT|WITH)\b)"):
        opening = statement.cut(0, 1)
        relation.comment = opening.trailing_comment()
        body = statement.take_group()
    query = statement.after(r"\bAS\b(?=[\s(]*(?:SELECT|WITH|VALUES|TABLE|FROM)\b)|(?=\bSELECT\b)")
    if not (body is not None or query or statement.peek("PARTITION OF|LIKE|CLONE")):
        raise NotUnderstoodError("it has neither a column list nor a query")
    if existing and ("REPLACE" in modifiers or existing.name.table == relation.name.table):
        catalog.remove(existing)
    relation.comment = description(statement.before(r"\bAS\b")) or relation.comment
    if query:
        items = body.items() if body else []
        relation.columns = [Column(item.take_name()[-1], location=location) for item in items]
        _create_from_query(catalog, relation, query, existing)
    else:
        catalog.add(relation)
        _create_from_list(catalog, relation, body, statement)


def _create_from_query(
    catalog: Catalog, relation: Relation, query: Fragment, replaced: Relation | None
) -> None:
    named = list(relation.columns)
    try:
        trace_view(catalog, relation, query.code)
    except MissingInputError:
        relation.columns, relation.lineage, relation.untraced_query = named, [], query.code
    finally:
        catalog.add(relation)
    if replaced:  # views built on the old definition now read the new one
        successors = {id(old): relation.find(old.name) for old in replaced.columns}
        for lineage in (found for other in catalog.relations for found in other.lineage):
            lineage.inputs = [successors.get(id(column)) or column for column in lineage.inputs]


def _create_from_list(
    catalog: Catalog, relation: Relation, body: Fragment | None, options: Fragment
) -> None:
    with reported(catalog, options):
        if found := options.take("(PARTITION OF)|LIKE|CLONE"):
            source = catalog.require(options.take_name())
            copy_columns(source, relation)
            relation.set_primary_key([column.name for column in source.primary_key])
            if found[1]:
                relation.kind = TableKind.PARTITION
                catalog.set_parents(relation, [source])
        elif options.take("INHERITS"):
            parents = options.take_group().items()
            catalog.set_parents(relation, [catalog.require(p.take_name()) for p in parents])
            for parent in relation.parents:
                copy_columns(parent, relation)
    items = body.items() if body else []
    if partitions := options.after(r"\bPARTITIONED BY(?=\s*\()"):  # Hive declares columns there
        items += [item for item in partitions.take_group().items() if item.peek(r"[\w`]+ \w+")]
    add_items(catalog, relation, items)


def _drop(catalog: Catalog, statement: Fragment) -> None:
    statement.take("IF EXISTS")
    cascade = statement.after(r"\bCASCADE\b") is not None
    for item in statement.items():
        if relation := catalog.get(catalog.name(item.take_name())):
            catalog.drop(relation, cascade=cascade)


def _comment(catalog: Catalog, statement: Fragment) -> None:
    on_column = statement.take("COLUMN")
    statement.take("TABLE|(?:MATERIALIZED )?VIEW")
    parts = statement.take_name()
    if not statement.take("IS") or (on_column and len(parts) < 2):
        raise NotUnderstoodError("it is not of the form COMMENT ON name IS text")
    owner = catalog.require(parts[:-1]).column(parts[-1]) if on_column else catalog.require(parts)
    owner.comment = string_value(statement.code, catalog.dialect)


def _use(catalog: Catalog, statement: Fragment) -> None:
    if catalog.dialect == "tsql" or statement.peek("(?:ROLE|WAREHOUSE|DATABASE|CATALOG) ."):
        return  # a level above schemas
    statement.take("SCHEMA|TO|=")
    names = [name.strip() for item in statement.items() for name in item.take_name()[-1].split(",")]
    path = [catalog.schema_name(name) for name in names if name not in ("$user", "DEFAULT")]
    catalog.search_path = path or [""]


def _in_schema(catalog: Catalog, schema: str) -> list[Relation]:
    return [r for r in catalog.relations if r.name.schema.casefold() == schema.casefold()]


def _alter_schema(catalog: Catalog, statement: Fragment) -> None:
    schema = statement.take_name()[-1]
    if statement.take("RENAME TO"):
        new = statement.take_name()[-1]
        for relation in _in_schema(catalog, catalog.schema_name(schema)):
            rename_table(catalog, relation, [new, relation.name.table])
    elif statement.take("TRANSFER"):
        relation = catalog.require(statement.take_name())
        rename_table(catalog, relation, [schema, relation.name.table])


def _call(catalog: Catalog, statement: Fragment) -> None:
    procedure = statement.take_name()[-1].lower() if statement.peek(r"\w+|\[") else ""
    if procedure == "sp_rename":
        arguments = re.findall(r"'([^']*)'", statement.code)
        if len(arguments) < 2:
            raise NotUnderstoodError("the names are known only at run time")
        parts = [part.strip("[]") for part in arguments[0].split(".")]
        kind = arguments[2].upper() if len(arguments) > 2 else "OBJECT"
        if kind == "COLUMN" and len(parts) > 1:
            relation = catalog.require(parts[:-1])
            rename_column(catalog, relation, parts[-1], arguments[1], statement)
        elif kind == "OBJECT":
            rename_table(catalog, catalog.require(parts), [arguments[1]])
    elif procedure in ("sp_addextendedproperty", "sp_updateextendedproperty"):
        _describe(catalog, statement)
    elif procedure != "sp_dropextendedproperty":
        routine = catalog.routine([procedure])
        if (
            not routine
            or not routine.overloads
            or _CHANGES_TABLES.search(triggers.routine_text(routine))
        ):
            raise NotUnderstoodError("what it runs is known only at run time")


def _describe(catalog: Catalog, arguments: Fragment) -> None:
    """T-SQL's comments: a property's name and value, then pairs such as 'TABLE', 'orders'."""
    values = []
    for item in arguments.items():
        item.take(r"@\w+\s*=")
        item.take_text(1 if item.peek("N'_*'") else 0)
        values.append(item.take_name()[-1] if item.peek(r"\w+|'_*'|\[_*\]") else "")
    levels = dict(zip(map(str.upper, values[2::2]), values[3::2], strict=False))
    table = levels.pop("TABLE", None) or levels.pop("VIEW", None)
    if table and values[0] == "MS_Description" and levels.keys() <= {"SCHEMA", "COLUMN"}:
        relation = catalog.require([levels.get("SCHEMA", "dbo"), table])
        owner = relation.column(levels["COLUMN"]) if "COLUMN" in levels else relation
        owner.comment = values[1]
