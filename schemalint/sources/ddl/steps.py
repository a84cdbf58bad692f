"""Cut procedural SQL into the steps that matter to lineage, which sqlglot can parse one by one."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from schemalint.sources.ddl.script import Fragment


class Kind(Enum):
    IF = auto()
    ELSIF = auto()
    ELSE = auto()
    END_IF = auto()
    ASSIGN = auto()  # an expression or query whose values go to `targets`
    RETURN = auto()
    WRITE = auto()  # INSERT, UPDATE or MERGE
    DYNAMIC = auto()
    OTHER = auto()  # may still call a routine


class Step(NamedTuple):
    kind: Kind
    code: Fragment
    targets: tuple[list[str], ...] = ()


_NAME = r"""[:@]?[\w$"`\[\]]+(?:\.[\w$"`\[\]]+)*"""
_NOISE = (
    r"BEGIN(?: ATOMIC| TRY| CATCH)?|END(?! (?:IF|CASE))(?: (?:LOOP|WHILE|REPEAT|TRY|CATCH))?"
    r"|DECLARE|LOOP|EXCEPTION|ALSO|INSTEAD|<<\w+>>|\w+:(?!=)|;|\("
)
_WRITE = (
    r"\b(?:(?<!FOR\s)(?<!KEY\s)UPDATE(?!\s*\()|INSERT(?!\s*\()|MERGE|REPLACE INTO)\b(?![\s,]*')"
)
# T-SQL needs no terminator. SET ends a statement only where it cannot belong to an UPDATE.
_TSQL_END = (
    r";|\bCASE\b[\s\S]*?\bEND\b|\b(?:IF|ELSE|BEGIN|END|DECLARE|RETURN|EXEC|EXECUTE|PRINT|WHILE"
    r"|RAISERROR|THROW|ROLLBACK|COMMIT|SET (?:@|NOCOUNT))(?:\b|(?<=@))"
    r"|(?<!THEN\s)\b(?:INSERT|UPDATE|DELETE|MERGE)\b(?!\s*\(|\s+SET\b)"
)
_THEN = r"\bCASE\b[\s\S]*?\bEND\b|\bTHEN\b"


def steps(body: Fragment) -> Iterator[Step]:
    rest = body.cut(0)
    is_tsql = body.script.dialect == "tsql"
    blocks: list[bool] = []  # T-SQL: whether each open BEGIN belongs to an IF
    pending = False  # T-SQL: an IF governs the next statement or block
    while rest:
        if noise := rest.take(_NOISE):
            word = noise[0][:3].upper()
            if is_tsql and word == "BEG":
                blocks.append(pending)
                pending = False
            elif is_tsql and word == "END" and blocks and blocks.pop():
                pending = bool(rest.take("ELSE"))
                yield Step(Kind.ELSE if pending else Kind.END_IF, rest)
        elif is_tsql and rest.take("IF"):
            yield Step(Kind.ELSIF if pending else Kind.IF, _take_until(rest, _TSQL_END))
            pending = True
        elif found := rest.take("(IF)|ELSIF|ELSEIF|WHEN"):
            yield Step(Kind.IF if found[1] else Kind.ELSIF, _take_until(rest, _THEN))
            rest.take("THEN")
        elif rest.take("CASE"):
            yield Step(
                Kind.IF, rest.cut(0, 0) if rest.peek("WHEN") else _take_until(rest, r"\bWHEN\b")
            )
        elif found := rest.take("(ELSE)|END (?:IF|CASE)"):
            yield Step(Kind.ELSE if found[1] else Kind.END_IF, rest)
        elif found := rest.take(r"FOR (\w+) IN|FOREACH|WHILE"):
            source = _take_until(rest, _TSQL_END if is_tsql else r"\b(?:LOOP|DO)\b")
            rest.take("DO")
            yield from _statement(source, [found[1]] if found[1] else None)
        else:
            # A routine's header and its declarations run up to a BEGIN with no terminator.
            end = _TSQL_END if is_tsql else r";|\bBEGIN\b"
            yield from _statement(_take_until(rest, end), None)
            if pending:
                pending = bool(rest.take(r";?\s*ELSE"))
                yield Step(Kind.ELSE if pending else Kind.END_IF, rest)


def _take_until(rest: Fragment, pattern: str) -> Fragment:
    """Consume at least one character, up to `pattern`. A CASE that it matches is stepped over."""
    ends = (m.start() for m in rest.find_all(pattern) if m.start() and m[0][:4].upper() != "CASE")
    return rest.take_text(next(ends, len(rest.code)))


def _statement(code: Fragment, loop_variable: list[str] | None) -> Iterator[Step]:
    is_tsql = code.script.dialect == "tsql"
    if code.peek(r"EXEC(?:UTE)?\s*(?:\(|@\w+$|(?:\w+\.)?sp_executesql)|PREPARE") or (
        not is_tsql and code.peek(r"(?:RETURN QUERY |OPEN \w+ FOR )?EXECUTE")
    ):
        yield Step(Kind.DYNAMIC, code)
    elif code.take("RETURN(?: QUERY| NEXT)?"):
        yield Step(Kind.RETURN, code)
    elif code.peek("INSERT|UPDATE|MERGE|REPLACE|WITH") and code.search(_WRITE):
        yield Step(Kind.WRITE, code)
    elif loop_variable and code.peek(r"\(?\s*(?:SELECT|WITH)"):
        yield Step(Kind.ASSIGN, code, (loop_variable,))
    elif code.peek("SELECT|WITH") and (into := code.after(r"\bINTO(?: STRICT)?\b")):
        listed = into.before(r"\b(?:FROM|WHERE|LIMIT)\b")
        start = len(code.before(r"\bINTO\b").code)
        query = code.without(start, listed.offset - code.offset + len(listed.code))
        yield Step(Kind.ASSIGN, query, tuple(_target(item) for item in listed.items()))
    elif code.peek(r"SELECT @\w+\s*="):
        items = code.cut(len("SELECT")).before(r"\bFROM\b").items()
        targets = tuple(_target(item.cut(0)) for item in items)
        for item in items:
            if found := item.peek(r"@\w+\s*="):
                start = item.offset - code.offset
                code = code.without(start, start + found.end())
        yield Step(Kind.ASSIGN, code, targets)
    elif code.peek(rf"SET {_NAME}\s*:?=") and code.take("SET"):
        for item in code.items():
            yield from _statement(item, None)
    elif code.peek(rf"{_NAME}(?:\s*:?=|\s[^;]*?:=)|@\w+ [^;]*?=") and (value := code.after(":?=")):
        yield Step(Kind.ASSIGN, value, (_target(code),))
    else:
        yield Step(Kind.OTHER, code)


def _target(name: Fragment) -> list[str]:
    name.take(":")
    return [re.sub("^@", "", part) for part in name.take_name()]
