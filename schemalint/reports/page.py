"""A page of text for a terminal or a pipe. Nothing written to it is read as markup.

rich takes as long to import as a small schema takes to check, so it draws only what needs it: a
table too wide for the terminal, and Markdown.
"""

import io
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from schemalint.reports.text import printable, width_of

if TYPE_CHECKING:
    from rich.console import RenderableType

Span = str | tuple[str, str]  # text, or text and its style: "bold", "dim", "underline", a colour
_Styled = tuple[str, str]

INDENT = 2
GAP = 2
LABEL_WIDTH = 11
MIN_WIDTH = 40
MAX_WIDTH = 120


class Page:
    def __init__(self, *, width: int | None = None, color: bool = False) -> None:
        """Without a width, no line is wrapped."""
        self.wraps = width is not None
        self._width = None if width is None else min(max(width, MIN_WIDTH), MAX_WIDTH)
        self._color = color
        self._lines: list[str] = []

    def line(self, *spans: Span, indent: int = 0) -> None:
        self._hang((" " * indent, ""), spans)

    def verbatim(self, *spans: Span) -> None:
        """A line to be copied, which is never wrapped."""
        self._lines.append(self._paint(map(_styled, spans)))

    def field(self, label: str, *spans: Span) -> None:
        self._hang((" " * INDENT + label.ljust(LABEL_WIDTH), "dim"), spans)

    def heading(self, title: str) -> None:
        self.line()
        self.line((title, "bold underline"))

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[Span]]) -> None:
        """A header that starts with > is aligned right."""
        cells = [[_styled(cell) for cell in row] for row in rows]
        if any(headers):
            cells.insert(0, [(header.removeprefix(">"), "dim") for header in headers])
        widths = [max(width_of(text) for text, _ in column) for column in zip(*cells, strict=True)]
        if self._width and INDENT + sum(widths) + GAP * (len(widths) - 1) > self._width:
            self._folded_table(headers, cells)
            return
        for row in cells:
            parts = []
            for header, width, cell in zip(headers, widths, row, strict=True):
                text, padding = self._paint([cell]), " " * (width - width_of(cell[0]))
                parts.append(padding + text if header.startswith(">") else text + padding)
            self._lines.append(" " * INDENT + (" " * GAP).join(parts))

    def block(self, renderable: "RenderableType") -> None:
        from rich.console import Console

        buffer = io.StringIO()
        Console(
            file=buffer,
            width=self._width or MAX_WIDTH,
            height=MAX_WIDTH,
            color_system="standard" if self._color else None,
            no_color=not self._color,
            force_jupyter=False,
        ).print(renderable)
        self._lines += buffer.getvalue().splitlines()

    def text(self) -> str:
        return "".join(f"{line.rstrip()}\n" for line in self._lines)

    def _folded_table(self, headers: Sequence[str], cells: Sequence[Sequence[_Styled]]) -> None:
        from rich.padding import Padding
        from rich.table import Table
        from rich.text import Text

        table = Table(box=None, pad_edge=False, show_header=False)
        for header in headers:
            table.add_column(justify="right" if header.startswith(">") else "left", overflow="fold")
        for row in cells:
            table.add_row(*(Text(text, style) for text, style in row))
        self.block(Padding(table, (0, 0, 0, INDENT), expand=False))

    def _hang(self, prefix: _Styled, spans: Sequence[Span]) -> None:
        body = [_styled(span) for span in spans]
        plain, start = "".join(text for text, _ in body), 0
        pieces = [plain]
        if self._width and plain.strip():
            pieces = textwrap.wrap(plain, self._width - len(prefix[0]), break_on_hyphens=False)
        for piece in pieces:
            start = plain.index(piece, start)
            self._lines.append(self._paint([prefix, *_cut(body, start, start + len(piece))]))
            prefix, start = (" " * len(prefix[0]), ""), start + len(piece)

    def _paint(self, spans: Iterable[_Styled]) -> str:
        return "".join(_ansi(text, style) if self._color else text for text, style in spans)


def _styled(span: Span) -> _Styled:
    text, style = (span, "") if isinstance(span, str) else span
    return printable(text), style


def _cut(spans: Sequence[_Styled], start: int, end: int) -> Iterable[_Styled]:
    for text, style in spans:
        yield text[max(start, 0) : max(end, 0)], style
        start, end = start - len(text), end - len(text)


def _ansi(text: str, style: str) -> str:
    if not (style and text):
        return text
    words = set(style.split())
    flags = {flag: flag in words or None for flag in ("bold", "dim", "underline")}
    color = next(iter(words - flags.keys()), None)
    return click.style(
        text, color, bold=flags["bold"], dim=flags["dim"], underline=flags["underline"]
    )
