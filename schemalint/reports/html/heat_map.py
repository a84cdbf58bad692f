"""A heat map with its figure written in every cell, so that colour is never all there is."""

from collections.abc import Mapping
from typing import NamedTuple

from markupsafe import Markup

from schemalint.reports.html import require_charts
from schemalint.reports.html.labels import fitted

_CELL_WIDTH, _CELL_HEIGHT, _CHARACTER, _LINE = 62, 28, 7.2, 15
_ROW_CELLS, _COLUMN_CELLS = 30, 20
_DEPTH = 0.8  # of the colour scale that is used; its ends are nearly black
_DARK = 0.78  # of the strongest shade, past which text is white


class Cell(NamedTuple):
    text: str
    shade: float  # from -1, red, through 0, plain, to 1, blue


Grid = Mapping[tuple[str, str], Cell]  # by row and column


def heat_map(name: str, description: str, cells: Grid) -> Markup:
    if not cells:
        return Markup()
    require_charts()
    import numpy as np

    from schemalint.reports.html.canvas import INK, Canvas

    rows, columns = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
    row_labels = [fitted(row, _ROW_CELLS) for row in rows]
    headers = [_header(column) for column in columns]
    texts = [*(line for header in headers for line in header), *(c.text for c in cells.values())]
    longest = max(map(len, texts))
    width = max(map(len, row_labels)) * _CHARACTER + 16
    width += len(columns) * max(_CELL_WIDTH, longest * _CHARACTER + 8)
    height = len(rows) * _CELL_HEIGHT + max(map(len, headers)) * _LINE + 12

    canvas = Canvas(name, description)
    with canvas.draw(round(width), height) as axes:
        shades = np.full((len(rows), len(columns)), np.nan)
        for (row, column), (text, shade) in cells.items():
            y, x = rows.index(row), columns.index(column)
            shades[y, x] = shade
            color = "white" if abs(shade) > _DARK else INK
            axes.text(
                x + 0.5, y + 0.5, text, ha="center", va="center", color=color, in_layout=False
            )
        axes.pcolormesh(shades * _DEPTH, cmap="RdBu", vmin=-1, vmax=1, edgecolors="white")
        axes.set_xticks(np.arange(len(columns)) + 0.5, ["\n".join(header) for header in headers])
        axes.set_yticks(np.arange(len(rows)) + 0.5, row_labels)
        axes.invert_yaxis()
        axes.tick_params(length=0, labeltop=True, labelbottom=False, labelcolor=INK)
        axes.spines[:].set_visible(False)
    return canvas.svg


def _header(name: str) -> list[str]:
    """A model's encoder and head go on separate lines."""
    return [fitted(line, _COLUMN_CELLS) for line in name.replace("+", "\0+ ", 1).split("\0")]
