"""Where each box and line of the key graph goes: one column for each hop."""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from schemalint.graph import Reach
from schemalint.model.schema import ForeignKey
from schemalint.reports.html.key_tree import Node
from schemalint.reports.html.labels import fitted
from schemalint.reports.text import counted, listed

WIDTH, LINE, PADDING = 244, 16, 8
COLUMN_GAP, ROW_GAP, TOP = 76, 12, 26
CELLS = 32  # of the 11.5 px fixed-width font in a box
MOST_LEAKS = 4  # named in one box
MOST_OTHER_KEYS = 10  # more would hide the paths
_BULGE = 34  # of a line between two boxes of one column


class Line(NamedTuple):
    text: str
    style: str  # "name", "detail", "target", or a severity
    finding: int | None = None


@dataclass(eq=False)
class Box:
    hop: int
    lines: list[Line]
    style: str
    title: str
    node: Node | None = None  # None where it stands for folded tables
    leads_to_leak: bool = False
    children: list["Box"] = field(default_factory=list)
    y: float = 0

    @property
    def x(self) -> int:
        return self.hop * (WIDTH + COLUMN_GAP)

    @property
    def height(self) -> int:
        return len(self.lines) * LINE + 2 * PADDING

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


class Edge(NamedTuple):
    path: str  # from the table that holds the key to the one that it refers to
    style: str
    key: ForeignKey | None


class KeyDrawing:
    box_width, line_height, padding = WIDTH, LINE, PADDING

    def __init__(self, reach: Reach, root: Node) -> None:
        self._reach = reach
        self.boxes: list[Box] = []
        self.height = _place(self._box(root, 0), TOP) + 2
        self.columns = sorted({(box.hop, box.x) for box in self.boxes})
        tables = [box.node.table for box in self.boxes if box.node]
        self.repeats_a_table = len(set(tables)) < len(tables)
        others = self._other_keys()
        self.keys_left_out = len(others) if len(others) > MOST_OTHER_KEYS else 0
        self.edges = [] if self.keys_left_out else others
        self.width = self.columns[-1][1] + WIDTH + (_BULGE if self.edges else 0)
        steps = [_step_edge(box, child) for box in self.boxes for child in box.children]
        self.edges += sorted(steps, key=lambda edge: "leak" in edge.style)  # those on top

    def _box(self, node: Node, hop: int) -> Box:
        worst = max((leak.severity for _, leak in node.leaks), default=None)
        style = ("clean" if worst is None else str(worst)) + ("" if hop else " root")
        box = Box(hop, self._lines(node), style, node.table, node, node.leads_to_leak)
        self.boxes.append(box)
        box.children = [self._box(child, hop + 1) for child in node.children.values()]
        if node.folded:
            box.children.append(_folded_box(node.folded, hop + 1))
            self.boxes.append(box.children[-1])
        return box

    def _lines(self, node: Node) -> list[Line]:
        task, table = self._reach.task, self._reach.schema.tables[node.table]
        lines = [Line(node.table, "name")]
        if node.step:
            lines.append(Line(f"via {listed(node.step.key.columns)}", "detail"))
        clock = f"dated by {table.time_column}" if table.time_column else "no time column"
        lines.append(Line(clock, "detail"))
        if node.step is None:
            label = task.target.column if task.target else task.name
            lines.append(Line(f"◎ target: {label}", "target"))
        shown = node.leaks if len(node.leaks) <= MOST_LEAKS + 1 else node.leaks[:MOST_LEAKS]
        for number, leak in shown:
            columns = listed((ref.column for ref in leak.columns), 1) or leak.rule
            lines.append(Line(f"{number}. {columns}", str(leak.severity), number))
        if more := len(node.leaks) - len(shown):
            lines.append(Line(f"and {more} more leaks", "detail"))
        cells = {"name": CELLS - 3, "error": CELLS - 2, "warning": CELLS - 2}
        return [
            each._replace(text=fitted(each.text, cells.get(each.style, CELLS))) for each in lines
        ]

    def _other_keys(self) -> list[Edge]:
        """The keys between drawn tables that no path of the tree takes."""
        nearest: dict[str, Box] = {}
        for box in sorted(self.boxes, key=lambda box: box.hop):
            if box.node:
                nearest.setdefault(box.node.table, box)
        taken = {box.node.step.key for box in self.boxes if box.node and box.node.step}
        return [
            Edge(_curve(box, parent, 7), _key_style("other", key), key)
            for name, box in nearest.items()
            for key in self._reach.schema.tables[name].foreign_keys
            if key not in taken
            and (parent := nearest.get(key.references))
            and abs(parent.hop - box.hop) <= 1
        ]


def _folded_box(nodes: list[Node], hop: int) -> Box:
    tables = list(dict.fromkeys(node.table for node in nodes))
    leaks = sum(len(node.leaks) for node in nodes)
    lines = [
        Line(counted(len(tables), "more table"), "name"),
        Line(f"with {counted(leaks, 'leak')}" if leaks else "no leak found", "detail"),
    ]
    return Box(hop, lines, "folded", listed(tables, 20), leads_to_leak=bool(leaks))


def _place(box: Box, top: float) -> float:
    """Centre a box on its children, below `top`, and give the bottom of them all."""
    band = _band(box)
    box.y = top + (band - box.height) / 2
    bands = [_band(child) + ROW_GAP for child in box.children]
    start = top + (band + ROW_GAP - sum(bands)) / 2
    for child, child_top in zip(box.children, accumulate(bands, initial=start), strict=False):
        _place(child, child_top)
    return top + band


def _band(box: Box) -> float:
    return max(box.height, sum(_band(child) + ROW_GAP for child in box.children) - ROW_GAP)


def _step_edge(box: Box, child: Box) -> Edge:
    style = "leak" if child.leads_to_leak else "step"
    if child.node is None or (step := child.node.step) is None:
        return Edge(_curve(box, child), f"{style} folded", None)
    ends = (child, box) if step.to_children else (box, child)
    return Edge(_curve(*ends), _key_style(style, step.key), step.key)


def _key_style(style: str, key: ForeignKey) -> str:
    return f"{style} inferred" if key.inferred else style


def _curve(start: Box, end: Box, shift: int = 0) -> str:
    x1 = start.x + (WIDTH if start.hop <= end.hop else 0)
    x2 = end.x + (WIDTH if end.hop <= start.hop else 0)
    y1, y2 = start.middle + 2 * shift, end.middle + (-2 if start is end else 2) * shift
    bend = x1 + _BULGE if start.hop == end.hop else (x1 + x2) / 2
    return f"M{x1} {y1:g}C{bend:g} {y1:g} {bend:g} {y2:g} {x2} {y2:g}"
