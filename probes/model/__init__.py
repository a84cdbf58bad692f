"""Probes with a model: what the flagged columns do to a score, and which others tell most."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from schemalint.graph import Reach
from schemalint.model.finding import Action, Finding
from schemalint.model.measurement import ModelResult
from schemalint.model.predictor import ModelSpec
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import SampledTable
from schemalint.probes.model.bench import Bench
from schemalint.probes.model.encoder import Hidden
from schemalint.probes.model.recovery import smallest_removal
from schemalint.probes.model.threads import threads
from schemalint.probes.sampling import Neighbourhoods


@threads(1)
def probe_with_model(
    reach: Reach,
    sample: Neighbourhoods,
    tables: Mapping[str, SampledTable],
    findings: Sequence[Finding],
    *,
    spec: ModelSpec,
    classes: int,
    seed: int,
    progress: Callable[[str], None],
) -> tuple[ModelResult, list[Finding]]:
    """Measure the task, and give the findings back with each leak's effect."""
    seeds = sample.seeds
    progress("embedding neighbourhoods")
    bench = Bench(spec, reach, sample, tables, classes, seed)
    scorer = bench.scorer

    progress("injecting flagged columns")
    hidden = [_hidden(reach, finding) for finding in findings]
    candidates = [one for group in hidden for one in group]
    # These steps take some fits for each finding, which only the ridge head can afford.
    search = bench.ridge_experiment(candidates)
    effects = {
        index: search.effect(search.alone(group)) for index, group in enumerate(hidden) if group
    }

    progress("removing and recovering")
    groups = [hidden[index] for index in sorted(effects, key=lambda i: -effects[i].size)]
    removal = smallest_removal(search, groups)
    gone = {column for step in removal for column in step.columns}
    removed = [one for one in search.candidates if one.column in gone]
    experiment = bench.experiment(candidates)
    leaky = experiment.without(())
    outputs = {
        "clean": experiment.clean,
        "support_only": leaky.support_only,
        "matched": leaky.matched,
        "after_removal": experiment.without(removed).matched,
    }

    progress("ranking columns")
    scores = {
        "ridge-ig": bench.ridge_ig(),
        "mi": bench.mutual_information(),
        "loco": bench.leave_one_out(),
    }
    afterwards = _ranked(reach, bench.ridge_ig(removed))
    result = ModelResult(
        encoder=spec.encoder.name,
        head=spec.head.name,
        metric=scorer.metric,
        support_rows=seeds.support,
        query_rows=len(seeds) - seeds.support,
        scores={arm: scorer.score(output) for arm, output in outputs.items()},
        auroc={
            arm: a for arm, output in outputs.items() if (a := scorer.auroc(output)) is not None
        },
        effect=experiment.effect(leaky) if effects else None,
        rankings={name: _ranked(reach, by_column) for name, by_column in scores.items()},
        removal=tuple(removal),
        ranking_after_removal=tuple(column for column in afterwards if column not in gone),
    )
    return result, [replace(f, effect=effects.get(index)) for index, f in enumerate(findings)]


def _hidden(reach: Reach, finding: Finding) -> list[Hidden]:
    """What a finding's remedy takes from a model."""
    if not finding.is_leak:
        return []
    action, has_clock = finding.remedy.action, reach.schema.tables[finding.route.table].time_column
    on_ties_only = action == Action.MASK or (action == Action.REDATE and bool(has_clock))
    return [Hidden(column, on_ties_only) for column in finding.columns]


def _ranked(reach: Reach, scores: Mapping[ColumnRef, float]) -> tuple[ColumnRef, ...]:
    """Every reachable column and key, those that no sampled row showed last."""
    reachable = [column for table in reach.routes for column in reach.columns(table)]
    return tuple(sorted(reachable, key=lambda column: -round(scores.get(column, -1e9), 6)))
