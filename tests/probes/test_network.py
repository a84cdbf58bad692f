from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from schemalint.engines.sql import to_micros
from schemalint.errors import ConfigError
from schemalint.model.predictor import ModelSpec
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import fetch_cells
from schemalint.probes.labels import build_labels
from schemalint.probes.model.bench import Bench
from schemalint.probes.model.encoder import Hidden, embed
from schemalint.probes.model.networks.cell_graph import CellGraphs
from schemalint.probes.model.networks.graph_network import GraphNetwork
from schemalint.probes.model.rankings.mixed_ridge_ig import MixedRidgeIG
from schemalint.probes.sampling import sample_neighbourhoods
from tests.databases import FORUM_KEYS, Database, forum
from tests.probes.test_encoder import shuffled
from tests.probes.test_model import LABELS, planted

SIZE = ColumnRef("posts", "size")


def benched(
    folder, tables, encoder="graph:width=16", task='target = "posts.y"', like=None, **change
):
    """The bench, and its seeds."""
    database = Database.write(folder, tables, f"{FORUM_KEYS}[tasks.t]\n{task}")
    with database.opened() as (engine, reach):
        reach.task = replace(reach.task, **change)
        labels = build_labels(engine, reach, 0)
        seeds = like or labels.sample(engine, 0)
        sample = sample_neighbourhoods(engine, reach, seeds, 0)
        cells = fetch_cells(engine, reach, sample)
    return Bench(ModelSpec.parse(encoder), reach, sample, cells, labels.classes, 0), seeds


def vectors(bench, *hidden):
    seeds = torch.arange(len(bench.embedding.values))
    return bench.mixer.without(bench.embedding.dimensions(hidden), seeds)


@pytest.mark.parametrize("target", ["y", "author", "topic"])
def test_the_target_never_reaches_the_network(tmp_path, target):
    tables, task = forum(2), f'target = "posts.{target}"\nhops = 3'
    before, seeds = benched(tmp_path / "a", tables, task=task)
    after, _ = benched(tmp_path / "b", shuffled(tables, target, 1), task=task, like=seeds)
    control, _ = benched(tmp_path / "c", shuffled(tables, "size", 1), task=task, like=seeds)

    assert torch.equal(vectors(before), vectors(after))
    assert not torch.equal(vectors(before), vectors(control))
    assert torch.equal(vectors(before, Hidden(SIZE)), vectors(control, Hidden(SIZE)))


def test_only_labels_known_by_then_reach_the_network(tmp_path):
    tables, target = forum(0, posts=150), ColumnRef("posts", "y")
    config = f'{FORUM_KEYS}[tasks.t]\ntarget = "posts.y"\nlabel_known_at = "judged"'
    reach, _, sample, cells = Database.write(tmp_path, tables, config).sampled()
    embedding, size = embed(reach, sample, cells), len(sample.seeds)
    graph = CellGraphs(reach, sample, cells, embedding).graph(
        torch.arange(size), torch.ones(size, len(embedding.blocks))
    )
    judged = np.array([to_micros(post["judged"]) for post in tables["posts"]])
    assert target not in graph.routes[0].cells
    compared = 0
    for near, nodes in zip(sample.routes, graph.routes, strict=True):
        if target in nodes.cells:
            known = (judged[near.row] <= sample.seeds.time[near.seed]) & ~near.is_tied
            assert nodes.cells[target].any(1).tolist() == known.tolist()
            compared += known.any() and not known.all()
    assert compared > 1


@pytest.mark.parametrize(
    "column", ["posts.size", "posts.judged", "members.rank", "posts.author", "stars.post"]
)
def test_hiding_a_column_equals_embedding_without_it(tmp_path, column):
    ref = ColumnRef(*column.split("."))
    full, seeds = benched(tmp_path / "a", forum(4))
    without, _ = benched(tmp_path / "b", forum(4), like=seeds, unread=frozenset([ref]))
    torch.testing.assert_close(vectors(full, Hidden(ref)), vectors(without))
    assert not torch.allclose(vectors(full), vectors(without))


def test_a_row_embeds_the_same_in_any_batch(tmp_path):
    bench, _ = benched(tmp_path, forum(4))
    some = torch.tensor([1, 7, 8, 30])
    alone = bench.mixer.without(bench.embedding.dimensions([]), some)
    torch.testing.assert_close(alone, vectors(bench)[some])


