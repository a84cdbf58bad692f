"""A study as one long table: a row for each figure."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from schemalint.model.measurement import Change
from schemalint.model.study import ConditionResult, ModelOutcome, Study
from schemalint.reports.json import DECIMALS
from schemalint.reports.text import printable

_NAMES = ("section", "task", "metric", "condition", "model", "subject", "measure")
_NUMBERS = ("value", "low", "high")

Row = dict[str, Any]


def study_csv(study: Study) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow([*_NAMES, *_NUMBERS])
    for row in _rows(study):
        names = [_text(row.get(key, "")) for key in _NAMES]
        writer.writerow([*names, *(_number(row.get(key)) for key in _NUMBERS)])
    return buffer.getvalue()


def _rows(study: Study) -> Iterator[Row]:
    for task in study.tasks:
        where = {"task": task.task.name, "metric": task.metric}
        for leaker in task.leakers:
            shares = {key: getattr(leaker, key) for key in ("reached", "sampled", "agreement")}
            yield from _figures("exposure", shares, **where, subject=str(leaker.column))
        for condition, result in task.conditions.items():
            yield from (row | where | {"condition": condition} for row in _condition(result))
    for summary in study.summaries:
        figures = asdict(summary)
        where = {key: figures.pop(key) for key in ("metric", "model", "condition")}
        yield from _figures("summary", figures, **where)
    for skipped in study.skipped:
        yield {"section": "skipped", "subject": skipped.what, "measure": skipped.why}


def _condition(result: ConditionResult) -> Iterator[Row]:
    for model, outcome in result.models.items():
        yield from (row | {"model": model} for row in _model(outcome))
    for method, quality in result.quality.items():
        figures = {"auprc": quality.auprc}
        figures |= {f"hit_at_{k}": share for k, share in quality.hit.items()}
        figures |= {f"recall_at_{k}": share for k, share in quality.recall.items()}
        yield from _figures("ranking", figures, subject=method)
    for cut, removals in result.removals.items():
        yield from _figures("cut", asdict(removals), subject=cut)


def _model(outcome: ModelOutcome) -> Iterator[Row]:
    effect, reversal = outcome.effect, outcome.reversal
    yield from _figures("score", outcome.scores)
    yield from _figures("auroc", outcome.auroc)
    changes: dict[str, float | Change] = {
        "change": effect.production,
        "absolute_change": abs(effect.production.value),
        "inflation": effect.inflation,
        "predictions_changed": effect.predictions_changed,
    }
    yield from _figures("effect", changes)
    if reversal:
        margins = {"clean": reversal.clean, "leaky": reversal.leaky, "survives": reversal.survives}
        yield from _figures("reversal", margins)
    for cut, recovery in outcome.recovery.items():
        yield from _figures("recovery", asdict(recovery), subject=cut)


def _figures(section: str, figures: Mapping[str, Any], **where: str) -> Iterator[Row]:
    for measure, value in figures.items():
        numbers = asdict(value) if isinstance(value, Change) else {"value": value}
        yield {"section": section, "measure": measure, **where, **numbers}


def _text(name: str) -> str:
    """A spreadsheet would run a cell that starts as a formula does."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _number(value: float | None) -> float | str:
    return "" if value is None or not math.isfinite(value) else round(value, DECIMALS) + 0
