"""One model on one sample of rows: its experiments and its rankings of the columns."""

from collections.abc import Collection, Mapping

import torch
from torch import Tensor

from schemalint.errors import ConfigError, DataError
from schemalint.graph import Reach
from schemalint.model.predictor import COLUMN_MEANS, RIDGE, ModelSpec
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import SampledTable
from schemalint.probes.lazy import lazy
from schemalint.probes.model.arms import Experiment
from schemalint.probes.model.encoder import Hidden, embed
from schemalint.probes.model.head import Head, RidgeHead, learn_ridge
from schemalint.probes.model.networks.cell_graph import CellGraphs
from schemalint.probes.model.networks.mixer import Mixer, load_network
from schemalint.probes.model.rankings.leave_one_out import leave_one_column_out
from schemalint.probes.model.rankings.mixed_ridge_ig import MixedRidgeIG
from schemalint.probes.model.rankings.mutual_information import mutual_information
from schemalint.probes.model.rankings.ridge_ig import RidgeIG
from schemalint.probes.model.refit import Learn, Refitted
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
        _require(spec.device)
        self._learn: Learn | None = None
        if spec.head != RIDGE:
            from schemalint.probes.model.estimators import load_learner

            self._learn = load_learner(spec.head, classes, seed, spec.device)
        self.mixer: Mixer | None = None
        with threads(1):
            self.embedding = embed(reach, sample, tables)
            if not self.embedding.blocks:
                raise DataError(f"Task {reach.task.name} leaves a model no column to read.")
            self.scorer = make_scorer(sample.seeds, classes, seed)
            if spec.encoder != COLUMN_MEANS:
                network = load_network(spec.encoder, spec.device)
                graphs = CellGraphs(reach, sample, tables, self.embedding)
                self.mixer = Mixer(spec.encoder.name, network, graphs, self.embedding, spec.device)
        self._attributed: dict[frozenset[Hidden], Scores] = {}

    @threads(1)
    def experiment(self, candidates: Collection[Hidden]) -> Experiment:
        return Experiment(self.embedding, self._head, self.scorer, candidates)

    @threads(1)
    def ridge_experiment(self, candidates: Collection[Hidden]) -> Experiment:
        """The same encoder under the ridge head, for searches that take many fits."""
        return Experiment(self.embedding, self._ridge_head, self.scorer, candidates)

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

    @lazy
    def _head(self) -> Head:
        return self._refitted(self._learn) if self._learn else self._ridge_head

    @lazy
    def _ridge_head(self) -> Head:
        if self.mixer:
            return self._refitted(learn_ridge)
        support = self._seeds.support
        return RidgeHead(self.embedding, self.scorer.targets, support, slice(support, None))

    def _refitted(self, learn: Learn) -> Head:
        values = self.embedding.values

        def column_means(gone: Tensor, seeds: Tensor) -> Tensor:
            return values[seeds] * ~gone

        support, query = torch.arange(len(self._seeds)).tensor_split([self._seeds.support])
        encode = self.mixer.without if self.mixer else column_means
        return Refitted(encode, learn, self.scorer.targets, support, query)

    @lazy
    def _ridge_ig(self) -> RidgeIG | MixedRidgeIG:
        if self.mixer:
            return MixedRidgeIG(self.mixer, self.embedding, self._seeds, self.scorer.targets)
        return RidgeIG(self.embedding, self._seeds, self.scorer.targets)

    @lazy
    def _information(self) -> Scores:
        return mutual_information(self.embedding, self._seeds, self._classes)

    @lazy
    def _left_out(self) -> Scores:
        mixed = self.mixer.without if self.mixer else None
        return leave_one_column_out(self.embedding, self._seeds, self.scorer.targets, mixed)


def _require(device: str) -> None:
    kind, _, index = device.partition(":")
    if kind != "cpu" and int(index or 0) >= getattr(torch, kind).device_count():
        raise ConfigError(f"torch {torch.__version__} finds no device {device}. Use --device cpu.")
