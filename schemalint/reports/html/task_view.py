"""What the page shows of one task."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from schemalint.graph import Reach
from schemalint.model.finding import Finding, Severity
from schemalint.model.report import TaskReport
from schemalint.model.schema import ColumnRef, Schema
from schemalint.reports.html import require_charts
from schemalint.reports.html.key_drawing import KeyDrawing
from schemalint.reports.html.key_tree import Numbered, key_tree
from schemalint.reports.measurements import RANKINGS

TOP_RANKED = 12
_SMALLEST_SCALE = 0.05  # so that a negligible effect is drawn as one


class Ranked(NamedTuple):
    column: ColumnRef
    leak: Numbered | None
    places: list[int | None]  # in each of the model's rankings


class Reached(NamedTuple):
    table: str
    hops: int
    leaks: int


class TaskView:
    def __init__(
        self, index: int, schema: Schema, result: TaskReport, findings: Sequence[Finding]
    ) -> None:
        self.id = f"task-{index}"  # a name may hold anything
        self.schema, self.result, self.task, self.model = schema, result, result.task, result.model
        self.leaks = list(enumerate((finding for finding in findings if finding.is_leak), 1))
        self.cleared = [finding for finding in findings if finding.is_cleared]
        self.notes = [each for each in findings if not (each.is_leak or each.is_cleared)]
        self.errors = sum(leak.severity == Severity.ERROR for _, leak in self.leaks)
        self.warnings = len(self.leaks) - self.errors
        self.is_measured = any(leak.effect for _, leak in self.leaks)

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self.schema, self.task)

    def drawing(self) -> KeyDrawing:
        return KeyDrawing(self._reach, key_tree(self._reach, self.leaks))

    def reached(self) -> list[Reached]:
        leaking = [leak.route.table for _, leak in self.leaks]
        return [
            Reached(table, min(route.hops for route in routes), leaking.count(table))
            for table, routes in self._reach.routes.items()
        ]

    def place(self, change: float) -> str:
        """Where a change lies on the scale that all of the task's small plots share."""
        share = 0.5 + change / self.scale / 2 if math.isfinite(change) else 0.5
        return f"{share:.1%}"

    @cached_property
    def scale(self) -> float:
        effects = [leak.effect for _, leak in self.leaks if leak.effect]
        changes = [change for each in effects for change in (each.inflation, each.production)]
        ends = [abs(end) for change in changes for end in (change.value, change.low, change.high)]
        largest = max([_SMALLEST_SCALE, *filter(math.isfinite, ends)])
        return math.ceil(largest / _SMALLEST_SCALE) * _SMALLEST_SCALE

    def ranking(self) -> list[Ranked]:
        leaks = {ref: leak for leak in reversed(self.leaks) for ref in leak[1].columns}
        rankings = self._rankings().values()
        return [
            Ranked(ref, leaks.get(ref), [r.index(ref) + 1 if ref in r else None for r in rankings])
            for ref in self.result.ranking[:TOP_RANKED]
        ]

    def ranking_headers(self) -> list[str]:
        return [f">{name}" for name in self._rankings()]

    def _rankings(self) -> dict[str, Sequence[ColumnRef]]:
        if self.model is None:
            return {}
        after = {"After removal": self.model.ranking_after_removal} if self.model.removal else {}
        return {**{RANKINGS.get(k, k): order for k, order in self.model.rankings.items()}, **after}

    def charts(self) -> tuple[Markup, Markup]:
        """The arms and the recovery curve; each is empty where there is nothing to draw."""
        model = self.model
        if model is None or model.effect is None:
            return Markup(), Markup()
        require_charts()
        from schemalint.reports.html.model_charts import arms_chart, recovery_chart

        recovery = recovery_chart(f"{self.id}-recovery", model) if model.removal else Markup()
        return arms_chart(f"{self.id}-arms", model, model.effect), recovery
