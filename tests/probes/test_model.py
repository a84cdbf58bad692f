import random

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score, mean_absolute_error, roc_auc_score

from schemalint.model.schema import ColumnRef
from schemalint.probes.labels import Seeds
from schemalint.probes.model.encoder import Hidden, embed
from schemalint.probes.model.head import FeatureMap
from schemalint.probes.model.rankings.ridge_ig import RidgeIG
from schemalint.probes.model.ridge import Ridge
from schemalint.probes.model.scoring import make_scorer
from schemalint.reports.json import report_json
from tests.databases import ENGINES, FORUM_KEYS, Database, day, forum

LABELS = {
    "binary": lambda signal: int(signal > 0),
    "multiclass": lambda signal: "low" if signal < -0.6 else "high" if signal > 0.6 else "mid",
    "regression": lambda signal: signal,
}


def planted(folder, kind, flagged, engine="duckdb"):
    """`a` is an honest predictor, `b` and `c` give the label away, and `d` is noise."""
    draw, rows = random.Random(0), []
    for i in range(1500):
        honest = draw.gauss(0, 1)
        signal = honest + draw.gauss(0, 1)
        b, c = (signal + draw.gauss(0, 0.05) for _ in range(2))
        row = {"id": i, "at": day(i / 5), "a": honest, "b": b, "c": c, "d": draw.random()}
        rows.append(row | {"y": LABELS[kind](signal)})
    config = f"""
        not_known = {[f"t.{column}" for column in flagged]}
        unread = {[f"t.{column}" for column in "bc" if column not in flagged]}
        [tables.t]
        time = "at"
        [tasks.t]
        target = "t.y"
    """
    return Database.write(folder, {"t": rows}, config, engine)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", LABELS)
def test_a_planted_leak_lowers_support_only_and_raises_matched(tmp_path, kind, engine):
    report = planted(tmp_path, kind, "b", engine).audit()
    [task], [leak] = report.tasks, report.leaks
    scores = task.model.scores

    assert task.type == kind
    assert scores["matched"] > scores["clean"] + 0.15
    assert scores["support_only"] < scores["clean"] - 0.1
    assert leak.effect.inflation.low > 0 > leak.effect.production.high
    assert {name: ranked[0] for name, ranked in task.model.rankings.items()} == dict.fromkeys(
        ["ridge-ig", "mi", "loco"], ColumnRef("t", "b")
    )
    assert task.model.ranking_after_removal[0] == ColumnRef("t", "a")


@pytest.mark.parametrize("kind", LABELS)
def test_a_noise_column_moves_neither_arm(tmp_path, kind):
    report = planted(tmp_path, kind, "d").audit()
    scores = report.tasks[0].model.scores
    assert scores["matched"] == pytest.approx(scores["clean"], abs=0.025)
    assert scores["support_only"] == pytest.approx(scores["clean"], abs=0.025)


def test_removal_takes_both_twins_and_leaves_the_harmless_column(tmp_path):
    model = planted(tmp_path, "regression", "bcd").audit().tasks[0].model
    gap = model.scores["matched"] - model.scores["clean"]

    assert {column.column for column in model.removed} == {"b", "c"}
    assert model.removal[0].recovery < 0.1 * gap
    assert model.removal[1].recovery > 0.9 * gap


def test_one_seed_gives_the_same_json_twice(tmp_path):
    config = f'not_known = ["posts.size"]\n{FORUM_KEYS}[tasks.t]\ntarget = "posts.y"'
    database = Database.write(tmp_path, forum(0, posts=600), config)
    first, again, other = (report_json(database.audit(seed=seed)) for seed in (3, 3, 4))
    assert first == again
    assert first.replace('"seed": 3', '"seed": 4') != other


@pytest.mark.parametrize("target", ["y", "topic", "size"])
def test_attributions_add_up_to_the_change_in_prediction(tmp_path, target):
    config = f'{FORUM_KEYS}[tasks.t]\ntarget = "posts.{target}"'
    reach, labels, sample, cells = Database.write(tmp_path, forum(2, posts=300), config).sampled()
    embedding = embed(reach, sample, cells)
    targets = make_scorer(sample.seeds, labels.classes, 0).targets
    ridge_ig = RidgeIG(embedding, sample.seeds, targets)
    rows, attributions = ridge_ig.validation, ridge_ig.attributions(ridge_ig.slopes())

    # An independent fit of the surrogate, predicting from real and from wholly masked cells.
    features = FeatureMap(embedding, targets[: (support := sample.seeds.support)], linear=True)
    ridge = Ridge(features(embedding.values[:support]), targets[:support], features.penalties)
    weights = ridge.weights(torch.zeros(len(features.penalties), dtype=torch.bool))
    full, null = (
        ridge.predict(features(embedding.without(hidden)[rows]), weights)
        for hidden in ([], [Hidden(column) for column in embedding.columns])
    )
    change = (full - null).gather(1, targets[rows].argmax(1, keepdim=True))[:, 0]
    assert change.abs().mean() > 0.01
    torch.testing.assert_close(attributions.sum(1), change, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("quarters", [1, 3])
def test_removing_features_equals_a_fresh_fit(quarters):
    generator = torch.Generator().manual_seed(0)
    features, targets = (torch.randn(200, width, generator=generator) for width in (30, 3))
    features[:, 1:] += features[:, :-1].clone()
    penalties, absent = torch.linspace(1, 50, 30), torch.arange(30) % 4 < quarters

    full, fresh = (
        Ridge(features, targets, penalties),
        Ridge(features[:, ~absent], targets, penalties[~absent]),
    )
    torch.testing.assert_close(
        full.predict(features, full.weights(absent)),
        fresh.predict(features[:, ~absent], fresh.weights(absent[~absent])),
    )


def seeds_with(y):
    index = np.arange(len(y))
    return Seeds(index, index, y.astype(float), index * 3 // len(y))


def test_class_scores_agree_with_scikit_learn():
    random_ = np.random.default_rng(0)
    y = np.tile(np.arange(3), 99)  # balanced, so the decision is the plain argmax
    scorer = make_scorer(seeds_with(y), 3, 0)
    outputs = np.eye(3)[y[198:]] + random_.normal(size=(99, 3))
    tied = outputs.round(1)

    assert scorer.score(torch.tensor(outputs).float()) == pytest.approx(
        f1_score(y[198:], outputs.argmax(1), average="macro")
    )
    assert scorer.auroc(torch.tensor(tied).float()) == pytest.approx(
        np.mean([roc_auc_score(y[198:] == c, tied[:, c]) for c in range(3)])
    )


def test_the_regression_score_is_skill_over_the_median():
    y = np.random.default_rng(0).normal(size=301)
    y[:2] = -9, 9
    scorer = make_scorer(seeds_with(y), 0, 0)
    support, query = y[:201], y[201:]
    guess = (query + np.median(support)) / 2

    outputs = (scorer.targets[201:].sinh() / 2).asinh()
    baseline = mean_absolute_error(query, np.full(100, np.median(support)))
    assert scorer.score(outputs) == pytest.approx(1 - mean_absolute_error(query, guess) / baseline)
