"""Names that SQL, globs and our own aliases could trip over."""

import random

import pytest

import schemalint
from tests.databases import Database, day

LONG = "ü" * 30


@pytest.mark.parametrize(
    ("engine", "parent", "child", "key", "link", "figure", "clock"),
    [
        ("duckdb", "r", "e", "amount", "figure", "changed_at", "known_at_"),
        ("sqlite", "p", "c", "changed_at", "key_0", "known_at", "r"),
        ("duckdb", "it's a.b", 'order "x"', "select", "a.b", "n[1]*", "from; --"),
        ("sqlite", LONG, LONG + "s", "id", LONG, LONG + "n", LONG + "t"),
    ],
)
def test_any_name_gives_a_repair_that_passes(
    tmp_path, engine, parent, child, key, link, figure, clock
):
    draw = random.Random(0)
    rows = [
        {
            "no": i,
            link: draw.randrange(50),
            clock: day(i / 3 + draw.random() / 4),
            "y": draw.random(),
        }
        for i in range(600)
    ]
    for row in rows:
        row[f"{clock} closed"] = (
            day(row["no"] / 3 + 1 + 9 * draw.random()) if row["no"] < 570 else None
        )
    parents = [{key: i, figure: sum(row[link] == i for row in rows)} for i in range(50)]
    Database.write(tmp_path, {parent: parents, child: rows}, "", engine)
    config = {
        "tables": {
            parent: {"primary_key": key, "time": False},
            child: {"primary_key": "no", "time": clock, "foreign_keys": {link: parent}},
        },
        "tasks": {
            "y": {"target": f"{child}.y"},
            "late": {"table": child, "label": '"' + f"{clock} closed" + '" IS NULL OR y > 0.5'},
        },
    }
    repair = schemalint.fix(tmp_path / "data", config=config, output=tmp_path / "out", model=False)
    assert {c.treatment for c in repair.changes if c.task == "y"} >= {"recompute", "delay"}
    added = repair.after.schema.tables.keys() - repair.before.schema.tables.keys()
    assert max(len(name.encode()) for name in added) <= 63
    repair.assert_clean()
    assert "<td>recompute</td>" in repair._repr_html_()
