"""A study for a person to read."""

import math
from collections.abc import Sequence

from schemalint.model.study import NOTHING, SEES_QUERY, ConditionResult, Study, TaskStudy
from schemalint.reports.measurements import METRICS, interval, signed
from schemalint.reports.page import Page
from schemalint.reports.text import counted, listed

_TOP = 5


def render_study(study: Study, page: Page) -> str:
    page.line(("Stress study", "bold"), f" of {listed(study.sources)}")
    page.field("baseline", study.models[0])
    if study.models[1:]:
        page.field("variants", listed(study.models[1:]))
    spread = "query rows" if study.repeats == 1 else "query rows and support samples"
    page.field("repeats", f"{study.repeats}, from seed {study.seed}; 95% intervals over {spread}")
    for task in study.tasks:
        page.heading(f"{task.task.name}: {task.type}, {METRICS[task.metric]}")
        page.line(f"Known leaks, removed first: {listed(task.known_leaks, 12) or 'none'}", indent=2)
        _write_effects(page, task)
        _write_reversals(page, task)
        _write_exposure(page, task)
        _write_detection(page, task, sees_query=False)
        _write_detection(page, task, sees_query=True)
    _write_summary(page, study)
    if study.skipped:
        page.heading("Skipped")
        for what, why in study.skipped:
            page.line(f"{what}: {why}", indent=2)
    return page.text()


def _table(page: Page, title: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        page.line()
        page.line((title, "bold"), indent=2)
        page.table(headers, rows)


def _write_effects(page: Page, task: TaskStudy) -> None:
    _table(
        page,
        "Scores. The change is support-only minus clean",
        ["condition", "model", ">clean", ">support-only", ">matched", ">change", ">rows changed"],
        [
            [
                condition,
                model,
                *(f"{outcome.scores[arm]:.3f}" for arm in ("clean", "support_only", "matched")),
                interval(outcome.effect.production),
                _percent(outcome.effect.predictions_changed),
            ]
            for condition, result in task.conditions.items()
            for model, outcome in result.models.items()
            if condition != NOTHING
        ],
    )


def _write_reversals(page: Page, task: TaskStudy) -> None:
    _table(
        page,
        "Reversals. A margin is the model minus the baseline",
        ["condition", "model", ">clean margin", ">support-only margin", "survives the interval"],
        [
            [name, model, interval(r.clean), interval(r.leaky), "yes" if r.survives else "no"]
            for name, result in task.conditions.items()
            for model, outcome in result.models.items()
            if (r := outcome.reversal)
        ],
    )


def _write_exposure(page: Page, task: TaskStudy) -> None:
    _table(
        page,
        "Exposure of the leakers beyond the predicted row",
        ["leaker", ">hops", ">reached", ">sampled", ">agreement"],
        [
            [
                str(leaker.column),
                str(leaker.hops),
                *map(_percent, (leaker.reached, leaker.sampled, leaker.agreement)),
            ]
            for leaker in task.leakers
            if leaker.hops
        ],
    )


def _write_detection(page: Page, task: TaskStudy, *, sees_query: bool) -> None:
    mode = "seeing the query" if sees_query else "blind"
    _table(
        page,
        f"Rankings, {mode}",
        ["condition", "ranking", ">AUPRC", f">hit in top {_TOP}", f">recall in top {_TOP}"],
        [
            [name, method, f"{q.auprc:.2f}", _percent(q.hit[_TOP]), _percent(q.recall[_TOP])]
            for name, result in task.conditions.items()
            for method, q in result.quality.items()
            if (method == SEES_QUERY) == sees_query
        ],
    )
    _table(
        page,
        f"Removals, {mode}, and what the baseline recovers",
        ["condition", "cut", ">true", ">false", ">left", ">gain", ">gap closed"],
        [
            [name, cut, *_removal(result, cut)]
            for name, result in task.conditions.items()
            for cut in result.removals
            if (cut == SEES_QUERY) == sees_query
        ],
    )


def _removal(result: ConditionResult, cut: str) -> list[str]:
    removals, recovery = result.removals[cut], result.baseline.recovery[cut]
    counts = (f"{round(count, 1):g}" for count in (removals.true, removals.false, removals.left))
    return [*counts, signed(recovery.gain), _percent(recovery.closed)]


def _write_summary(page: Page, study: Study) -> None:
    for metric, name in METRICS.items():
        if summaries := [summary for summary in study.summaries if summary.metric == metric]:
            tasks = sum(task.metric == metric for task in study.tasks)
            page.heading(f"Median change in {name} over {counted(tasks, 'task')}")
            page.table(
                ["condition", "model", ">tasks", ">signed", ">absolute", ">reversals", ">survive"],
                [
                    [
                        s.condition,
                        s.model,
                        str(s.tasks),
                        signed(s.median_change),
                        f"{s.median_absolute_change:.3f}",
                        f"{s.reversals} of {s.comparisons}" if s.comparisons else "-",
                        str(s.surviving) if s.reversals else "-",
                    ]
                    for s in summaries
                ],
            )


def _percent(share: float | None) -> str:
    return "-" if share is None or math.isnan(share) else f"{share:.0%}"
