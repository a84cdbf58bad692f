"""The actions of ALTER TABLE."""

from schemalint.model.schema import Column, TableKind
from schemalint.sources.ddl.catalog import Catalog, Name, NotUnderstoodError, Relation
from schemalint.sources.ddl.definitions import (
    add_items,
    description,
    is_constraint,
    reported,
    set_type,
)
from schemalint.sources.ddl.lineage import generate
from schemalint.sources.ddl.parsing import string_value
from schemalint.sources.ddl.script import Fragment

# Ownership, storage, indexes and enforcement: nothing that the model holds.
_HARMLESS = (
    r"OWNER TO|ENABLE|DISABLE|(?:NO )?FORCE|CLUSTER|REPLICA|VALIDATE|(?:NO)?CHECK CONSTRAINT"
    r"|SET(?! SCHEMA)|RESET|UNSET|ENGINE|AUTO_INCREMENT|ALGORITHM|LOCK|CONVERT TO|ROW_FORMAT"
    r"|(?:DEFAULT )?(?:CHARSET|CHARACTER SET|COLLATE)|ORDER BY|REBUILD|MOVE|PARTITION BY"
    r"|(?:ALTER|MODIFY) (?:CONSTRAINT|INDEX)"
    r"|(?:ADD|DROP|TRUNCATE) (?:IF (?:NOT )?EXISTS )?PARTITION"
)
_HARMLESS_IN_MYSQL = r"(?:DROP|RENAME) (?:INDEX|KEY)"
_HARMLESS_ON_COLUMN = (
    r"SET (?:STATISTICS|STORAGE|COMPRESSION|GENERATED|INCREMENT|START|MASKING|TAG|(?:IN)?VISIBLE)"
    r"|SET\s*\(|RESET|RESTART|ADD GENERATED|DROP IDENTITY|(?:ADD|DROP) ROWGUIDCOL"
)
_VERB = r"ADD|DROP|ALTER|MODIFY|CHANGE|RENAME|SET|COMMENT|ATTACH|DETACH"


def alter_table(catalog: Catalog, statement: Fragment) -> None:
    optional = statement.take("IF EXISTS")
    statement.take("ONLY")
    parts = statement.take_name()
    statement.take(r"\*|WITH (?:NO)?CHECK")
    if catalog.dialect == "tsql":  # the END of an IF block, or a SET after no terminator
        statement = statement.before(r"\b(?:END|IF(?! EXISTS [^(])|BEGIN|UPDATE(?= \S+ SET))\b")
    actions = [
        action
        for action in statement.items()
        if not action.peek(_HARMLESS)
        and not (catalog.dialect == "mysql" and action.peek(_HARMLESS_IN_MYSQL))
    ]
    if not actions or (optional and not catalog.find(catalog.name(parts))):
        return
    relation = catalog.require(parts)
    verb = ""
    for action in actions:
        with reported(catalog, action):
            # In `ADD a int, b int` one verb serves several items.
            if found := action.take(_VERB):
                verb = found[0].upper()
            elif verb not in ("ADD", "DROP"):
                verb = ""
            changes_columns = not is_constraint(action) and not action.peek("TO|AS|SCHEMA")
            children = catalog.children(relation) if changes_columns else []
            _apply(catalog, relation, verb, action.cut(0))
            for child in children if verb in ("ADD", "DROP", "ALTER", "RENAME") else []:
                _apply(catalog, child, verb, action.cut(0))


def _apply(catalog: Catalog, relation: Relation, verb: str, action: Fragment) -> None:
    if verb == "ADD":
        action.take("COLUMNS?")
        if not (action.take("IF NOT EXISTS") and relation.find(action.cut(0).take_name()[-1])):
            add_items(catalog, relation, _listed(action))
    elif verb == "DROP":
        _drop(catalog, relation, action)
    elif verb == "RENAME":
        _rename(catalog, relation, action)
    elif verb in ("ALTER", "MODIFY", "CHANGE"):
        action.take("COLUMN")
        if verb == "CHANGE":
            old = relation.column(action.take_name()[-1])
            catalog.rename_column(relation, old, action.cut(0).take_name()[-1])
        for item in _listed(action):
            _alter_column(catalog, relation, item)
    elif verb == "SET" and action.take("SCHEMA"):
        catalog.rename(relation, catalog.new_name([*action.take_name(), relation.name.table]))
    elif verb == "COMMENT":
        action.take("=")
        relation.comment = string_value(action.code, catalog.dialect)
    elif verb in ("ATTACH", "DETACH") and action.take("PARTITION"):
        child = catalog.require(action.take_name())
        catalog.set_parents(child, [relation] if verb == "ATTACH" else [])
        child.kind = TableKind.PARTITION if verb == "ATTACH" else TableKind.TABLE
    else:
        raise NotUnderstoodError(f"this change to {relation.name} is not known")


