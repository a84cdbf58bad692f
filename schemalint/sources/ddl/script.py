"""A SQL file, and the pieces that its statements are cut into."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate

from schemalint.model.schema import Location
from schemalint.sources.ddl.catalog import NotUnderstoodError
from schemalint.sources.ddl.dialects import lexicon

_EXCERPT_LENGTH = 300
_PLACEHOLDER = r"\$\(\w+\)|\$\{[^}]*\}|\{\{[^}]*\}\}"
_PART = rf"""(?:\w+|{_PLACEHOLDER}|[$#@])+|"[^"]*"|`[^`]*`|\[[^\]]*\]|'[^']*'"""
_NAME_PART = re.compile(_PART)
_TRAILING_COMMENT = re.compile(r"[ \t,;]*(?:(?:--|#)(.*)|/\*(?!!)(.*?)\*/)")
_BRACKET = re.compile(r"[()]")
_TYPE_BRACKETS = r"\b(?:ARRAY|STRUCT|MAP|RANGE)\s*<"


@dataclass
class Script:
    path: str
    text: str
    dialect: str
    origin: Location | None = None  # for text that stood in a string: where that string is
    quoted_names: set[str] = field(default_factory=set)

    @cached_property
    def has_directives(self) -> bool:
        return "schemalint:" in self.text

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    def location(self, offset: int) -> Location:
        if self.origin:
            return self.origin
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        excerpt = self._lines[line - 1][:_EXCERPT_LENGTH].rstrip()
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
        padded = self.code[start:end].rstrip()
        code = padded.lstrip()
        start += len(padded) - len(code)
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

    def search(self, pattern: str) -> re.Match[str] | None:
        """Match anywhere, inside brackets too."""
        return _compiled(pattern.replace(" ", r"\s+"), re.IGNORECASE).search(self.mask)

    def without(self, start: int, end: int) -> "Fragment":
        """The same text with a stretch blanked."""
        code, mask = (f"{t[:start]}{' ' * (end - start)}{t[end:]}" for t in (self.code, self.mask))
        return Fragment(self.script, self.offset, code, mask)

    def take_text(self, count: int) -> "Fragment":
        text = self.cut(0, count)
        self._advance(count)
        return text

    def take_name(self) -> list[str]:
        """The unquoted parts of a dotted name. A placeholder counts as a name."""
        parts = []
        while match := _NAME_PART.match(self.mask):
            part = self.code[: match.end()]
            if part[0] in "\"`['":
                part = part[1:-1].replace(part[-1] * 2, part[-1])
                self.script.quoted_names.add(part)
            parts += part.split(".") if self.script.dialect == "bigquery" else [part]
            self._advance(match.end())
            if not (self.mask.startswith(".") and self.take(r"\.+")):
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
        for match in _scanner(pattern, "<" in self.mask).finditer(self.mask):
            mark = match[0]
            if mark in ("(", "[", ")", "]"):
                depth += 1 if mark in "([" else -1
            elif mark[-1:] == "<":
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
        if "," not in self.mask:
            return [item] if (item := self.cut(0)) else []
        commas = [match.start() for match in self.find_all(",")]
        bounds = zip([-1, *commas], [*commas, len(self.mask)], strict=True)
        return [item for start, end in bounds if (item := self.cut(start + 1, end))]

    def trailing_comment(self) -> str:
        """A comment that follows on the same line, with no other definition in between."""
        match = _TRAILING_COMMENT.match(self.script.text, self.offset + len(self.code))
        if not match:
            return ""
        comment = match[1] or match[2] or ""
        return comment.partition("schemalint:")[0].strip().removesuffix("--").strip()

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
def _scanner(pattern: str, has_angles: bool) -> re.Pattern[str]:
    spaced = pattern.replace(" ", r"\s+")
    angles = f"|>|{_TYPE_BRACKETS}" if has_angles else ""
    return re.compile(rf"[()\[\]]{angles}|{spaced}", re.IGNORECASE)
