"""A page of text for a terminal or a pipe. Nothing written to it is read as markup."""

import io
from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from schemalint.reports.text import printable

Span = str | tuple[str, str]  # text, or text and its style

INDENT = 2
LABEL_WIDTH = 11
MIN_WIDTH = 40
MAX_WIDTH = 120
UNLIMITED = 10**6


class Page:
    def __init__(self, *, width: int | None = None, color: bool = False) -> None:
        """Without a width, no line is wrapped."""
        self.wraps = width is not None
        self._buffer = io.StringIO()
        self._console = Console(
            file=self._buffer,
            width=UNLIMITED if width is None else min(max(width, MIN_WIDTH), MAX_WIDTH),
            height=UNLIMITED,
            color_system="standard" if color else None,
            no_color=not color,
            force_jupyter=False,
        )

    def line(self, *spans: Span, indent: int = 0) -> None:
        self._hang(Text(" " * indent), _text(spans))

    def field(self, label: str, *spans: Span) -> None:
        self._hang(_text([" " * INDENT, (label.ljust(LABEL_WIDTH), "dim")]), _text(spans))

    def heading(self, title: str) -> None:
        self.line()
        self.line((title, "bold underline"))

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[Span]]) -> None:
        """A header that starts with > is aligned right."""
        table = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headers))
        for header in headers:
            name = header.removeprefix(">")
            table.add_column(name, justify="left" if name == header else "right", overflow="fold")
        for row in rows:
            table.add_row(*(_text([cell]) for cell in row))
        self.block(Padding(table, (0, 0, 0, INDENT), expand=False))

    def block(self, renderable: RenderableType) -> None:
        self._console.print(renderable)

    def text(self) -> str:
        return "".join(f"{line.rstrip()}\n" for line in self._buffer.getvalue().splitlines())

    def _hang(self, prefix: Text, body: Text) -> None:
        for line in body.wrap(self._console, self._console.width - len(prefix), overflow="fold"):
            self._console.print(Text.assemble(prefix, line), soft_wrap=True)
            prefix = Text(" " * len(prefix))


def _text(spans: Iterable[Span]) -> Text:
    text = Text()
    for span in spans:
        words, style = (span, "") if isinstance(span, str) else span
        text.append(printable(words), style)
    return text