def _listed(action: Fragment) -> list[Fragment]:
    return action.take_group().items() if action.peek(r"\(") else [action]


def _drop(catalog: Catalog, relation: Relation, action: Fragment) -> None:
    if action.take("PRIMARY KEY"):
        relation.primary_key = []
    elif action.take("CONSTRAINT|FOREIGN KEY|CHECK"):
        action.take("IF EXISTS")
        relation.drop_constraint(action.take_name()[-1])
    else:
        action.take("COLUMNS?")
        optional = action.take("IF EXISTS")
        for item in _listed(action):
            name = item.take_name()[-1]
            if optional and not relation.find(name):
                continue
            column = relation.column(name)
            if item.peek("CASCADE"):
                catalog.drop_views_of([column])
                for owner, key in list(catalog.keys_to(relation)):
                    targets = [*map(relation.find, key.target_columns)] or [*relation.primary_key]
                    if any(target is column for target in targets):
                        owner.keys.remove(key)
            relation.drop_column(column)


def _rename(catalog: Catalog, relation: Relation, action: Fragment) -> None:
    is_constraint_name = action.take("CONSTRAINT")
    action.take("COLUMN")
    old = [] if action.take("TO|AS") else action.take_name()
    if old and action.take("TO"):
        whole = action.cut(0)
        new = action.take_name()[-1]
        if not is_constraint_name:
            rename_column(catalog, relation, old[-1], new, whole)
            return
        relation.checks = [
            check._replace(name=new) if check.name.casefold() == old[-1].casefold() else check
            for check in relation.checks
        ]
        for key in relation.keys:
            if key.name.casefold() == old[-1].casefold():
                key.name = new
        if relation.primary_key_name.casefold() == old[-1].casefold():
            relation.primary_key_name = new
    else:
        rename_table(catalog, relation, old or action.take_name())


def rename_column(catalog: Catalog, relation: Relation, old: str, new: str, at: Fragment) -> None:
    column = relation.column(old)
    catalog.rename_column(relation, column, new)
    column.location = at.location
    catalog.anchor(at, relation, column)


def rename_table(catalog: Catalog, relation: Relation, parts: list[str]) -> None:
    name = catalog.new_name(parts) if len(parts) > 1 else Name(relation.name.schema, parts[0])
    catalog.rename(relation, name)


def _alter_column(catalog: Catalog, relation: Relation, item: Fragment) -> None:
    action = item.cut(0)
    column = relation.column(action.take_name()[-1])
    if action.peek(_HARMLESS_ON_COLUMN):
        return
    # A dump sets defaults far below the definition, which is the better place to point at.
    if column.location is None or column.location.path != item.script.path:
        column.location = item.location
    if found := action.take("(SET |DROP |NOT )?(?:NOT )?NULL"):
        column.nullable = (found[1] or "").upper().strip() in ("", "DROP")
    elif action.take("(?:SET )?DEFAULT|DROP DEFAULT"):
        column.default = None if action.code.upper() in ("", "NULL") else action.code
    elif action.take("(?:SET DATA )?TYPE"):
        set_type(column, action.before(r"\b(?:USING|COLLATE)\b"))
    elif action.peek("COMMENT|SET OPTIONS"):
        column.comment = description(action)
    elif action.peek("DROP EXPRESSION"):
        relation.forget_lineage(column)
    elif action.take("SET EXPRESSION AS"):
        relation.forget_lineage(column)
        generate(catalog, relation, column, action.code)
    elif action.peek("SET|DROP|ADD"):
        raise NotUnderstoodError(f"this change to {column.name} is not known")
    else:
        _redefine(catalog, relation, column, item)
        return
    catalog.anchor(item, relation, column)


def _redefine(catalog: Catalog, relation: Relation, column: Column, item: Fragment) -> None:
    comment, default, nullable = column.comment, column.default, column.nullable
    if catalog.dialect == "mysql":
        relation.forget_lineage(column)
    add_items(catalog, relation, [item])
    column.comment = column.comment or comment
    if catalog.dialect != "mysql":  # only there does a new definition replace the whole old one
        column.default = column.default or default
    if catalog.dialect == "oracle" and not item.after(r"\bNULL\b"):
        column.nullable = nullable
