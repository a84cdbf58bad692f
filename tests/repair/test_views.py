import random
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

import schemalint
from tests.databases import write_sqlite
from tests.repair.shop import TABLES
from tests.repair.worlds import heats, parcels

CASES = sorted((Path(__file__).parents[2] / "benchmarks/static_cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_views_over_ddl_parse_in_its_dialect_and_pass_the_check(case, tmp_path):
    expected = tomllib.loads((case / "expected.toml").read_text())
    for name, task in expected["tasks"].items():
        options = {"dialect": expected["dialect"], "target": task["target"], "isolated": True}
        repair = schemalint.fix(case / "schema.sql", output=tmp_path / name, **options)
        again = schemalint.check(config=repair.output / "schemalint.toml")
        again.assert_clean()
        script = (repair.output / "views.sql").read_text().replace("\nGO", "")
        assert all(
            isinstance(each, exp.Create) for each in sqlglot.parse(script, expected["dialect"])
        )

        def has(column, views=again.schema.tables):
            table, _, column = column.partition(".")
            return f"pit_{table}" in views and column in views[f"pit_{table}"].columns

        assert [column for column in task["safe"] if not has(column)] == []
        hidden = [c for change in repair.changes for c in change.columns]
        assert not any(has(str(column)) for column in hidden)


def test_views_run_in_a_duckdb_file_with_a_schema_of_its_own(shop, tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as database:
        database.execute("CREATE SCHEMA sales")
        for table in TABLES:
            database.execute(f"CREATE TABLE sales.{table} AS FROM '{shop}/data/{table}.csv'")
    options = {"target": "orders.returned", "model": False, "isolated": True}
    repair = schemalint.fix(tmp_path / "shop.duckdb", output=tmp_path / "out", **options)
    repair.assert_clean()
    with duckdb.connect(tmp_path / "shop.duckdb") as database:
        database.execute((repair.output / "views.sql").read_text())
        [(moved, returns)] = database.execute(
            "SELECT count(*), (SELECT count(returned_at) FROM sales.orders) "
            "FROM pit_orders_returned_at"
        ).fetchall()
    assert moved == returns > 0
    schemalint.audit(config=repair.output / "schemalint.toml", model=False).assert_clean()


def test_a_duckdb_file_may_hold_the_zoned_times_of_pandas(tmp_path):
    frame = pd.DataFrame(parcels(random.Random(0))["parcels"])
    for name in (name for name in frame if name.endswith("_at")):
        frame[name] = frame[name].dt.tz_localize("Asia/Tokyo").dt.as_unit("ns")
    frame.to_parquet(tmp_path / "parcels.parquet")
    with duckdb.connect(path := tmp_path / "parcels.duckdb") as database:
        database.execute(f"CREATE TABLE parcels AS FROM '{tmp_path}/parcels.parquet'")
        database.execute("CREATE TABLE depots AS SELECT DISTINCT depot_id AS id FROM parcels")
    options = {"target": "parcels.heavy", "model": False, "isolated": True}
    repair = schemalint.fix(path, output=tmp_path / "out", **options)
    repair.assert_clean()
    with duckdb.connect(path) as database:
        database.execute((repair.output / "views.sql").read_text())
        shipped = database.sql("SELECT count(known_at) FROM pit_parcels_shipped_at").fetchall()
    assert shipped == [(frame.shipped_at.count(),)]


def test_sqlites_text_stamps_are_delayed_and_a_second_fix_adds_no_view(tmp_path):
    ddl = """
        CREATE TABLE buyers (id INTEGER PRIMARY KEY);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer_id INTEGER REFERENCES buyers,
            created_at TEXT NOT NULL, shipped_at TEXT, gift INTEGER);"""
    (path := tmp_path / "schema.sql").write_text(ddl)
    first = schemalint.fix(path, dialect="sqlite", target="orders.gift", output=tmp_path / "a")
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(ddl + (first.output / "views.sql").read_text())
        database.execute("INSERT INTO orders VALUES (1, 1, '2024-03-01T10:00', '2024-03-02', 0)")
        known = database.execute("SELECT known_at FROM pit_orders_shipped_at").fetchall()
    assert known == [("2024-03-02 23:59:59.000",)]
    second = schemalint.fix(config=first.output / "schemalint.toml", output=tmp_path / "b")
    second.assert_clean()
    assert "CREATE" not in (second.output / "views.sql").read_text()


def test_a_column_that_its_comment_clears_stays_though_the_view_has_no_comment(tmp_path):
    (tmp_path / "schema.sql").write_text(
        """CREATE TABLE orders (id int PRIMARY KEY, created_at timestamp NOT NULL, fraud boolean,
        refund_amount numeric, -- at the time of the order
        updated_at timestamp);"""
    )
    options = {"target": "orders.fraud", "dialect": "postgres", "isolated": True}
    repair = schemalint.fix(tmp_path / "schema.sql", output=tmp_path / "out", **options)
    repair.assert_clean()
    assert set(repair.after.schema.tables["pit_orders"].columns) >= {"refund_amount", "fraud"}
    assert any("suppresses guesses about orders.refund_amount" in note for note in repair.notes)


def test_renumbered_views_pass_once_they_are_created(tmp_path):
    write_sqlite(file := tmp_path / "runs.db", heats("place"))
    options = {"target": "runs.place", "model": False, "isolated": True}
    repair = schemalint.fix(file, output=tmp_path / "out", **options)
    assert {change.treatment for change in repair.changes} == {"mask", "renumber"}
    with closing(sqlite3.connect(file)) as database:
        database.executescript((repair.output / "views.sql").read_text())
    schemalint.audit(config=repair.output / "schemalint.toml", model=False).assert_clean()
