"""One model on one sample of rows: its experiments and its rankings of the columns."""

from collections.abc import Collection, Mapping
from functools import cached_property

from schemalint.errors import DataError
from schemalint.graph import Reach
from schemalint.model.predictor import ModelSpec
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import SampledTable
from schemalint.probes.model.arms import Experiment
from schemalint.probes.model.encoder import Hidden, embed
from schemalint.probes.model.rankings.leave_one_out import leave_one_column_out
from schemalint.probes.model.rankings.mutual_information import mutual_information
from schemalint.probes.model.rankings.ridge_ig import RidgeIG
from schemalint.probes.model.scoring import make_scorer
from schemalint.probes.model.threads import threads
from schemalint.probes.sampling import Neighbourhoods

Scores = dict[ColumnRef, float]


class Bench:
    """The rankings read support rows only, and each is computed once."""

    def __init__(
        self,
        spec: ModelSpec,
        reach: Reach,
        sample: Neighbourhoods,
        tables: Mapping[str, SampledTable],
        classes: int,
        seed: int,
    ) -> None:
        self.spec, self._seeds, self._classes = spec, sample.seeds, classes
        with threads(1):
            self.embedding = embed(reach, sample, tables)
            if not self.embedding.blocks:
                raise DataError(f"Task {reach.task.name} leaves a model no column to read.")
            self.scorer = make_scorer(sample.seeds, classes, seed)
        self._attributed: dict[frozenset[Hidden], Scores] = {}

    @threads(1)
    def experiment(self, candidates: Collection[Hidden]) -> Experiment:
        return Experiment(self.embedding, self.scorer, candidates)

    @threads(1)
    def ridge_ig(self, removed: Collection[Hidden] = ()) -> Scores:
        if (key := frozenset(removed)) not in self._attributed:
            self._attributed[key] = self._ridge_ig.scores(key)
        return dict(self._attributed[key])

    def mutual_information(self) -> Scores:
        return dict(self._information)

    @threads(1)
    def leave_one_out(self) -> Scores:
        return dict(self._left_out)

    @cached_property
    def _ridge_ig(self) -> RidgeIG:
        return RidgeIG(self.embedding, self._seeds, self.scorer.targets)

    @cached_property
    def _information(self) -> Scores:
        return mutual_information(self.embedding, self._seeds, self._classes)

    @cached_property
    def _left_out(self) -> Scores:
        return leave_one_column_out(self.embedding, self._seeds, self.scorer.targets)
