import random

import pytest

from schemalint.model.finding import Severity
from tests.databases import ENGINES, Database, day

pytestmark = pytest.mark.parametrize("engine", ENGINES)

CONFIG = """
[tables.a]
primary_key = "id"
time = "t"
[tasks.task]
target = "a.y"
"""


def severities(folder, engine, noises, declared=""):
    """Each column is the label plus so many standard deviations of noise."""
    draw = random.Random(0)
    labels = [draw.gauss(0, 1) for _ in range(800)]
    rows = [
        {"id": i, "t": day(i), "y": y} | {name: draw.gauss(y, sd) for name, sd in noises.items()}
        for i, y in enumerate(labels)
    ]
    database = Database.write(folder, {"a": rows}, CONFIG + declared, engine)
    findings = database.audit(model=False, select=["lone-predictor"]).findings
    return {finding.columns[0].column: finding.severity for finding in findings}


@pytest.mark.parametrize(
    ("noises", "expected"),
    [
        pytest.param({"p": 0.03, "q": 3}, {"p": Severity.WARNING}, id="near copy"),
        pytest.param({"p": 0.2, "q": 3}, {"p": Severity.NOTE}, id="merely strong"),
        pytest.param({"p": 0.03, "q": 0.3, "r": 0.4}, {}, id="crowd"),
        pytest.param({"p": 2, "q": 9}, {}, id="weak"),
    ],
)
def test_only_a_lone_near_copy_is_a_warning(tmp_path, engine, noises, expected):
    assert severities(tmp_path, engine, noises) == expected


def test_a_column_declared_known_gets_no_warning(tmp_path, engine):
    found = severities(tmp_path, engine, {"p": 0.03, "q": 3}, 'known = ["a.p"]')
    assert Severity.WARNING not in found.values()