@pytest.mark.parametrize("target", ["y", "topic", "size"])
def test_attributions_add_up_and_a_hidden_column_gets_none(tmp_path, target):
    bench, seeds = benched(tmp_path, forum(2, posts=300), task=f'target = "posts.{target}"')
    rank, columns = ColumnRef("members", "rank"), bench.embedding.columns
    ridge_ig = MixedRidgeIG(bench.mixer, bench.embedding, seeds, bench.scorer.targets)
    gone, rows = bench.embedding.dimensions([Hidden(rank)]), ridge_ig.validation
    slopes, output = ridge_ig.slopes(gone), bench.scorer.targets.argmax(1)
    attributions = ridge_ig.attributions(gone, slopes, rows, output)

    moved = vectors(bench, Hidden(rank)) - vectors(bench, *map(Hidden, columns))
    change = (moved @ slopes).gather(1, output[:, None])[rows, 0]
    assert change.abs().mean() > 0.01
    assert (attributions.sum(1) - change).abs().max() < 0.02 * change.abs().max()
    assert attributions.any(0).tolist().count(True) > 5
    assert not attributions[:, columns.index(rank)].any()


@pytest.mark.parametrize("kind", LABELS)
def test_the_network_shows_a_planted_leak(tmp_path, kind):
    reach, labels, sample, cells = planted(tmp_path, kind, "b").sampled()
    bench = Bench(ModelSpec.parse("graph:depth=8"), reach, sample, cells, labels.classes, 0)
    leak = ColumnRef("t", "b")
    experiment = bench.experiment([Hidden(leak)])
    effect = experiment.effect(experiment.without(()))

    assert effect.inflation.low > 0 > effect.production.high
    assert torch.equal(experiment.without([Hidden(leak)]).matched, experiment.clean)
    for scores in (bench.ridge_ig(), bench.leave_one_out()):
        assert max(scores, key=scores.get) == leak


@pytest.mark.parametrize("encoder", [None, "graph:width=16"])
def test_the_rankings_read_no_query_row(tmp_path, encoder):
    reach, labels, sample, cells = planted(tmp_path, "binary", "b").sampled()
    seeds, table = sample.seeds, cells["t"]
    spoilt = {ref: replace(c, values=c.values.copy()) for ref, c in table.columns.items()}
    for column in spoilt.values():
        column.values[table.positions(sample.routes[0])[seeds.support :]] = 0.5
    y = seeds.y.copy()
    y[seeds.support :] = 0
    other = replace(sample, seeds=replace(seeds, y=y)), {"t": replace(table, columns=spoilt)}
    first, second = (
        Bench(ModelSpec.parse(encoder), reach, *rows, labels.classes, 0)
        for rows in ((sample, cells), other)
    )
    for ranking in (Bench.ridge_ig, Bench.mutual_information, Bench.leave_one_out):
        assert ranking(first) == ranking(second)


def test_a_checkpoint_gives_the_network_that_was_saved(tmp_path):
    torch.save(GraphNetwork(depth=3, width=8, seed=5).state_dict(), path := tmp_path / "net.pt")
    loaded, seeded, other = (
        vectors(benched(tmp_path / str(index), forum(1), f"graph:{options}")[0])
        for index, options in enumerate(
            [f"checkpoint={path}", "depth=3,width=8,seed=5", "depth=3,width=8,seed=6"]
        )
    )
    assert torch.equal(loaded, seeded)
    assert not torch.equal(loaded, other)
    with pytest.raises(ConfigError, match=r"depth 3 and width 8\. Leave out depth"):
        benched(tmp_path / "clash", forum(1), f"graph:depth=4,checkpoint={path}")


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_code_in_a_checkpoint_is_refused_and_not_run(tmp_path):
    torch.save({"cells": Touches(tmp_path / "ran")}, tmp_path / "net.pt")
    with pytest.raises(ConfigError, match="tensors only"):
        benched(tmp_path, forum(1), f"graph:checkpoint={tmp_path / 'net.pt'}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("torch.ones(1, 2)", "a row for each seed"),
        ("torch.rand(graph.seeds, 2)", "gives no gradient"),
        ("1 / 0", "failed with ZeroDivisionError"),
    ],
)
def test_a_broken_encoder_is_named(tmp_path, monkeypatch, body, message):
    (tmp_path / f"{tmp_path.name}.py").write_text(f"import torch\nencode = lambda graph: {body}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ConfigError, match=message):
        benched(tmp_path, forum(1), f"{tmp_path.name}:encode")[0].ridge_ig()
