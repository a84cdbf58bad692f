import tomllib

import pandas as pd
import pytest

import schemalint
from tests.engines.servers import PASSWORD
from tests.repair.shop import assert_history_is_as_of, build_shop, load_shop, run_script
from tests.repair.worlds import heats, treatments

pytestmark = pytest.mark.engines


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build_shop(tmp_path_factory.mktemp("shop"))


def loaded(server, shop):
    database = server.create()
    with server.admin(database) as connection:
        load_shop(shop, connection)
        if server.kind == "postgres":
            connection.exec_driver_sql("ANALYZE")
        else:
            connection.exec_driver_sql(f"GRANT SHOW VIEW ON {database}.* TO reader@'127.0.0.1'")
    return database


def test_the_views_of_a_live_database_run_there_and_pass(server, shop, tmp_path, monkeypatch):
    database = loaded(server, shop)
    monkeypatch.setenv("SHOP_URL", server.url(database))
    config = tomllib.loads((shop / "schemalint.toml").read_text())
    config["tasks"] = {"order-returned": config["tasks"]["order-returned"]}
    repair = schemalint.fix(server.url(database), config=config, output=tmp_path / "v", model=False)
    repair.assert_clean()
    texts = [str(repair), repair.to_json(), *(f.read_text() for f in repair.output.iterdir())]
    assert PASSWORD not in "".join(texts)

    with server.admin(database) as connection:
        run_script((repair.output / "views.sql").read_text(), connection)
        assert_history_is_as_of(shop, connection)
    schemalint.audit(config=repair.output / "schemalint.toml", model=False).assert_clean()


def test_the_views_that_come_with_a_copy_run_on_postgres(postgres, shop, tmp_path):
    repair = schemalint.fix(config=shop / "schemalint.toml", output=tmp_path / "v", model=False)
    with postgres.admin(loaded(postgres, shop)) as connection:
        run_script((repair.output / "views.sql").read_text(), connection)
        assert_history_is_as_of(shop, connection)


def test_views_from_ddl_spell_names_as_postgres_stores_them(postgres, tmp_path):
    ddl = """
        CREATE SCHEMA Sales;
        CREATE TABLE Sales.Buyers (Id int PRIMARY KEY, CreatedAt timestamptz NOT NULL);
        CREATE TABLE Sales."Order" (
            id int PRIMARY KEY, "buyerId" int REFERENCES Sales.Buyers,
            "createdAt" timestamp NOT NULL,
            "select" text, "it's ""odd""\" text, "shippedAt" date, Fraud boolean);
    """
    (tmp_path / "schema.sql").write_text(ddl)
    repair = schemalint.fix(
        tmp_path / "schema.sql", dialect="postgres", target="Order.Fraud", output=tmp_path / "v"
    )
    rows = postgres.run(
        ddl,
        """INSERT INTO sales."Order" VALUES (1, NULL, '2024-03-01 10:00', '', '', '2024-03-02')""",
        (repair.output / "views.sql").read_text(),
        "SELECT known_at::text FROM pit_Order_shippedAt",
        database=postgres.create(),
    )
    assert rows == [("2024-03-02 23:59:59",)]


def test_new_keys_and_masks_over_tables_that_declare_no_key(server, tmp_path):
    database = server.create()
    with server.admin(database) as connection:
        for name, rows in heats("place").items():
            pd.DataFrame(rows).to_sql(name, connection, index=False, method="multi")
    options = {"target": "runs.place", "model": False, "isolated": True}
    repair = schemalint.fix(server.url(database), output=tmp_path / "v", **options)
    repair.assert_clean()
    assert treatments(repair) == {"runs.points": "mask", "runs.id": "renumber"}
    with server.admin(database) as connection:
        run_script((repair.output / "views.sql").read_text(), connection)
    assert server.run(
        "SELECT count(*) FROM pit_runs r JOIN pit_runs_outcome o ON o.run_id = r.id "
        "WHERE o.points = 100 - r.place * r.place AND o.known_at > r.created_at",
        database=database,
    ) == [(1200,)]
