"""Run each condition on each support sample with each model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from random import Random

from schemalint.model.predictor import ModelSpec
from schemalint.model.study import ConditionResult, Leaker, Run, Screening
from schemalint.probes.stress.conditions import resampled
from schemalint.probes.stress.journal import Journal, digest, model_stamp, read_run, read_screening
from schemalint.probes.stress.measuring import Measurer
from schemalint.probes.stress.metrics import condition_result
from schemalint.probes.stress.planting import Placed, Planted
from schemalint.probes.stress.trial import Trial, Trials


@dataclass(frozen=True)
class Plan:
    models: Mapping[str, ModelSpec]  # by name, the baseline first
    repeats: int
    journal: Journal
    source_stamp: str | None  # None where a change to the rows cannot be told, as on a server


def run_conditions(
    planted: Planted,
    active: Mapping[str, Sequence[Placed]],
    plan: Plan,
    progress: Callable[[str, float], None],
) -> tuple[dict[str, ConditionResult], list[Leaker]]:
    def tell(doing: str, done: float, step: str) -> None:
        progress(f"{doing}: {step}", done)

    screenings: dict[str, list[Screening]] = {name: [] for name in active}
    runs = {name: {model: list[Run]() for model in plan.models} for name in active}
    leakers: list[Leaker] = []
    for repeat in range(plan.repeats):
        trials = Trials(resampled(planted, repeat), planted.seed)
        if repeat == 0:
            used = [one for one in planted.leakers if any(one in a for a in active.values())]
            leakers = [_described(trials, one) for one in used if one.design.sql]
        for index, (name, placed) in enumerate(active.items()):
            doing = name if plan.repeats == 1 else f"{name}, repeat {repeat + 1}"
            done = (repeat + index / len(active)) / plan.repeats
            screening, by_model = _measure(
                trials.condition(placed),
                plan,
                f"{planted.seed} {planted.reach.task.name} {name} {repeat}",
                partial(tell, doing, done),
            )
            screenings[name].append(screening)
            for model, run in by_model.items():
                runs[name][model].append(run)
    results = {
        name: condition_result(tuple(one.ref for one in placed), screenings[name], runs[name])
        for name, placed in active.items()
    }
    return results, leakers


def _measure(
    trial: Trial, plan: Plan, draw: str, tell: Callable[[str], None]
) -> tuple[Screening, dict[str, Run]]:
    baseline, reach = next(iter(plan.models.values())), trial.reach
    measurer, journal = Measurer(trial, baseline, trial.planted.seed), plan.journal
    rows = (trial.sample, trial.tables, trial.planted.labels.classes)
    key = digest(draw, reach.schema, reach.task, rows, trial.leakers, model_stamp(baseline))

    tell("detecting")
    screen = partial(measurer.screen, Random(draw))
    if plan.source_stamp is None:  # our detector also reads rows beyond the sample
        screening = screen()
    else:
        screening = journal.recall((key, plan.source_stamp), read_screening, screen)
    runs = {}
    for name, spec in plan.models.items():
        tell(name)
        run = partial(measurer.run, spec, screening.cuts)
        runs[name] = journal.recall((key, model_stamp(spec), screening.cuts), read_run, run)
    return screening, runs


def _described(trials: Trials, placed: Placed) -> Leaker:
    design = placed.design
    return Leaker(
        column=placed.ref,
        design=design.name,
        description=design.description,
        hops=design.hops,
        fidelity=design.fidelity,
        route=str(placed.route),
        **asdict(trials.exposure(placed)),
    )
