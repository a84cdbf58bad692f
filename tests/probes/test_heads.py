import os
import socket
import subprocess
import sys
import webbrowser
from dataclasses import asdict
from pathlib import Path
from typing import ClassVar

import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import one_hot

from schemalint.errors import ConfigError
from schemalint.model.predictor import ModelSpec
from schemalint.model.schema import ColumnRef
from schemalint.probes.model.bench import Bench
from schemalint.probes.model.encoder import Hidden
from schemalint.probes.model.estimators import load_learner
from schemalint.probes.model.estimators.foundation import download
from schemalint.probes.model.estimators.learner import Learner, Limits, Recipe
from tests.probes.test_model import LABELS, planted

PLUGINS = Path(__file__).parents[2] / "examples" / "plugins"


def effect_of_leak(folder, kind, spec):
    reach, labels, sample, cells = planted(folder, kind, "b").sampled()
    bench = Bench(spec, reach, sample, cells, labels.classes, 0)
    experiment = bench.experiment([Hidden(ColumnRef("t", "b"))])
    return experiment.effect(experiment.without(()))


def test_a_spec_names_what_differs_from_the_defaults():
    assert ModelSpec.parse() == ModelSpec.parse("column-means", "ridge") == ModelSpec()
    spec = ModelSpec.parse("graph:width=8,depth=2", "tabpfn:checkpoint=C:/weights/v2.ckpt")
    assert spec.name == "graph(depth=2,width=8)+tabpfn(v2.ckpt)"
    assert spec.head.checkpoint == "C:/weights/v2.ckpt"
    assert ModelSpec.parse(head="my.models:Head").head.is_imported


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"head": "tabfpn"}, "Did you mean tabpfn"),
        ({"head": ""}, "no head ''"),
        ({"encoder": "grahp:depth=4"}, "Did you mean graph"),
        ({"encoder": "graph:dept=4"}, "Did you mean depth"),
        ({"encoder": "graph:depth=0"}, "from 1 to 32"),
        ({"encoder": "graph:depth=4,depth=8"}, "once"),
        ({"head": "trees:checkpoint=x"}, "no option"),
        ({"device": "gpu"}, "no device gpu"),
    ],
)
def test_a_typo_is_an_error(given, message):
    with pytest.raises(ConfigError, match=message):
        ModelSpec.parse(**given)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"device": "cuda:99"}, "finds no device cuda:99"),
        ({"head": "tabicl:checkpoint=absent.ckpt"}, "no checkpoint at"),
        ({"head": f"tabpfn:checkpoint={__file__}"}, "The head tabpfn.* failed"),
        ({"head": "absent_module:Head"}, "PYTHONPATH"),
        ({"head": "sklearn.linear_model:Ridge"}, "needs fit and predict_proba"),
    ],
)
def test_a_model_that_cannot_run_is_an_error(tmp_path, given, message):
    with pytest.raises(ConfigError, match=message):
        effect_of_leak(tmp_path, "binary", ModelSpec.parse(**given))


@pytest.mark.parametrize("kind", LABELS)
def test_trees_show_a_planted_leak(tmp_path, kind):
    effect = effect_of_leak(tmp_path, kind, ModelSpec.parse(head="trees"))
    assert effect.inflation.low > 0 > effect.production.high


@pytest.mark.parametrize("kind", ["multiclass", "regression"])
def test_the_example_plugins_run_in_an_audit(tmp_path, monkeypatch, kind):
    monkeypatch.syspath_prepend(PLUGINS)
    report = planted(tmp_path, kind, "b").audit(
        encoder="my_models:RowSums", head="my_models:forest"
    )
    model = report.tasks[0].model
    assert (model.encoder, model.head) == ("my_models:RowSums", "my_models:forest")
    assert model.effect.inflation.low > 0
    assert model.rankings["ridge-ig"][0] == ColumnRef("t", "b")


class Counted(LogisticRegression):
    fits: ClassVar[list] = []

    def fit(self, x, y):
        self.fits.append((*x.shape, len(set(y))))
        return super().fit(x, y)


def test_an_audit_fits_a_slow_head_three_times_at_most_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(Counted, "fits", [])
    monkeypatch.setattr(sys.modules["sklearn"], "Counted", Counted, raising=False)
    report = planted(tmp_path, "binary", "bcd").audit(head="sklearn:Counted")
    assert len(report.leaks) == 3
    assert 2 <= len(Counted.fits) <= 3
    assert "are the ridge head's" in str(report.skipped)


