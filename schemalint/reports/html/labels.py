"""Names cut to fit in a drawing, where no browser wraps them."""

from schemalint.reports.text import printable, width_of


def fitted(text: str, cells: int) -> str:
    """The text within so many cells of a fixed-width font. Its end often tells names apart."""
    text = printable(text)
    if width_of(text) <= cells:
        return text
    keep = cells - 1
    while width_of(cut := f"{text[: keep - keep // 2]}…{text[len(text) - keep // 2 :]}") > cells:
        keep -= 1
    return cut
