"""A stress study, as the values and heat maps that its templates need."""

import math
from collections.abc import Iterable
from functools import cached_property

from markupsafe import Markup

from schemalint.model.measurement import Change
from schemalint.model.study import (
    EACH,
    NOTHING,
    SEES_QUERY,
    ModelOutcome,
    Study,
    TaskStudy,
)
from schemalint.reports import measurements, schema
from schemalint.reports.html import provenance
from schemalint.reports.html.heat_map import Cell, heat_map
from schemalint.reports.html.templating import percent, render, signed

_TOP = 5
_SMALLEST_SCALE = 0.05  # so that a negligible change is drawn as one


def render_study(study: Study, template: str) -> str:
    return render(
        template,
        study=study,
        run=study,
        command="stress",
        models=study.models,
        maps=StudyMaps(study),
        outcomes=[outcome for task in study.tasks for *_, outcome in planted(task)],
        planted=planted,
        top=_TOP,
        provenance=provenance,
        measurements=measurements,
        schemas=schema,
    )


def planted(task: TaskStudy) -> list[tuple[str, str, ModelOutcome]]:
    """Each model's outcome in each condition that has leakers."""
    return [
        (condition, model, outcome)
        for condition, result in task.conditions.items()
        for model, outcome in result.models.items()
        if condition != NOTHING
    ]


class StudyMaps:
    """Each method takes the chart's name on the page. All maps of one metric share a scale."""

    def __init__(self, study: Study) -> None:
        self._study = study

    def overview(self, name: str, metric: str) -> Markup:
        cells = {
            (task.task.name, condition): self._change(metric, outcome.effect.production)
            for task in self._tasks(metric)
            for condition, model, outcome in planted(task)
            if model == self._study.models[0] and not condition.startswith(EACH)
        }
        return heat_map(name, "The baseline's change in score, by task and condition", cells)

    def all_reversals(self, name: str, metric: str) -> Markup:
        cells = {
            (each.model, each.condition): (
                Cell(f"{each.reversals} of {each.comparisons}", -each.reversals / each.comparisons)
                if each.comparisons
                else Cell("tie", 0)
            )
            for each in self._study.summaries
            if each.metric == metric and each.model != self._study.models[0]
            if each.condition != NOTHING and not each.condition.startswith(EACH)
        }
        return heat_map(name, "Tasks with a reversal, by model and condition", cells)

    def effects(self, name: str, task: TaskStudy, kind: str) -> Markup:
        cells = {
            (condition, model): self._change(task.metric, getattr(outcome.effect, kind))
            for condition, model, outcome in planted(task)
        }
        return heat_map(name, f"Change in score by condition and model: {kind}", cells)

    def reversals(self, name: str, task: TaskStudy) -> Markup:
        cells = {
            (condition, model): _reversal(outcome)
            for condition, model, outcome in planted(task)
            if model != self._study.models[0]
        }
        return heat_map(name, "Reversals against the baseline, by condition and model", cells)

    def detectors(self, name: str, task: TaskStudy, measure: str) -> Markup:
        cells = {
            (condition, method): (
                Cell(f"{quality.auprc:.2f}", quality.auprc)
                if measure == "auprc"
                else Cell(percent(quality.recall[_TOP]), quality.recall[_TOP])
            )
            for condition, result in task.conditions.items()
            for method, quality in result.quality.items()
        }
        named = {(c, "ours+query" if m == SEES_QUERY else m): v for (c, m), v in cells.items()}
        return heat_map(name, f"Each ranking's {measure}, by condition", named)

    def _tasks(self, metric: str) -> Iterable[TaskStudy]:
        return (task for task in self._study.tasks if task.metric == metric)

    def _change(self, metric: str, change: Change) -> Cell:
        text = signed(change.value) if change.is_clear else f"~ {signed(change.value)}"
        return Cell(text, change.value / self._scales[metric])

    @cached_property
    def _scales(self) -> dict[str, float]:
        scales = dict.fromkeys(measurements.METRICS, _SMALLEST_SCALE)
        for task in self._study.tasks:
            effects = [outcome.effect for *_, outcome in planted(task)]
            sizes = [abs(c.value) for each in effects for c in (each.inflation, each.production)]
            scales[task.metric] = max([scales[task.metric], *filter(math.isfinite, sizes)])
        return scales


def _reversal(outcome: ModelOutcome) -> Cell:
    if outcome.reversal is None:
        return Cell("same order" if outcome.is_compared else "tie", 0)
    return Cell("reversed", -1) if outcome.reversal.survives else Cell("~ reversed", -0.4)
