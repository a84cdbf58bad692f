import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from schemalint.engines.sql import to_micros
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import fetch_cells
from schemalint.probes.labels import build_labels
from schemalint.probes.model.encoder import Hidden, embed
from schemalint.probes.sampling import sample_neighbourhoods
from tests.databases import ENGINES, FORUM_KEYS, Database, forum


def embedded(folder, tables, task, engine="duckdb", seeds=None, unread=()):
    database = Database.write(folder, tables, f"{FORUM_KEYS}[tasks.t]\n{task}", engine)
    with database.opened() as (opened, reach):
        reach.task = replace(reach.task, unread=frozenset(unread))
        seeds = seeds or build_labels(opened, reach, 0).sample(opened, 0)
        sample = sample_neighbourhoods(opened, reach, seeds, 0)
        return embed(reach, sample, fetch_cells(opened, reach, sample)), seeds


def shuffled(tables, column, seed):
    values = [post[column] for post in tables["posts"]]
    random.Random(seed).shuffle(values)
    posts = [post | {column: value} for post, value in zip(tables["posts"], values, strict=True)]
    return tables | {"posts": posts}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("target", "hops"), [("y", 2), ("y", 3), ("author", 2), ("topic", 2)])
def test_the_target_reaches_no_embedding_by_any_path(tmp_path, engine, target, hops):
    tables, task = forum(hops), f'target = "posts.{target}"\nhops = {hops}'
    before, seeds = embedded(tmp_path / "a", tables, task, engine)
    after, _ = embedded(tmp_path / "b", shuffled(tables, target, 1), task, engine, seeds)
    control, _ = embedded(tmp_path / "c", shuffled(tables, "size", 1), task, engine, seeds)

    assert torch.equal(before.values, after.values)
    assert not torch.equal(before.values, control.values)


def test_with_a_known_at_time_only_labels_known_by_then_are_seen(tmp_path):
    tables = forum(0, posts=150)
    config = f'{FORUM_KEYS}[tasks.t]\ntarget = "posts.y"\nlabel_known_at = "judged"'
    reach, _, sample, cells = Database.write(tmp_path, tables, config).sampled()
    embedding, routes = embed(reach, sample, cells), {n.route: n for n in sample.routes}
    blocks = [block for block in embedding.blocks if block.column == reach.task.target]
    assert blocks
    assert not any(block.is_tied for block in blocks)

    values = [post["y"] for post in tables["posts"]]
    compared = 0
    for block in blocks:
        neighbours, means = routes[block.route], []
        for index, time in enumerate(sample.seeds.time):
            rows = neighbours.row[(neighbours.seed == index) & (neighbours.ties == block.ties)]
            known = [values[r] for r in rows if to_micros(tables["posts"][r]["judged"]) <= time]
            means.append(np.mean(known) if known else np.nan)
        any_known = ~np.isnan(means)
        present, level = embedding.values[:, block.start : block.stop].numpy().T
        np.testing.assert_allclose(present, any_known, atol=1e-6)
        # The level is the mean of the known labels, on the route's own scale.
        if len(set(np.array(means)[any_known])) > 1 and level.any():
            assert np.corrcoef(level[any_known], np.array(means)[any_known])[0, 1] > 0.99999
            compared += 1
    assert compared > 3


@pytest.mark.parametrize(
    "column",
    ["posts.size", "posts.topic", "posts.judged", "members.rank", "posts.author", "stars.post"],
)
def test_masking_a_column_equals_embedding_without_it(tmp_path, column):
    tables, task, ref = forum(4), 'target = "posts.y"', ColumnRef(*column.split("."))
    full, seeds = embedded(tmp_path / "full", tables, task)
    without, _ = embedded(tmp_path / "without", tables, task, seeds=seeds, unread=[ref])
    gone = full.dimensions([Hidden(ref)])

    assert gone.any()
    assert not full.without([Hidden(ref)])[:, gone].any()
    torch.testing.assert_close(full.without([Hidden(ref)])[:, ~gone], without.values)


def test_masking_on_ties_keeps_the_column_on_earlier_rows(tmp_path):
    embedding, _ = embedded(tmp_path, forum(4), 'target = "posts.y"')
    size = ColumnRef("posts", "size")
    masked = embedding.without([Hidden(size, on_ties_only=True)])
    kept = {
        (block.route.hops, block.is_tied): bool(masked[:, block.start : block.stop].any())
        for block in embedding.blocks
        if block.column == size
    }
    assert (kept[0, True], kept[2, True], kept[2, False]) == (False, False, True)
