"""From the runs of a study to its figures."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean, median, quantiles, stdev

from schemalint.model.measurement import Change, Effect
from schemalint.model.schema import ColumnRef
from schemalint.model.study import (
    NOTHING,
    TOP_K,
    Columns,
    ConditionResult,
    ModelOutcome,
    RankingQuality,
    Recovery,
    Removals,
    Reversal,
    Run,
    Screening,
    Summary,
    TaskStudy,
)

_TIE = 1e-6  # scores are summed in single precision


def above_percentile(scores: Mapping[ColumnRef, float], percent: int) -> Columns:
    """The paper's cut."""
    if len(scores) < 2:
        return ()
    limit = quantiles(scores.values(), n=100, method="inclusive")[percent - 1]
    return tuple(c for c in sorted(scores, key=lambda c: -scores[c]) if scores[c] > limit)


def ranking_quality(rankings: Iterable[Columns], leakers: Collection[ColumnRef]) -> RankingQuality:
    """The mean over the rankings. AUPRC is average precision."""
    places = [[at for at, column in enumerate(r, 1) if column in leakers] for r in rankings]
    found = {k: [sum(at <= k for at in each) for each in places] for k in TOP_K}
    precisions = [sum(nth / at for nth, at in enumerate(each, 1)) for each in places]
    return RankingQuality(
        auprc=fmean(precisions) / len(leakers),
        hit={k: fmean(map(bool, counts)) for k, counts in found.items()},
        recall={k: fmean(counts) / len(leakers) for k, counts in found.items()},
    )


def removals(cuts: Sequence[Columns], leakers: Collection[ColumnRef]) -> Removals:
    true = fmean(sum(column in leakers for column in cut) for cut in cuts)
    false = fmean(sum(column not in leakers for column in cut) for cut in cuts)
    return Removals(true, false, len(leakers) - true)


def pooled(changes: Sequence[Change]) -> Change:
    """The mean, with an interval over both the query rows and the support samples.

    The repeats share their query rows and much of their support, so neither part of the spread
    is divided by their number.
    """
    if len(changes) == 1:
        return changes[0]
    from scipy.special import stdtrit

    values = [change.value for change in changes]
    between = float(stdtrit(len(values) - 1, 0.975)) * stdev(values)
    below = math.hypot(between, fmean(c.value - c.low for c in changes))
    above = math.hypot(between, fmean(c.high - c.value for c in changes))
    return Change(fmean(values), fmean(values) - below, fmean(values) + above)


def model_outcome(runs: Sequence[Run]) -> ModelOutcome:
    effect = Effect(
        inflation=pooled([run.effect.inflation for run in runs]),
        production=pooled([run.effect.production for run in runs]),
        predictions_changed=fmean(run.effect.predictions_changed for run in runs),
    )
    is_compared, reversal = False, None
    if runs[0].margins:
        clean, leaky = (pooled([r.margins[arm] for r in runs]) for arm in ("clean", "support_only"))
        is_compared = min(abs(clean.value), abs(leaky.value)) > _TIE
        if is_compared and clean.value * leaky.value < 0:
            reversal = Reversal(clean, leaky)
    return ModelOutcome(
        scores=_means([run.scores for run in runs]),
        auroc=_means([run.auroc for run in runs]),
        effect=effect,
        recovery={cut: _recovery(runs, cut, effect.production) for cut in runs[0].after},
        is_compared=is_compared,
        reversal=reversal,
        runs=tuple(runs),
    )


def condition_result(
    leakers: Columns, screenings: Sequence[Screening], runs: Mapping[str, Sequence[Run]]
) -> ConditionResult:
    methods = screenings[0].rankings if leakers else ()
    return ConditionResult(
        leakers=leakers,
        quality={m: ranking_quality((s.rankings[m] for s in screenings), leakers) for m in methods},
        removals={
            cut: removals([s.cuts[cut] for s in screenings], leakers) for cut in screenings[0].cuts
        },
        models={model: model_outcome(its_runs) for model, its_runs in runs.items()},
        screenings=tuple(screenings),
    )


def summarise(tasks: Iterable[TaskStudy]) -> tuple[Summary, ...]:
    groups: dict[tuple[str, str, str], list[ModelOutcome]] = {}
    for task in tasks:
        for condition, result in task.conditions.items():
            if condition != NOTHING:
                for model, outcome in result.models.items():
                    groups.setdefault((task.metric, model, condition), []).append(outcome)
    return tuple(
        Summary(
            *key,
            tasks=len(outcomes),
            median_change=median(o.effect.production.value for o in outcomes),
            median_absolute_change=median(abs(o.effect.production.value) for o in outcomes),
            comparisons=sum(o.is_compared for o in outcomes),
            reversals=sum(o.reversal is not None for o in outcomes),
            surviving=sum(o.reversal.survives for o in outcomes if o.reversal),
        )
        for key, outcomes in sorted(groups.items(), key=lambda group: group[0][0])
    )


def _recovery(runs: Sequence[Run], cut: str, production: Change) -> Recovery:
    gap = fmean(abs(run.effect.production.value) for run in runs)
    gain = gap - fmean(abs(run.after[cut] - run.scores["clean"]) for run in runs)
    closed = gain / gap if production.is_clear and gap > _TIE else None
    return Recovery(fmean(run.after[cut] for run in runs), gain, closed)


def _means(repeats: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {key: fmean(r[key] for r in repeats if key in r) for key in repeats[0]}
