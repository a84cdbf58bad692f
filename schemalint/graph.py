"""The key graph, and what a model can see of it from the predicted row."""

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from schemalint import limits
from schemalint.errors import ConfigError
from schemalint.model.route import Route, Sight, Step
from schemalint.model.schema import ColumnRef, Schema, TableKind
from schemalint.model.task import TableLabel, Task

if TYPE_CHECKING:
    import networkx as nx


def key_graph(schema: Schema) -> "nx.MultiDiGraph[str]":
    """All tables but partitions, with an edge from child to parent for each foreign key."""
    import networkx as nx  # slow to import, and `explain` and `schema` walk no key

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    tables = [table for table in schema.tables.values() if table.kind != TableKind.PARTITION]
    graph.add_nodes_from(table.name for table in tables)
    for table in tables:
        for key in table.foreign_keys:
            if key.references in graph:
                graph.add_edge(table.name, key.references, foreign_key=key)
    return graph


class Reach:
    """The tables within a task's hops, each with the shortest route for each kind of sight."""

    def __init__(self, schema: Schema, task: Task) -> None:
        if task.hops > limits.HOPS:
            raise ConfigError(f"hops must be at most {limits.HOPS}, not {task.hops}.")
        self.schema = schema
        self.task = task
        self.graph = key_graph(schema)
        self.routes: dict[str, list[Route]] = {}  # per table, most exposed first
        self._walk()

    @property
    def is_timed(self) -> bool:
        """Whether there is a prediction time to filter rows by."""
        if isinstance(self.task.label, TableLabel):
            return self.task.label.time_column is not None
        return bool(self.task.prediction_time or self.schema.tables[self.task.entity].time_column)

    @property
    def predicts_at_creation(self) -> bool:
        """Whether the prediction is made as the entity row is written."""
        if isinstance(self.task.label, TableLabel):
            return False
        return self.task.prediction_time in (None, self.schema.tables[self.task.entity].time_column)

    def route(self, table: str) -> Route:
        """The route that exposes most of a table within reach."""
        return self.routes[table][0]

    def is_visible(self, table: str) -> bool:
        """Whether a model sees rows of the table, given clocks that are sound."""
        return table in self.routes and self.route(table).sight != Sight.TIES_ONLY

    def columns(self, table: str) -> list[ColumnRef]:
        """The columns of a table that a model reads: all but the target and those left unread."""
        hidden = self.task.target
        refs = self.schema.tables[table].refs
        return [ref for ref in refs if ref != hidden and ref not in self.task.unread]

    def steps_after(self, table: str, previous: Step | None) -> Iterator[Step]:
        """The hops that a model can take from a table, having arrived by `previous`."""
        if table not in self.graph:
            return
        for edges, to_children in ((self.graph.out_edges, False), (self.graph.in_edges, True)):
            for *_, edge in edges(table, data=True):
                step = Step(edge["foreign_key"], to_children)
                if step.can_follow(previous) and self._is_followed(step):
                    yield step

    def extend(self, route: Route, step: Step) -> Route:
        return Route(route.start, (*route.steps, step), self._sight_after(route, step))

    def _is_followed(self, step: Step) -> bool:
        task = self.task
        if step.destination in task.unread_tables:
            return False
        return not any(
            ref in task.unread or ref in task.not_followed or ref == task.target
            for ref in step.key.refs
        )

    def _sight_after(self, route: Route, step: Step) -> Sight:
        if route.sight == Sight.TIES_ONLY:
            return Sight.TIES_ONLY
        if not self.is_timed or self.schema.tables[step.destination].time_column is None:
            return Sight.UNFILTERED
        return Sight.TIES_ONLY if step.to_children and self._is_new(route) else Sight.EARLIER

    def _is_new(self, route: Route) -> bool:
        """Whether the route's rows cannot be older than the prediction time."""
        return self.predicts_at_creation and all(step.to_children for step in route.steps)

    def _walk(self) -> None:
        # What lies beyond a route depends only on its state, so each step is taken once from each
        # state. A later arrival tries only the steps that earlier ones could not turn back along.
        untaken: dict[tuple[str, Sight, bool], list[Step]] = {}
        queue = deque([Route(self.task.entity)])
        while queue:
            route = queue.popleft()
            routes = self.routes.setdefault(route.table, [])
            if all(known.sight != route.sight for known in routes):
                routes.append(route)
                routes.sort(key=lambda known: known.sight)
            if route.hops == self.task.hops:
                continue
            state = (route.table, route.sight, self._is_new(route))
            steps = untaken[state] if state in untaken else self.steps_after(route.table, None)
            previous, untaken[state] = route.steps[-1] if route.steps else None, []
            for step in steps:
                if step.can_follow(previous):
                    queue.append(self.extend(route, step))
                else:
                    untaken[state].append(step)
