"""A study as the JSON that docs/json.md describes."""

from dataclasses import asdict

from schemalint.model.study import (
    NOTHING,
    OURS,
    SEES_QUERY,
    ConditionResult,
    ModelOutcome,
    Study,
    TaskStudy,
)
from schemalint.reports.json import Json, column_names, dump, fingerprint_json


def study_json(study: Study) -> str:
    return dump(
        command="stress",
        sources=study.sources,
        seed=study.seed,
        fingerprint=fingerprint_json(study.fingerprint),
        repeats=study.repeats,
        models=study.models,
        tasks={task.task.name: _task(task) for task in study.tasks},
        summary=[asdict(summary) for summary in study.summaries],
        skipped=[skipped._asdict() for skipped in study.skipped],
    )


def _task(task: TaskStudy) -> Json:
    conditions = {name: _condition(result, task.metric) for name, result in task.conditions.items()}
    nothing_planted = conditions.pop(NOTHING, None)
    return {
        "type": task.type,
        "metric": task.metric,
        "known_leaks": column_names(task.known_leaks),
        "planted": [asdict(leaker) | {"column": str(leaker.column)} for leaker in task.leakers],
        "conditions": conditions,
        "nothing_planted": nothing_planted,
    }


def _condition(result: ConditionResult, metric: str) -> Json:
    first = result.screenings[0]
    blind = [method for method in first.rankings if method != SEES_QUERY]

    def cut(name: str) -> Json:
        return asdict(result.removals[name]) | {
            "removed": column_names(first.cuts[name]),
            "recovery": {model: asdict(o.recovery[name]) for model, o in result.models.items()},
        }

    quality = {method: asdict(each) for method, each in result.quality.items()}
    return {
        "leakers": column_names(result.leakers),
        "ranking": column_names(first.rankings[OURS]),
        "rankings": {m: column_names(first.rankings[m]) for m in blind if m != OURS},
        "metric": metric,
        "scores": {
            **result.baseline.scores,
            "after_removal": result.baseline.recovery[OURS].score,
        },
        "removed": column_names(first.cuts[OURS]),
        "models": {model: _model(outcome) for model, outcome in result.models.items()},
        "detection": {method: quality[method] for method in blind if method in quality},
        "cuts": {name: cut(name) for name in first.cuts if name != SEES_QUERY},
        "sees_query": {
            "ranking": column_names(first.rankings[SEES_QUERY]),
            "detection": quality.get(SEES_QUERY),
            "cut": cut(SEES_QUERY),
        },
    }


def _model(outcome: ModelOutcome) -> Json:
    reversal = outcome.reversal
    return {
        "scores": outcome.scores,
        "auroc": outcome.auroc,
        "effect": asdict(outcome.effect),
        "absolute_change": abs(outcome.effect.production.value),
        "compared": outcome.is_compared,
        "reversal": reversal and asdict(reversal) | {"survives": reversal.survives},
        "repeats": [run.scores for run in outcome.runs],
    }
