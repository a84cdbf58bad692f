"""The key graph as a model walks it: a tree from the predicted row, folded where it is large.

A table appears again where a leak reaches it by a longer path, such as the target's own siblings.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from schemalint.graph import Reach
from schemalint.model.finding import Finding
from schemalint.model.route import Step

MOST_TABLES = 16  # drawn as boxes of their own; a page holds about this many
MOST_WHEN_FOLDED = 7  # where some must be folded anyway, clean tables fill up to this

Numbered = tuple[int, Finding]


@dataclass(eq=False)
class Node:
    table: str
    step: Step | None = None  # from its parent
    leaks: list[Numbered] = field(default_factory=list)
    children: dict[Step, "Node"] = field(default_factory=dict)
    folded: list["Node"] = field(default_factory=list)  # the descendants that are not drawn

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def follow(self, steps: Sequence[Step]) -> list["Node"]:
        """The nodes along a path, made where they are missing."""
        path = [self]
        for step in steps:
            path.append(path[-1].children.setdefault(step, Node(step.destination, step)))
        return path

    @property
    def leads_to_leak(self) -> bool:
        return any(node.leaks or any(each.leaks for each in node.folded) for node in self.walk())


def key_tree(reach: Reach, leaks: Sequence[Numbered]) -> Node:
    root = Node(reach.task.entity)
    paths = []
    for number, leak in leaks:  # the worst first, so that they are the last to be folded
        paths.append(root.follow(leak.route.steps if leak.route.start == root.table else ()))
        paths[-1][-1].leaks.append((number, leak))
    for routes in reach.routes.values():  # the nearest first
        paths.append(root.follow(min(routes, key=lambda route: route.hops).steps))

    drawn = {root}
    fits = len(list(root.walk())) <= MOST_TABLES
    for path in paths:
        most = MOST_TABLES if fits or path[-1].leaks else MOST_WHEN_FOLDED
        if len(drawn) == 1 or len(drawn.union(path)) <= most:
            drawn.update(path)
    for node in drawn:
        for step, child in list(node.children.items()):
            if child not in drawn:
                node.folded += node.children.pop(step).walk()
    return root
