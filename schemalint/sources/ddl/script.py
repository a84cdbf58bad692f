"""A SQL file, and the pieces that its statements are cut into."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from schemalint.model.schema import Location
from schemalint.sources.ddl.catalog import NotUnderstoodError
from schemalint.sources.ddl.dialects import lexicon

_EXCERPT_LENGTH = 300
_PART = r"""(?:[\w$#@]|(?<=\$)\{[^}]*\}|\{\{[^}]*\}\})+|"[^"]*"|`[^`]*`|\[[^\]]*\]|'[^']*'"""
_BRACKET = re.compile(r"[()]")
_TYPE_BRACKETS = r"\b(?:ARRAY|STRUCT|MAP|RANGE)\s*<"


@dataclass
class Script:
    path: str
    text: str
    dialect: str

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def location(self, offset: int) -> Location:
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        excerpt = self.text[start : start + _EXCERPT_LENGTH].partition("\n")[0].rstrip()
        return Location(self.path, line, offset - start + 1, excerpt)


@dataclass(slots=True)
class Fragment:
    """Part of a statement. The `take` methods consume it from the left.

    `code` has its comments blanked and `mask` also the inside of its quotes. Both keep every
    offset, so patterns run on the mask and text is cut from the code.
    """

    script: Script
    offset: int
    code: str
    mask: str

    @staticmethod
    def of(script: Script, offset: int, text: str) -> "Fragment":
        code: list[str] = []
        mask: list[str] = []
        position = 0
        for match in lexicon(script.dialect).finditer(text):
            before, found = text[position : match.start()], match[0]
            if match["comment"]:
                found = hidden = " " * len(found)
            else:
                hidden = found[0] + "_" * (len(found) - 2) + found[-1]
            code += before, found
            mask += before, hidden
            position = match.end()
        rest = text[position:]
        return Fragment(script, offset, "".join(code) + rest, "".join(mask) + rest).cut(0)

    def __bool__(self) -> bool:
        return bool(self.code)

    @property
    def location(self) -> Location:
        return self.script.location(self.offset)

    def cut(self, start: int, end: int | None = None) -> "Fragment":
        code = self.code[start:end]
        start += len(code) - len(code.lstrip())
        code = code.strip()
        return Fragment(
            self.script, self.offset + start, code, self.mask[start : start + len(code)]
        )

    def peek(self, pattern: str) -> re.Match[str] | None:
        """Match keywords at the start, in any case. A space in `pattern` is any white space."""
        return _keywords(pattern).match(self.mask)

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := self.peek(pattern):
            self._advance(match.end())
        return match

    def take_name(self) -> list[str]:
        """The unquoted parts of a dotted name. A placeholder counts as a name."""
        parts = []
        while match := _compiled(_PART).match(self.mask):
            part = self.code[: match.end()]
            if part[0] in "\"`['":
                part = part[1:-1].replace(part[-1] * 2, part[-1])
            parts += part.split(".") if self.script.dialect == "bigquery" else [part]
            self._advance(match.end())
            if not self.take(r"\.+"):
                return parts
        raise NotUnderstoodError("a name is missing")

    def take_group(self) -> "Fragment":
        """What is inside the brackets that open here."""
        if not self.mask.startswith("("):
            raise NotUnderstoodError("a bracketed list is missing")
        depth = 0
        for match in _BRACKET.finditer(self.mask):
            depth += 1 if match[0] == "(" else -1
            if depth == 0:
                group = self.cut(1, match.start())
                self._advance(match.end())
                return group
        raise NotUnderstoodError("a bracket is not closed")

    def take_names(self) -> list[str]:
        """The name that starts each item of a bracketed list, or none without brackets."""
        if not self.mask.startswith("("):
            return []
        return [item.take_name()[-1] for item in self.take_group().items()]

    def find_all(self, pattern: str) -> Iterator[re.Match[str]]:
        """Matches outside all brackets."""
        depth = angles = 0
        for match in _scanner(pattern).finditer(self.mask):
            mark = match[0]
            if mark in ("(", "[", ")", "]"):
                depth += 1 if mark in "([" else -1
            elif mark.endswith("<"):
                angles += 1
            elif mark == ">":
                angles = max(angles - 1, 0)
            elif depth == angles == 0:
                yield match

    def after(self, pattern: str) -> "Fragment | None":
        return next((self.cut(match.end()) for match in self.find_all(pattern)), None)

    def before(self, pattern: str) -> "Fragment":
        return next((self.cut(0, match.start()) for match in self.find_all(pattern)), self)

    def items(self) -> "list[Fragment]":
        """The pieces between top-level commas."""
        commas = [match.start() for match in self.find_all(",")]
        bounds = zip([-1, *commas], [*commas, len(self.mask)], strict=True)
        return [item for start, end in bounds if (item := self.cut(start + 1, end))]

    def trailing_comment(self) -> str:
        """A comment that follows on the same line, with no other definition in between."""
        pattern = _compiled(r"[ \t,;]*(?:(?:--|#)(.*)|/\*(?!!)(.*?)\*/)")
        match = pattern.match(self.script.text, self.offset + len(self.code))
        return (match[1] or match[2] or "").strip() if match else ""

    def _advance(self, count: int) -> None:
        code = self.code[count:].lstrip()
        count = len(self.code) - len(code)
        self.offset, self.code, self.mask = self.offset + count, code, self.mask[count:]


_compiled = cache(re.compile)


@cache
def _keywords(pattern: str) -> re.Pattern[str]:
    spaced = pattern.replace(" ", r"\s+")
    return re.compile(rf"(?:{spaced})(?:(?<!\w)|(?![\w$]))", re.IGNORECASE | re.DOTALL)


@cache
def _scanner(pattern: str) -> re.Pattern[str]:
    spaced = pattern.replace(" ", r"\s+")
    return re.compile(rf"[()\[\]>]|{_TYPE_BRACKETS}|{spaced}", re.IGNORECASE)
