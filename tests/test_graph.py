import random

import pytest

from schemalint.graph import Reach, key_graph
from schemalint.model.route import Route, Sight, Step
from schemalint.model.schema import Column, ColumnRef, ForeignKey, Schema, Table, TableKind
from schemalint.model.task import ColumnLabel, TableLabel, Task


def table(name, *parents, dated=True):
    columns = ["id", "at", "y", *(f"{parent}_id" for parent in parents)]
    return Table(
        name,
        {column: Column(column) for column in columns},
        foreign_keys=[ForeignKey(name, (f"{parent}_id",), parent, ("id",)) for parent in parents],
        time_column="at" if dated else None,
    )


def schema_of(*tables):
    return Schema({table.name: table for table in tables})


def shop():
    return schema_of(
        table("region", dated=False),
        table("buyer", "region"),
        table("order", "buyer"),
        table("visit", "buyer"),
        table("line", "order", dated=False),
        table("parcel", "order"),
        table("scan", "parcel", dated=False),
    )


def reach(schema=None, entity="order", label=None, **settings):
    return Reach(schema or shop(), Task("t", entity, label or ColumnLabel("y"), **settings))


def sights(found):
    return {name: found.route(name).sight for name in found.routes}


def test_sight_of_each_table():
    assert sights(reach()) == {
        "order": Sight.PREDICTED,
        "buyer": Sight.EARLIER,
        "visit": Sight.EARLIER,
        "region": Sight.UNFILTERED,
        "line": Sight.UNFILTERED,
        "parcel": Sight.TIES_ONLY,
        "scan": Sight.TIES_ONLY,
    }
    assert not reach().is_visible("parcel")


def test_siblings_are_a_second_sight_of_the_entity():
    routes = reach().routes["order"]
    assert [(route.sight, route.tables) for route in routes] == [
        (Sight.PREDICTED, ["order"]),
        (Sight.EARLIER, ["order", "buyer", "order"]),
    ]


def test_hops_bound_the_walk():
    assert set(reach(hops=0).routes) == {"order"}
    assert set(reach(hops=1).routes) == {"order", "buyer", "line", "parcel"}


def test_a_longer_route_can_show_more():
    route = reach(hops=3).route("parcel")
    assert (route.sight, route.tables) == (Sight.EARLIER, ["order", "buyer", "order", "parcel"])


def test_a_later_prediction_sees_children():
    assert reach(prediction_time="packed_at").route("parcel").sight == Sight.EARLIER
    forecast = reach(label=TableLabel(("id",), "t", "label"))
    assert forecast.route("parcel").sight == Sight.EARLIER


def test_nothing_is_filtered_without_a_prediction_time():
    found = reach(entity="line")
    assert not found.is_timed
    assert set(sights(found).values()) == {Sight.PREDICTED, Sight.UNFILTERED}


def test_what_the_model_does_not_read_is_not_followed():
    beyond = {"buyer", "visit", "region"}
    assert beyond.isdisjoint(reach(unread_tables=frozenset({"buyer"})).routes)
    assert beyond.isdisjoint(reach(unread=frozenset({ColumnRef("order", "buyer_id")})).routes)
    assert beyond.isdisjoint(reach(label=ColumnLabel("buyer_id")).routes)


def test_columns_leave_out_the_target_and_the_unread():
    found = reach(unread=frozenset({ColumnRef("order", "at")}))
    assert [ref.column for ref in found.columns("order")] == ["id", "buyer_id"]


def test_partitions_and_missing_tables_are_no_nodes():
    schema = schema_of(table("a", "gone"), table("a_2020", "a"))
    schema.tables["a_2020"].kind = TableKind.PARTITION
    graph = key_graph(schema)
    assert (list(graph.nodes), list(graph.edges)) == (["a"], [])


def test_a_dense_cycle_ends():
    names = [f"t{index}" for index in range(8)]
    found = reach(schema_of(*(table(name, *names) for name in names)), "t0", hops=50)
    assert set(found.routes) == set(names)


@pytest.mark.parametrize("seed", range(20))
def test_the_walk_agrees_with_trying_every_path(seed):
    draw, names = random.Random(seed), list("abcdef")
    tables = [
        table(n, *draw.sample(names, draw.randrange(3)), dated=draw.random() < 0.7) for n in names
    ]
    found = reach(schema_of(*tables), "a", hops=4)
    shortest, routes = {}, [Route("a")]
    for route in routes:
        shortest.setdefault((route.table, route.sight), route.hops)
        if route.hops < 4:
            steps = found.steps_after(route.table, route.steps[-1] if route.steps else None)
            routes += [found.extend(route, step) for step in steps]
    assert {(r.table, r.sight): r.hops for rs in found.routes.values() for r in rs} == shortest


@pytest.mark.parametrize("shape", ["hub", "dense"])
def test_work_is_linear_in_the_keys(shape, monkeypatch):
    names = [f"t{index}" for index in range(400 if shape == "hub" else 20)]
    schema = schema_of(*(table(name, *(names[:1] if shape == "hub" else names)) for name in names))
    tried, can_follow = [], Step.can_follow
    monkeypatch.setattr(Step, "can_follow", lambda *args: tried.append(1) or can_follow(*args))
    assert set(reach(schema, "t1", hops=4).routes) == set(names)
    assert len(tried) < 20 * 400
