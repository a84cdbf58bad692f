"""Comments that start with `schemalint:`, and the table or column that each one is about."""

import re
from collections.abc import Iterator

from schemalint.sources.ddl.catalog import Anchor, Catalog, Remark
from schemalint.sources.ddl.dialects import lexicon
from schemalint.sources.ddl.script import Script
from schemalint.sources.ddl.splitter import effective_text, skip_space

_IN_SCRIPT = re.compile(r"(?:(?:--|#|//)[ \t]*schemalint:(.*)|/\*\s*schemalint:([\s\S]*?)\*/)")
_IN_COMMENT = re.compile(r"^[ \t]*schemalint:(.*)", re.MULTILINE)


def split_comment(comment: str) -> tuple[str, list[str]]:
    """A comment without its directives, and their texts."""
    if "schemalint:" not in comment:
        return comment, []
    return _IN_COMMENT.sub("", comment).strip(), [t.strip() for t in _IN_COMMENT.findall(comment)]


def attach_directives(catalog: Catalog, script: Script) -> None:
    """Give each directive in a script to what is defined on its line, or else just below it."""
    text = effective_text(script)
    for match in _comments(text, script.dialect):
        location = script.location(match.start())
        if text[match.start() - location.column + 1 : match.start()].strip():
            anchors = _beside(catalog.anchors, script, match.start())
        else:
            anchors = _below(catalog.anchors, script, skip_space(text, match.end(), script.dialect))
        for anchor in anchors:
            remark = Remark(anchor.column, (match[1] or match[2] or "").strip(), location)
            anchor.relation.remarks.append(remark)
        if not anchors:
            catalog.skip(location, "this schemalint: comment is not on or above a column or table")


def _comments(text: str, dialect: str) -> Iterator[re.Match[str]]:
    for match in _IN_SCRIPT.finditer(text):
        for token in lexicon(dialect).finditer(text, text.rfind("\n", 0, match.start()) + 1):
            if token.end() > match.start():
                if token["comment"] and token.start() <= match.start():
                    yield match
                break


def _beside(anchors: list[Anchor], script: Script, offset: int) -> list[Anchor]:
    line_start = offset - script.location(offset).column + 1
    near = [anchor for anchor in anchors if anchor.start < offset and anchor.end > line_start]
    tables = [anchor for anchor in near if anchor.column is None]
    columns = [anchor for anchor in near if anchor.column is not None]
    on_one_line = [table for table in tables if line_start <= table.start and table.end <= offset]
    at_an_end = [table for table in tables if line_start <= table.start or table.end <= offset]
    # On the first or last line of a table, with no column there, it is about the table.
    return on_one_line[-1:] or columns[-1:] or at_an_end[-1:]


def _below(anchors: list[Anchor], script: Script, offset: int) -> list[Anchor]:
    if whole := [anchor for anchor in anchors if anchor.statement == offset]:
        return [anchor for anchor in whole if anchor.column is None] or whole
    line_end = script.text.find("\n", offset) % (len(script.text) + 1)
    return [anchor for anchor in anchors if offset <= anchor.start < line_end][:1]
