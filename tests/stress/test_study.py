import random

import pytest
from sklearn.metrics import average_precision_score

from schemalint.model.measurement import Change, Effect
from schemalint.model.schema import ColumnRef
from schemalint.model.study import Run
from schemalint.probes.stress import metrics

COLUMNS = tuple(ColumnRef("t", f"c{index}") for index in range(20))


def change(value, reach=0.01):
    return Change(value, value - reach, value + reach)


def run(leaky=0.4, after=0.55, margins=None, reach=0.01):
    effect = Effect(change(0.3), change(leaky - 0.6, reach), 0.5)
    scores = {"clean": 0.6, "support_only": leaky, "matched": 0.9}
    return Run(scores, {}, effect, {"ours": after}, margins or {})


@pytest.mark.parametrize("seed", range(5))
def test_auprc_agrees_with_scikit_learn(seed):
    leakers = random.Random(seed).sample(COLUMNS, 1 + seed)
    expected = average_precision_score([c in leakers for c in COLUMNS], range(20, 0, -1))
    assert metrics.ranking_quality([COLUMNS], leakers).auprc == pytest.approx(expected)


def test_a_leaker_that_is_not_ranked_counts_as_missed():
    quality = metrics.ranking_quality([COLUMNS[:10]], [COLUMNS[4], COLUMNS[15]])
    assert (quality.hit[3], quality.hit[5], quality.recall[10]) == (0, 1, 0.5)
    assert quality.auprc == pytest.approx(0.1)


def test_a_percentile_cut_takes_its_share_and_no_ties():
    scores = {column: float(index) for index, column in enumerate(COLUMNS)}
    assert metrics.above_percentile(scores, 90) == (COLUMNS[19], COLUMNS[18])
    assert metrics.above_percentile(dict.fromkeys(COLUMNS, 1.0), 80) == ()


@pytest.mark.parametrize(
    ("clean", "leaky", "compared", "survives"),
    [
        (0.1, -0.1, True, True),
        (-0.1, 0.005, True, False),
        (0.1, 0.2, True, None),
        (0.0, -0.1, False, None),
        (0.1, 0.0, False, None),
    ],
)
def test_a_reversal_is_strict(clean, leaky, compared, survives):
    margins = {"clean": change(clean), "support_only": change(leaky)}
    outcome = metrics.model_outcome([run(margins=margins)])
    assert outcome.is_compared == compared
    assert (outcome.reversal and outcome.reversal.survives) == survives


def test_overshooting_the_clean_score_is_no_recovery():
    assert metrics.model_outcome([run()]).recovery["ours"].closed == pytest.approx(0.75)
    assert metrics.model_outcome([run(after=0.9)]).recovery["ours"].gain == pytest.approx(-0.1)
    assert metrics.model_outcome([run(reach=0.3)]).recovery["ours"].closed is None


def test_repeats_that_disagree_widen_the_interval():
    assert metrics.pooled([change(0.1)] * 3).low == pytest.approx(0.09)
    assert not metrics.pooled([change(0.02), change(0.1), change(0.18)]).is_clear
