import random
from itertools import product

import pytest

from schemalint import api
from schemalint.errors import SourceError
from tests.databases import ENGINES, Database, day

CONFIG = """
[tables.orders]
primary_key = {key}
time = "placed"
[tasks.y]
target = "orders.y"
"""


def orders(size=200):
    draw = random.Random(0)
    return [
        {
            "id": i,
            "code": f"o'{i % 20}",
            "lot": i // 20,
            "placed": day(i / 7),
            "price": draw.random() * 100,
            "state": draw.choice(["a", "b", "c", None]),
            "views": draw.randrange(50),
            "y": draw.randrange(2),
        }
        for i in range(size)
    ]


def audit(folder, old, new, engines=("duckdb", "duckdb"), key='"id"'):
    Database.write(folder / "old", {"orders": old}, "", engines[0])
    db = Database.write(folder / "new", {"orders": new}, CONFIG.format(key=key), engines[1])
    report = db.audit(model=False, select=["changed-cell"], previous=folder / "old/data")
    hits = {
        f.columns[0].column: sum(hit for hit, _ in f.evidence[0].counts.values())
        for f in report.findings
    }
    return hits, [item.why for item in report.skipped if "changed" in item.what]


@pytest.mark.parametrize("key", ['"id"', '["code", "lot"]'])
@pytest.mark.parametrize("engines", [*product(ENGINES, ENGINES)])
def test_changes_are_found_and_spellings_are_not(engines, key, tmp_path):
    old, new = orders(150), orders()
    for row in old:
        row["price"] = round(row["price"], 3)
        row["placed"] = row["placed"].replace(microsecond=0)
    old[3]["state"], new[3]["state"] = None, "b"
    for row in new[140:]:
        row["views"] += 1
        row["y"] = 1 - row["y"]
    assert audit(tmp_path, old, new, engines, key) == ({"state": 1, "views": 10}, [])


def test_a_small_change_to_a_float_counts(tmp_path):
    old, new = orders(), orders()
    new[5]["price"] += 0.001
    assert audit(tmp_path, old, new) == ({"price": 1}, [])


def test_the_newest_rows_of_a_large_table_are_compared(tmp_path):
    old, new = orders(9000), orders(9000)
    for row in new[-30:]:
        row["views"] += 1
    assert audit(tmp_path, old, new) == ({"views": 30}, [])


@pytest.mark.parametrize("renumber", [lambda i: i * 7 % 200, lambda i: i + (i > 150), lambda i: ~i])
def test_renumbered_keys_are_skipped(renumber, tmp_path):
    old = [row | {"id": renumber(row["id"])} for row in orders()]
    assert audit(tmp_path, old, orders()) == ({}, ["its keys name other rows in the older export"])


def test_without_an_older_export_the_check_is_listed_once(tmp_path):
    config = CONFIG.format(key='"id"') + '[tasks.views]\ntarget = "orders.views"'
    db = Database.write(tmp_path, {"orders": orders()}, config)
    assert [item.what for item in db.audit(model=False).skipped].count("changed-cell") == 1
    ddl = tmp_path / "old.sql"
    ddl.write_text("CREATE TABLE orders (id int)")
    with pytest.raises(SourceError, match="--previous needs rows"):
        db.audit(previous=ddl)
    for source in (ddl, str(ddl)):
        assert list(api.check(source, isolated=True).schema.tables) == ["orders"]
