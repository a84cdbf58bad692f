"""The Markdown pages of the project, and the code blocks in them."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PATTERNS = ("*.md", "docs/**/*.md", "examples/*/*.md")
PAGES = sorted(path.relative_to(ROOT).as_posix() for each in PATTERNS for path in ROOT.glob(each))
MARK = re.compile(r"<!-- (not run|append to): (.+) -->")


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    why_not_run: str | None
    append_to: str | None


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def blocks(page):
    marks = {}
    for token in tokens(page):
        if token.type == "fence":
            place = f"{page}:{token.map[0] + 1}"
            yield Block(
                place, token.info, token.content, marks.get("not run"), marks.get("append to")
            )
        marks = dict(MARK.findall(token.content)) if token.type == "html_block" else {}