def test_width_rows_and_classes_are_brought_within_the_limits(monkeypatch):
    monkeypatch.setattr(Counted, "fits", [])
    y = torch.cat([torch.arange(2000) % 24, torch.tensor([25])])  # 24 is absent, 25 is rare
    targets = one_hot(y).float()
    noise = torch.randn(len(y), 300, generator=torch.Generator().manual_seed(0))
    values = torch.cat([noise, 5 * targets], dim=1)
    recipe = Recipe(Counted, Limits(features=30, rows=400, classes=10))
    outputs = Learner("counted", recipe, 26, 0)(values, targets)(values)

    assert Counted.fits == [(400, 30, 10), (400, 30, 3)]
    assert (outputs.argmax(1) == y).float().mean() > 0.99
    assert not outputs[:, 24].any()
    assert outputs[-1, 25] > 0


def untrained(head, classifies):
    """A tiny network of the package's own architecture, in its checkpoint format."""
    torch.manual_seed(0)
    if head == "tabicl":
        from tabicl._model.tabicl import TabICL

        config = {"max_classes": 10 * classifies, "embed_dim": 16, "zero_init": False}
        config |= {f"{part}_num_blocks": 1 for part in ("col", "row", "icl")}
        config |= {f"{part}_nhead": 2 for part in ("col", "row", "icl")}
        return {"config": config, "state_dict": TabICL(**config).state_dict()}
    from tabpfn.architectures import tabpfn_v2

    config = tabpfn_v2.TabPFNV2Config(
        emsize=16, nlayers=1, nhead=2, max_num_classes=10 * classifies, num_buckets=20
    )
    state = tabpfn_v2.get_architecture(config).state_dict()
    state = {k: torch.randn_like(v) / 4 if v.dim() > 1 else v for k, v in state.items()}
    if not classifies:
        state["criterion.borders"] = torch.linspace(-3, 3, 21)
        state["criterion.losses_per_bucket"] = torch.zeros(20)
    return {"config": asdict(config), "state_dict": state}


@pytest.mark.parametrize("classes", [0, 2, 14])
@pytest.mark.parametrize("head", ["tabpfn", "tabicl"])
def test_the_real_packages_run_offline_beyond_their_limits(tmp_path, monkeypatch, head, classes):
    reached = []
    monkeypatch.setattr(socket.socket, "connect", lambda *a: reached.append(a))
    monkeypatch.setattr(webbrowser, "open", lambda *a: reached.append(a))
    # Under this name, TabPFN would ask for a login before a download.
    torch.save(untrained(head, classes > 0), path := tmp_path / "tiny-v2.5.ckpt")
    values = torch.randn(1060, 520)
    targets = one_hot(torch.arange(1040) % classes).float() if classes else values[:1040, :1]
    learn = load_learner(ModelSpec.parse(head=f"{head}:checkpoint={path}").head, classes, 0, "cpu")
    outputs = learn(values[:1040], targets)(values[1040:])

    assert outputs.shape == (20, classes or 1)
    assert outputs.std(0).min() > 0
    if classes:
        torch.testing.assert_close(outputs.sum(1), torch.ones(20))
    assert not reached


def test_missing_weights_are_an_error_that_says_what_to_fetch(tmp_path):
    script = """
from schemalint.errors import ConfigError
from schemalint.probes.model.estimators.foundation import download
for head in ("tabpfn", "tabicl"):
    try:
        download(head, True)
    except ConfigError as error:
        print(error)
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    said = subprocess.check_output(
        [sys.executable, "-c", script], env=offline, stdin=subprocess.DEVNULL, text=True
    )
    assert "Prior-Labs/TabPFN-v2-clf" in said
    assert "tabicl:checkpoint=PATH" in said


@pytest.mark.parametrize("head", ["tabpfn", "tabicl"])
def test_the_published_weights_show_a_planted_leak(tmp_path, head):
    try:
        download(head, True)
    except ConfigError as error:
        pytest.skip(str(error))
    assert effect_of_leak(tmp_path, "binary", ModelSpec.parse(head=head)).inflation.low > 0
