"""Write the shop as a RelBench data set, leaks included: python build_relbench.py FOLDER"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import yaml
from build import build

TABLES = {
    "customers": {"pkey": "id", "time_col": "created_at"},
    "products": {"pkey": "id"},
    "orders": {
        "pkey": "id",
        "time_col": "created_at",
        "fkeys": {"customer_id": "customers", "product_id": "products"},
    },
    "refunds": {"pkey": "id", "fkeys": {"order_id": "orders"}},
    "invoices": {"pkey": "id", "time_col": "created_at", "fkeys": {"customer_id": "customers"}},
}
TASKS = {
    "order-returned": {
        "kind": "autocomplete",
        "task_type": "binary_classification",
        "entity_table": "orders",
        "target_col": "returned",
    },
    "customer-orders": {
        "kind": "forecast",
        "task_type": "regression",
        "entity_table": "customers",
        "entity_col": "customer_id",
        "target_col": "orders",
        "time_col": "timestamp",
        "timedelta": "60 days",
        "sql": """
            SELECT t.timestamp, c.id AS customer_id, count(o.id) AS orders
            FROM timestamps AS t
            JOIN customers AS c ON c.created_at <= t.timestamp
            LEFT JOIN orders AS o
              ON o.customer_id = c.id
              AND o.created_at > t.timestamp
              AND o.created_at <= t.timestamp + INTERVAL '{timedelta}'
            GROUP BY t.timestamp, c.id
        """,
    },
}


def write_manifest(folder: Path, **manifest: object) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    text = yaml.safe_dump({**manifest, "manifest_version": 1}, sort_keys=False)
    (folder / "manifest.yaml").write_text(text, encoding="utf-8")


def build_relbench(folder: Path) -> None:
    (folder / "db").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        build(Path(scratch))
        for name, table in TABLES.items():
            # RelBench counts keys from 0.
            keys = ", ".join(f"{key} - 1 AS {key}" for key in ["id", *table.get("fkeys", ())])
            rows = duckdb.read_csv(str(Path(scratch, f"{name}.csv"))).select(f"* REPLACE ({keys})")
            rows.write_parquet(str(folder / "db" / f"{name}.parquet"))
    splits = {"val_timestamp": "2024-07-01", "test_timestamp": "2024-09-15"}
    write_manifest(folder, name="shop", **splits, tables=TABLES)
    for name, task in TASKS.items():
        write_manifest(folder / "tasks" / name, name=name, **task)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build_relbench(Path(sys.argv[1]))
