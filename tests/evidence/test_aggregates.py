import random
import sqlite3
from contextlib import closing
from datetime import timedelta
from statistics import mean

import duckdb
import pytest

from tests.databases import ENGINES
from tests.evidence.worlds import CHILD, SHOP, add, audit, finding_on, leaks, shop

FOLDS = {
    "the number of its c": len,
    "whether it has c": lambda rows: int(bool(rows)),
    "its c with a certain value in k": lambda rows: sum(row["k"] == "up" for row in rows),
    "less those with another": lambda rows: sum({"up": 1, "down": -1}.get(r["k"], 0) for r in rows),
    "the sum of v": lambda rows: sum(row["v"] for row in rows),
    "the mean of v": lambda rows: round(mean(row["v"] for row in rows), 2) if rows else None,
    "the maximum of v": lambda rows: max((row["v"] for row in rows), default=None),
}


def with_children(sign=1):
    tables, draw = shop(), random.Random(2)
    tables["c"] = [
        {
            "t": row["id"],
            "at": row["at"] + sign * timedelta(seconds=draw.randrange(60, 10**6)),
            "k": draw.choice(["up", "up", "down", "flag"]),
            "v": draw.randrange(1, 1000) / 10,
        }
        for row in tables["t"]
        for _ in range(draw.choice([0, 0, 1, 2, 3, 5, 8]))
    ]
    return tables, lambda row: [child for child in tables["c"] if child["t"] == row["id"]]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("fold", FOLDS)
def test_an_aggregate_over_all_time_is_an_error(tmp_path, engine, fold):
    tables, children = with_children()
    add(tables["t"], x=lambda row, _: FOLDS[fold](children(row)))
    report = audit(tmp_path, tables, SHOP + CHILD, engine)

    assert leaks(report) == {"t.x": ("recomputed-aggregate", "error")}
    assert f"{fold} over " in finding_on(report, "t.x").evidence[0].summary


@pytest.mark.parametrize("engine", ENGINES)
def test_the_sql_of_the_evidence_gives_its_counts_on_the_bare_tables(tmp_path, engine):
    tables, children = with_children()
    add(tables["t"], x=lambda row, _: len(children(row)), z=lambda row, _: 1 - row["y"])
    report = audit(tmp_path, tables, SHOP + CHILD, engine)
    database = sqlite3.connect(tmp_path / "data") if engine == "sqlite" else duckdb.connect()
    with closing(database):
        for name in tables if engine == "duckdb" else ():
            database.execute(f"CREATE VIEW {name} AS FROM '{tmp_path}/data/{name}.parquet'")
        for column in ("t.x", "t.z"):
            evidence = finding_on(report, column).evidence[0]
            rows = database.execute(evidence.sql).fetchall()
            assert [(hits, size) for _, hits, size, _ in rows] == list(evidence.counts.values())
            assert list(evidence.counts) == ["train", "validation", "test"]


def test_a_count_that_was_complete_by_the_prediction_is_cleared(tmp_path):
    tables, children = with_children(sign=-1)
    add(tables["t"], view_count=lambda row, _: len(children(row)))
    report = audit(tmp_path, tables, SHOP + CHILD)
    assert not report.leaks
    assert "was complete" in finding_on(report, "t.view_count").evidence[-1].summary


def test_a_count_frozen_at_insert_passes(tmp_path):
    tables = shop()
    add(tables["t"], x=lambda row, _: sum(r["p"] == row["p"] for r in tables["t"][: row["id"]]))
    assert leaks(audit(tmp_path, tables, SHOP)) == {}


def test_a_value_that_children_copy_passes(tmp_path):
    tables, _ = with_children()
    add(tables["c"], a=lambda row, _: tables["t"][row["t"]]["a"])
    assert leaks(audit(tmp_path, tables, SHOP + CHILD)) == {}


def test_an_amount_that_children_pay_off_passes(tmp_path):
    tables, children = with_children()
    tables["t"] = [row for row in tables["t"] if children(row) or row["id"] > 860]
    add(tables["t"], x=lambda row, draw: sum(c["v"] for c in children(row)) or draw.uniform(5, 99))
    assert leaks(audit(tmp_path, tables, SHOP + CHILD)) == {}
