"""Cut a script into statements without parsing them, as the engine's own client would."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from schemalint import limits
from schemalint.errors import SourceError
from schemalint.sources.ddl.dialects import DOLLAR_QUOTES, DOLLAR_TAG, NESTED_COMMENTS, lexicon
from schemalint.sources.ddl.script import Script

_FLAGS = re.IGNORECASE | re.MULTILINE
_SECTION = r"--[ \t]*(?:\+goose |\+migrate |migrate:)"
_DOWN_SECTION = re.compile(rf"{_SECTION}down\b[\s\S]*?(?={_SECTION}up\b|\Z)", _FLAGS)
_VERSIONED_COMMENT = re.compile(r"(/\*!\d*)(.*?)\*/", re.DOTALL)
_SPACE = re.compile(r"\s*")
_BATCH_END = r"^[ \t]*(?:GO(?:[ \t]+\d+)?[ \t;]*(?:--.*)?|/[ \t]*)$"
_CLIENT_LINE = re.compile(
    r"DELIMITER[ \t]+(?P<delimiter>\S+).*|(?:\\|@|:\w|\.\w|(?:REM|REMARK|PROMPT|SPOOL|SOURCE)\b).*",
    _FLAGS,
)
_ORACLE_CLIENT_LINE = re.compile(r"(?:SET|DEFINE|WHENEVER|CONNECT|SHOW|EXIT)\b.*", _FLAGS)
_COPY_IN = re.compile(r"\\?COPY\b[^;]*?\bFROM\s+STDIN\b[\s\S]*?(?:^\\\.$|\Z)", _FLAGS)
_ROUTINE = re.compile(
    r"(?:CREATE|ALTER)\s+(?:(?:OR\s+\w+|TEMP\w*|\w*EDITIONABLE|DEFINER\s*=\s*\S+)\s+)*"
    r"(?:TRIGGER|FUNCTION|PROC|PROCEDURE|PACKAGE|EVENT|TYPE\s+BODY)\b",
    _FLAGS,
)
_ORACLE_BLOCK = re.compile(r"(?:DECLARE|BEGIN)\b", _FLAGS)
_NAMES_STATEMENTS = re.compile(r"(?:GRANT|REVOKE|DENY|SHOW|EXPLAIN|AUDIT)\b", _FLAGS)

# Where a statement starts although the last one has no terminator.
_NEXT = r"\bCREATE\s+(?:TABLE|VIEW)\b"
_NEXT_IN_TSQL = (
    r"\b(?:CREATE\s|(?:ALTER|DROP)\s+(?:TABLE|VIEW)\b|INSERT\s|EXEC(?:UTE)?\b|PRINT\b|USE\s)"
)
_BLOCK_WORD = r"\b(?:BEGIN|CASE|END(?:\s+(?:IF|LOOP|WHILE|REPEAT|CASE))?)\b"


class Statement(NamedTuple):
    offset: int
    text: str
    terminated: bool
    unclosed: int  # how many of its quotes, comments and blocks never end


def split(script: Script) -> Iterator[Statement]:
    text, dialect = effective_text(script), script.dialect
    if dialect in NESTED_COMMENTS and _has_many_half_closed(text, dialect):
        raise _never_closed(script)
    has_batches = dialect in ("tsql", "oracle") and bool(re.search(_BATCH_END, text, _FLAGS))
    position, delimiter, unclosed = 0, ";", 0
    while (position := skip_space(text, position, dialect)) < len(text):
        line = _CLIENT_LINE.match(text, position)
        if line and line["delimiter"]:
            delimiter = line["delimiter"]
        elif dialect == "oracle":
            line = line or _ORACLE_CLIENT_LINE.match(text, position)
        if skipped := _COPY_IN.match(text, position) or line:
            position = skipped.end()
            continue

        terminator, watched = re.escape(delimiter), _NEXT_IN_TSQL if dialect == "tsql" else _NEXT
        if _ROUTINE.match(text, position) or (
            dialect == "oracle" and _ORACLE_BLOCK.match(text, position)
        ):
            if has_batches:
                terminator = _BATCH_END
            watched = _BLOCK_WORD if terminator == ";" else "(?!)"
        elif _NAMES_STATEMENTS.match(text, position):
            watched = r"^CREATE\s+(?:TABLE|VIEW)\b(?!\s*,|\s+TO\b)"
        statement, position = _scan(text, position, _marks(dialect, terminator, watched))
        if (unclosed := unclosed + statement.unclosed) > limits.UNCLOSED_QUOTES:
            raise _never_closed(script)
        if statement.text:
            yield statement


def _has_many_half_closed(text: str, dialect: str) -> bool:
    """`/* a /* b */` passes for a comment, but only after a search to the end of the text."""
    if _left_open(text) <= limits.UNCLOSED_QUOTES:
        return False
    comments = (token["comment"] or "" for token in lexicon(dialect).finditer(text))
    half_closed = (each for each in comments if each.startswith("/*") and _left_open(each) > 0)
    return any(islice(half_closed, limits.UNCLOSED_QUOTES, None))


def _left_open(text: str) -> int:
    return text.count("/*") - text.count("*/")


def _never_closed(script: Script) -> SourceError:
    return SourceError(
        f"{script.path} has over {limits.UNCLOSED_QUOTES} quotes, comments or blocks that are "
        f"never closed, read as {script.dialect} SQL. Name its dialect with --dialect."
    )


def effective_text(script: Script) -> str:
    """The text that a forward migration runs, with every offset kept."""
    text = script.text
    text = _DOWN_SECTION.sub(lambda down: " " * len(down[0]), text)
    if script.dialect == "mysql":
        text = _VERSIONED_COMMENT.sub(lambda match: f"{' ' * len(match[1])}{match[2]}  ", text)
    return text


def skip_space(text: str, position: int, dialect: str) -> int:
    while space := _SPACE.match(text, position):
        position = space.end()
        found = lexicon(dialect).match(text, position)
        if not (found and found["comment"]):
            break
        position = found.end()
    return position


@cache
def _marks(dialect: str, terminator: str, watched: str) -> re.Pattern[str]:
    batch_end = f"|{_BATCH_END}" if dialect in ("tsql", "oracle") else ""
    # Most statements watch for few first characters, and naming them spares trying each branch.
    is_plain = terminator == ";" and watched == _NEXT and not batch_end
    start = r"(?=[-/#'\"`\[$;C])" if is_plain else ""
    dollar = f"|{DOLLAR_TAG}" if dialect in DOLLAR_QUOTES else ""
    return re.compile(
        rf"{start}(?:{lexicon(dialect).pattern}|(?P<end>{terminator}{batch_end})"
        rf"|(?P<unclosed>['\"`]|/\*{dollar})|(?P<word>{watched}))",
        _FLAGS,
    )


def _scan(text: str, start: int, marks: re.Pattern[str]) -> tuple[Statement, int]:
    """The statement at `start`, and where to go on from."""
    depth = unclosed = 0
    for mark in marks.finditer(text, start):
        if mark.lastgroup == "end" and depth <= 0:
            return Statement(start, text[start : mark.start()], True, unclosed), mark.end()
        if mark.lastgroup == "unclosed":
            if (unclosed := unclosed + 1) > limits.UNCLOSED_QUOTES:
                break
        elif mark.lastgroup == "word" and mark.start() > start:
            words = mark[0].upper().split()
            if words[0] in ("BEGIN", "CASE"):
                depth += 1
            elif words[0] == "END":
                depth -= words[-1] in ("END", "CASE")
            else:
                return Statement(start, text[start : mark.start()], False, unclosed), mark.start()
    return Statement(start, text[start:], True, unclosed + (depth > 0)), len(text)
