import numpy as np
import pytest

from schemalint.engines.sql import to_micros
from schemalint.probes import links
from schemalint.probes.links import FANOUT
from tests.databases import ENGINES, FORUM_KEYS, Database, forum

TASK = '[tasks.t]\ntarget = "posts.y"\n'
TIMES = {"members": "joined", "posts": "at", "stars": "at"}


def by_row_id(tables, engine):
    """Keyless tables are numbered from 0 in a Parquet file and from 1 in SQLite."""
    first = 1 if engine == "sqlite" else 0
    return {
        name: {row.get("id", place + first): row for place, row in enumerate(rows)}
        for name, rows in tables.items()
    }


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("ties", ["true", "false"])
@pytest.mark.parametrize("seed", range(3))
def test_each_hop_gives_the_latest_rows_that_are_no_later_than_the_seed(
    tmp_path, engine, ties, seed
):
    tables = forum(seed)
    database = Database.write(tmp_path, tables, f"ties = {ties}\n{FORUM_KEYS}{TASK}", engine)
    _, _, sample, _ = database.sampled(seed)
    rows = by_row_id(tables, engine)
    by_steps = {neighbours.route.steps: neighbours for neighbours in sample.routes}
    capped = 0

    for far in sample.routes[1:]:
        step, near = far.route.steps[-1], by_steps[far.route.steps[:-1]]
        [(source, destination)], clock = step.column_pairs, TIMES.get(step.destination)
        for entry, (seed_index, row) in enumerate(zip(near.seed, near.row, strict=True)):
            limit = sample.seeds.time[seed_index] - (ties == "false")
            key = rows[step.source][row][source]
            visible = {
                number: to_micros(other[clock]) if clock else 0
                for number, other in rows[step.destination].items()
                if key is not None and other[destination] == key
                if not clock or (other[clock] and to_micros(other[clock]) <= limit)
            }
            sampled = far.row[far.via == entry].tolist()
            assert len(set(sampled)) == len(sampled)
            assert set(sampled) <= set(visible)
            assert sorted(visible[n] for n in sampled) == sorted(visible.values())[-FANOUT:]
            capped += len(visible) > FANOUT
    assert capped
    assert {neighbours.route.table for neighbours in sample.routes} == set(tables)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("ties", ["true", "false"])
def test_the_database_picks_the_same_rows_where_links_are_too_many_to_fetch(
    tmp_path, monkeypatch, engine, ties
):
    database = Database.write(
        tmp_path, forum(0, days=4), f"ties = {ties}\n{FORUM_KEYS}{TASK}", engine
    )
    fetched = database.sampled(7)[2]
    monkeypatch.setattr(links, "MOST_LINKS", 0)
    for one, other in zip(fetched.routes, database.sampled(7)[2].routes, strict=True):
        assert one.route == other.route
        for field in ("seed", "row", "time", "via", "ties"):
            np.testing.assert_array_equal(getattr(one, field), getattr(other, field))


def test_both_engines_draw_the_same_seeds_and_keyed_neighbours(tmp_path):
    samples = [
        Database.write(tmp_path / engine, forum(1), FORUM_KEYS + TASK, engine).sampled()[2]
        for engine in ENGINES
    ]
    for one, other in zip(*(sample.routes for sample in samples), strict=True):
        if set(one.route.tables) <= {"posts", "members"}:
            assert one.route == other.route
            np.testing.assert_array_equal(one.row, other.row)


@pytest.mark.parametrize("engine", ENGINES)
def test_text_and_composite_keys_and_hostile_names(tmp_path, engine):
    parent, column = 'sh"op; --', "re'gion ]"
    tables = {
        parent: [{column: r, "code": c, "size": r + str(c)} for r in "ab" for c in range(3)],
        "sales": [{"r": "ab"[i % 2], "c": i % 3, "y": i % 5 < 2} for i in range(60)],
    }
    config = f"""
        [tables.'{parent}']
        primary_key = ["{column}", "code"]
        [tables.sales]
        foreign_keys = [{{ columns = ["r", "c"], references = '{parent}' }}]
        [tasks.t]
        target = "sales.y"
    """
    _, _, sample, cells = Database.write(tmp_path, tables, config, engine).sampled()
    shops = sample.routes[1]
    sizes = cells[parent].columns[parent, "size"]
    got = [sizes.texts[int(code)] for code in sizes.values[cells[parent].positions(shops)]]
    sales = by_row_id(tables, engine)["sales"]
    assert got == [f"{sales[row]['r']}{sales[row]['c']}" for row in sample.seeds.row]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("entity", ["posts", "notes"])
def test_a_polymorphic_key_links_only_its_own_kind_of_owner(tmp_path, engine, entity):
    tables = {
        "posts": [{"id": i, "y": i % 2} for i in range(60)],
        "notes": [
            {"id": i, "owner_id": i // 2, "owner_type": ["Po'st", "Photo"][i % 2], "y": i % 3 == 0}
            for i in range(120)
        ],
    }
    config = f"""
        [tables.notes]
        foreign_keys = [{{ columns = ["owner_id", "owner_type=Po'st"], references = "posts" }}]
        [tasks.t]
        target = "{entity}.y"
    """
    sample = Database.write(tmp_path, tables, config, engine).sampled()[2]
    own, far = sample.seeds.row.tolist(), sample.routes[1]
    linked = {(own[seed], row) for seed, row in zip(far.seed, far.row.tolist(), strict=True)}
    if entity == "posts":
        assert linked == {(post, post * 2) for post in own}
    else:
        assert linked == {(note, note // 2) for note in own if note % 2 == 0}
