import tomllib
from pathlib import Path

import duckdb
import pytest
import sqlglot
from sqlglot import exp

import schemalint
from tests.repair.shop import TABLES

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
