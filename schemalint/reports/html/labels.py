"""Names cut to fit in a drawing, where no browser wraps them."""

from unicodedata import east_asian_width

from schemalint.reports.text import printable


def fitted(text: str, cells: int) -> str:
    """The text within so many cells of a fixed-width font. Its end often tells names apart."""
    text = printable(text)
    if _width(text) <= cells:
        return text
    keep = cells - 1
    while _width(cut := f"{text[: keep - keep // 2]}…{text[len(text) - keep // 2 :]}") > cells:
        keep -= 1
    return cut


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(char) in "WF" for char in text)
