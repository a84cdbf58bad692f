"""Keep track of the triggers and routines that exist. `writes` reads their bodies at the end."""

from schemalint.sources.ddl.catalog import Catalog, NotUnderstoodError, Routine, Trigger
from schemalint.sources.ddl.parsing import string_value
from schemalint.sources.ddl.script import Fragment, Script

_EVENT = r"\b(?:INSERT|UPDATE|DELETE|TRUNCATE)\b"
_BODY = (
    r"(?=\b(?:BEGIN|DECLARE|EXECUTE|CALL|SET|IF|INSERT|UPDATE|DELETE|REPLACE|COMPOUND)\b(?!\s*\())"
    r"|(?=\bIF\b)"
)
_ROW_ALIAS = r"\b(NEW|OLD)(?: (?:TABLE|ROW))?(?: AS)? (?!FOR\b)(\w+)"


def create_trigger(catalog: Catalog, statement: Fragment) -> None:
    statement.take("IF NOT EXISTS")
    location, name = statement.location, statement.take_name()[-1]
    head, rest = statement.before(r"\bON\b"), statement.after(r"\bON\b")
    if rest is None:
        raise NotUnderstoodError("it names no table")
    if rest.peek("(?:DATABASE|SCHEMA|ALL SERVER)") and not catalog.get(
        catalog.name(rest.cut(0).take_name())
    ):
        return  # fires on DDL, not on rows
    relation = catalog.require(rest.take_name())
    if catalog.dialect == "tsql":  # its events follow the table
        start = r"(?<!EXECUTE\s)\bAS\b"
        head, rest, body = rest.before(start), rest.cut(0, 0), rest.after(start)
    else:
        rest, body = rest.before(_BODY), rest.after(_BODY)
    if not body:
        raise NotUnderstoodError("it has no body")
    trigger = Trigger(name, relation, _events(head), body, location, rest.after(r"\bWHEN\b"))
    if columns := head.after(r"\bUPDATE OF\b"):
        found = (relation.find(item.take_name()[-1]) for item in columns.items())
        trigger.watched = [column for column in found if column]
    if aliases := rest.before(r"\bWHEN\b").after(r"\bREFERENCING\b"):
        trigger.aliases = {m[2].casefold(): m[1].lower() for m in aliases.find_all(_ROW_ALIAS)}
    if body.take("EXECUTE (?:FUNCTION|PROCEDURE)"):
        parts = body.take_name()
        trigger.function = catalog.routine(parts) or catalog.define_routine(parts)
    _add(catalog, trigger)


def create_rule(catalog: Catalog, statement: Fragment) -> None:
    """PostgreSQL's rules write rows as triggers do."""
    location, name = statement.location, statement.take_name()[-1]
    event, body = statement.take(r"AS ON (INSERT|UPDATE|DELETE) TO"), statement.after(r"\bDO\b")
    if event and body:
        relation = catalog.require(statement.take_name())
        condition = statement.before(r"\bDO\b").after(r"\bWHERE\b")
        _add(catalog, Trigger(name, relation, {event[1].upper()}, body, location, condition))


def _events(head: Fragment) -> set[str]:
    return {match[0].upper() for match in head.find_all(_EVENT)}


def _add(catalog: Catalog, trigger: Trigger) -> None:
    if catalog.dialect != "postgres":  # only there may two tables use one trigger name
        for other in _named(catalog, trigger.name):
            if other.relation.name.schema == trigger.relation.name.schema:
                _remove(other)
    trigger.relation.triggers[trigger.name.casefold()] = trigger
    catalog.triggers.setdefault(trigger.name.casefold(), []).append(trigger)


def _named(catalog: Catalog, name: str) -> list[Trigger]:
    return catalog.triggers.get(name.casefold(), [])


def _remove(trigger: Trigger) -> None:
    trigger.relation.triggers.pop(trigger.name.casefold(), None)


def drop_trigger(catalog: Catalog, statement: Fragment) -> None:
    statement.take("IF EXISTS")
    for item in statement.items():
        parts = item.take_name()
        table = catalog.name(item.take_name()) if item.take("ON") else None
        for trigger in _named(catalog, parts[-1]):
            if table is None or catalog.find(table) is trigger.relation:
                _remove(trigger)


def alter_trigger(catalog: Catalog, statement: Fragment) -> None:
    if catalog.dialect == "tsql":
        create_trigger(catalog, statement)
    elif new := statement.after(r"\bRENAME TO\b"):
        name = statement.take_name()[-1]
        relation = catalog.require(statement.take_name()) if statement.take("ON") else None
        for trigger in list(_named(catalog, name)):
            owner = trigger.relation
            if relation in (None, owner) and owner.triggers.get(name.casefold()) is trigger:
                _remove(trigger)
                _named(catalog, name).remove(trigger)
                trigger.name = new.cut(0).take_name()[-1]
                _add(catalog, trigger)


def create_routine(catalog: Catalog, statement: Fragment) -> None:
    statement.take("IF NOT EXISTS")
    routine = catalog.define_routine(statement.take_name())
    parameters = statement.take_group() if statement.peek(r"\(") else None
    if parameters is None and catalog.dialect == "tsql":
        parameters = statement.before(r"\bAS\b")
    names = []
    for item in parameters.items() if parameters else []:
        item.take("IN OUT|INOUT|IN|OUT|VARIADIC")
        names.append(item.take_name()[-1].lstrip("@").casefold())
    # Overloads differ in their parameters, and a call may mean any of them.
    routine.overloads[tuple(names)] = statement


def alter_routine(catalog: Catalog, statement: Fragment) -> None:
    if catalog.dialect == "tsql":
        create_routine(catalog, statement)
    elif routine := catalog.routine(statement.take_name()):
        if new := statement.after(r"\bRENAME TO\b"):
            catalog.rename_routine(routine, [routine.name.schema, new.take_name()[-1]])
        elif new := statement.after(r"\bSET SCHEMA\b"):
            catalog.rename_routine(routine, [new.take_name()[-1], routine.name.table])


def drop_routine(catalog: Catalog, statement: Fragment) -> None:
    statement.take("IF EXISTS")
    for item in statement.items():
        if routine := catalog.routine(item.take_name()):
            count = len(item.take_group().items()) if item.peek(r"\(") else None
            routine.overloads = {
                names: body
                for names, body in routine.overloads.items()
                if count not in (None, len(names))
            }
            if not count:  # a trigger's function takes no arguments
                catalog.drop_triggers_of(routine)


def routine_body(definition: Fragment) -> Fragment:
    """The statements of a routine, given what follows its parameters."""
    script = definition.script
    language = definition.after(r"\bLANGUAGE\b")
    if language and (name := language.take_name()[-1].lower()) not in ("sql", "plpgsql"):
        raise NotUnderstoodError(f"it is written in {name}")
    quoted = definition.after(r"\bAS\b(?=\s*['$])")
    literal = quoted and quoted.peek(r"\$_*\$|'_*'")
    if not (quoted and literal):
        return definition
    text = quoted.code[: literal.end()]
    if text[0] == "'":  # doubled quotes shift the offsets, so all of it is placed at its start
        text = string_value(text, script.dialect)
        return Fragment.of(Script("", text, script.dialect, quoted.location), 0, text)
    tag = text.index("$", 1) + 1
    return Fragment.of(script, quoted.offset + tag, text[tag:-tag])


def routine_text(routine: Routine) -> str:
    return " ".join(definition.code for definition in routine.overloads.values())
