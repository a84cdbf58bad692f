import random

import pytest

from schemalint.model.finding import Severity
from tests.databases import ENGINES, Database, day

pytestmark = pytest.mark.parametrize("engine", ENGINES)

DAYS = 720
CONFIG = """
[tables.a]
primary_key = "id"
time = "t"
[tasks.task]
target = "a.y"
split_times = [2023-04-01, 2023-08-01]
"""


def audit(folder, engine, columns):
    """Each column is a function of its row's day and of a random number."""
    draw = random.Random(0)
    rows = [
        {"id": i, "t": day(i / 3), "y": draw.randrange(2)}
        | {name: value(i / 3, draw.random()) for name, value in columns.items()}
        for i in range(3 * DAYS)
    ]
    database = Database.write(folder, {"a": rows}, CONFIG, engine)
    findings = database.audit(model=False, select=["availability-gap"]).findings
    return {finding.columns[0].column: finding for finding in findings}


def test_cells_that_arrive_late_are_flagged(tmp_path, engine):
    late = {
        "null": lambda when, u: u if when < DAYS - 20 else None,
        "zero": lambda when, u: 1 + u if when < DAYS - 20 else 0.0,
        "text": lambda when, u: "pq"[u < 0.5] if when < DAYS - 20 else None,
        "ramp": lambda when, u: u if when + 20 + 40 * u < DAYS else None,
    }
    found = audit(tmp_path, engine, late)
    assert set(found) == set(late)
    assert {finding.severity for finding in found.values()} == {Severity.WARNING}


def test_a_column_that_the_query_split_lacks_is_counted_by_split(tmp_path, engine):
    found = audit(tmp_path, engine, {"x": lambda when, u: u if when < 0.8 * DAYS else None})
    empty, rows = found["x"].evidence[0].counts["test"]
    assert empty == rows > 0
    assert found["x"].evidence[0].counts["train"][0] == 0


def test_seasons_drift_and_new_columns_pass(tmp_path, engine):
    honest = {
        "season": lambda when, u: u if (when + 150) % 360 > 150 else None,
        "weekday": lambda when, u: 1 + u if when % 7 < 4 else 0.0,
        "fading": lambda when, u: u if u > 0.8 * when / DAYS else None,
        "added": lambda when, u: u if when > 500 else None,
        "rare": lambda when, u: u if u < 0.02 else None,
    }
    assert not audit(tmp_path, engine, honest)
