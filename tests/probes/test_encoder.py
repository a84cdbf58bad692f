import random
from dataclasses import replace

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
    tables, task = forum(0, posts=150), 'target = "posts.y"\nlabel_known_at = "judged"'
    before, seeds = embedded(tmp_path / "before", tables, task)
    witnesses = 0
    for index in range(0, len(seeds), 15):
        # A swap leaves the scale alone, and moves only labels that this seed must not see.
        secret = [
            post
            for post in tables["posts"]
            if to_micros(post["judged"]) > seeds.time[index] or post["id"] == seeds.row[index]
        ]
        flipped = [
            post | {"y": 1 - post["y"]} if post in secret else post for post in tables["posts"]
        ]
        after, _ = embedded(tmp_path / str(index), tables | {"posts": flipped}, task, seeds=seeds)
        labels = before.dimensions([Hidden(ColumnRef("posts", "y"))])
        # The scale is learnt over all sampled rows, so compare which side of the mean each is on.
        single = [b for b in before.blocks if b.column.column == "y" and b.route.hops == 1]
        single = [b for b in single if not b.route.steps[0].to_children]
        for block in single:
            span = slice(block.start, block.stop)
            assert torch.equal(before.values[index, span].sign(), after.values[index, span].sign())
        witnesses += bool(before.values[index, labels].any())
    assert witnesses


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
