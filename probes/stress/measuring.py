"""One condition on one support sample: what the detectors say, and what each model scores."""

from collections.abc import Mapping
from random import Random

from schemalint.model.predictor import ModelSpec
from schemalint.model.schema import ColumnRef
from schemalint.model.study import OURS, SEES_QUERY, Columns, Run, Screening
from schemalint.probes.model.arms import Arms, Experiment
from schemalint.probes.model.bench import Bench
from schemalint.probes.model.encoder import Hidden
from schemalint.probes.model.threads import threads
from schemalint.probes.stress.detection import detect
from schemalint.probes.stress.metrics import above_percentile
from schemalint.probes.stress.trial import Trial

_PERCENTILES = (80, 90, 95)


class Measurer:
    """Builds a model only when asked for it, so that a resumed step costs no fit."""

    def __init__(self, trial: Trial, baseline: ModelSpec, seed: int) -> None:
        self._trial, self._baseline, self._seed = trial, baseline, seed
        self._bench: Bench | None = None
        self._baseline_fit: tuple[Experiment, Arms] | None = None

    @threads(1)
    def screen(self, shuffle: Random) -> Screening:
        """Every detector, on the baseline model."""
        bench = self._bench_of(self._baseline)
        attributed = bench.ridge_ig()
        scores = {
            "ridge-ig": attributed,
            "mi": bench.mutual_information(),
            "loco": bench.leave_one_out(),
            "random": {column: shuffle.random() for column in attributed},
        }
        found = {
            OURS: detect(self._trial, bench, sees_query=False),
            SEES_QUERY: detect(self._trial, bench, sees_query=True),
        }
        return Screening(
            rankings={name: self._ranked(by_column) for name, by_column in scores.items()}
            | {name: tuple(each.ranking) for name, each in found.items()},
            cuts={f"q{percent}": above_percentile(attributed, percent) for percent in _PERCENTILES}
            | {"random-q90": above_percentile(scores["random"], 90)}
            | {name: tuple(each.flagged) for name, each in found.items()},
        )

    @threads(1)
    def run(self, spec: ModelSpec, cuts: Mapping[str, Columns]) -> Run:
        experiment, leaky = self._fit(spec)
        scorer = experiment.scorer
        outputs = {"clean": experiment.clean, **leaky._asdict()}
        after = {frozenset[ColumnRef](): scorer.score(leaky.support_only)}
        for cut in map(frozenset, cuts.values()):
            if cut not in after:
                arms = experiment.without([Hidden(column) for column in sorted(cut)])
                after[cut] = scorer.score(arms.support_only)
        margins = {}
        if spec != self._baseline:
            baseline, its_leaky = self._fit(self._baseline)
            margins["clean"] = scorer.change(experiment.clean, baseline.clean)
            margins["support_only"] = scorer.change(leaky.support_only, its_leaky.support_only)
        return Run(
            scores={arm: scorer.score(output) for arm, output in outputs.items()},
            auroc={arm: a for arm, out in outputs.items() if (a := scorer.auroc(out)) is not None},
            effect=experiment.effect(leaky),
            after={name: after[frozenset(cut)] for name, cut in cuts.items()},
            margins=margins,
        )

    def _fit(self, spec: ModelSpec) -> tuple[Experiment, Arms]:
        if spec == self._baseline and self._baseline_fit:
            return self._baseline_fit
        leakers = [Hidden(placed.ref) for placed in self._trial.leakers]
        experiment = self._bench_of(spec).experiment(leakers)
        fit = experiment, experiment.without(())
        if spec == self._baseline:
            self._baseline_fit = fit
        return fit

    def _bench_of(self, spec: ModelSpec) -> Bench:
        if spec == self._baseline and self._bench:
            return self._bench
        trial = self._trial
        classes = trial.planted.labels.classes
        bench = Bench(spec, trial.reach, trial.sample, trial.tables, classes, self._seed)
        if spec == self._baseline:
            self._bench = bench
        return bench

    def _ranked(self, scores: Mapping[ColumnRef, float]) -> Columns:
        """Every reachable column, those that no sampled row showed last."""
        reach = self._trial.reach
        columns = [column for table in reach.routes for column in reach.columns(table)]
        # Leakers come last in their tables, so the order of the schema must not settle a tie.
        Random(self._seed).shuffle(columns)
        return tuple(sorted(columns, key=lambda column: -round(scores.get(column, -1e9), 6)))
