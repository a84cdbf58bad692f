"""The shop example, and its customers' returns counted the slow way."""

import runpy
import shutil
from pathlib import Path

import pandas as pd
import sqlalchemy

EXAMPLE = Path(__file__).parents[2] / "examples" / "shop"
TABLES = ("customers", "products", "orders", "refunds", "invoices")

# What a model sees when it reads only the rows dated up to each order.
AS_OF_EACH_ORDER = """
    SELECT o.id, (
        SELECT h.total_returns FROM pit_customers_total_returns_history h
        WHERE h.customer_id = o.customer_id AND {known} <= {now} ORDER BY h.known_at DESC LIMIT 1)
    FROM pit_orders o WHERE o.id <= 1500 OR o.id > 3700"""


def build_shop(folder):
    for name in ("schema.sql", "schemalint.toml"):
        shutil.copy(EXAMPLE / name, folder)
    runpy.run_path(EXAMPLE / "build.py")["build"](folder / "data")
    return folder


def read(folder, table):
    frame = pd.read_csv(folder / "data" / f"{table}.csv")
    return frame.assign(**{c: pd.to_datetime(frame[c]) for c in frame if c.endswith("_at")})


def load_shop(folder, connection):
    script = (folder / "schema.sql").read_text()
    if connection.dialect.name == "mysql":
        script = script.replace("timestamp", "datetime")
    run_script(script, connection)
    for table in TABLES:
        read(folder, table).to_sql(
            table, connection, if_exists="append", index=False, method="multi", chunksize=500
        )


def run_script(script, connection):
    for statement in filter(str.strip, script.split(";\n")):
        connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


def returns_before_each_order(folder):
    orders = list(read(folder, "orders").itertuples())
    returns = {}
    for order in orders:
        if order.returned:
            returns.setdefault(order.customer_id, []).append(order.returned_at)
    return {
        order.id: sum(time <= order.created_at for time in returns.get(order.customer_id, ()))
        for order in orders
    }


def assert_history_is_as_of(folder, connection):
    times = {"known": "h.known_at", "now": "o.created_at"}
    if connection.dialect.name == "sqlite":
        times = {name: f"julianday({time})" for name, time in times.items()}
    found = dict(connection.execute(sqlalchemy.text(AS_OF_EACH_ORDER.format(**times))).all())
    expected = returns_before_each_order(folder)
    assert len(found) == 1800
    assert max(found.values()) > 5
    assert found == {order: expected[order] for order in found}
