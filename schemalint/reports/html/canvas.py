"""matplotlib figures as inline SVG with real text, the same bytes on every run."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, RULE = "#1c2430", "#5b6675", "#dfe3e8"
RED, BLUE = "#b42318", "#1f5fa8"

_POINTS_PER_INCH = 72  # a point is drawn as one CSS pixel
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a name may hold dollar signs
    "font.size": 12,
    "font.family": "DejaVu Sans",  # ships with matplotlib; wider than the page's, so labels fit
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
}


class Canvas:
    """One chart. Its name must be unique on the page, since SVG ids are made from it."""

    def __init__(self, name: str, description: str) -> None:
        self._name, self._description = name, description
        self.svg = Markup()

    @contextmanager
    def draw(self, width: float, height: float) -> Iterator[Axes]:
        style = _STYLE | {"svg.hashsalt": self._name}
        with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
            size = (width / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
            figure = Figure(size, layout="constrained")
            yield figure.subplots()
            buffer = io.StringIO()
            figure.savefig(buffer, format="svg", transparent=True)
        self.svg = self._inline(buffer.getvalue(), width)

    def _inline(self, document: str, width: float) -> Markup:
        """Drop what belongs to a file of its own: namespaces, the date, global styles and ids."""
        root = ElementTree.fromstring(document)
        for element in root.iter():
            element.tag = _local(element.tag)
            element.attrib = {_local(name): value for name, value in element.attrib.items()}
            if element.tag == "g":
                element.attrib.pop("id", None)
            for child in [each for each in element if _local(each.tag) in ("metadata", "style")]:
                element.remove(child)
        root.attrib = {
            "class": "chart",
            "viewBox": root.attrib["viewBox"],
            "style": f"--width:{width:g}px",
            "role": "img",
            "aria-label": self._description,
        }
        return Markup(ElementTree.tostring(root, encoding="unicode"))


def _local(name: str) -> str:
    return name.rpartition("}")[2]
