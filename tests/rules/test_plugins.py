"""Rules from another distribution, found on sys.path."""

import sys

import pytest

from schemalint.errors import ConfigError
from schemalint.rules import manuals
from schemalint.rules.registry import all_rules
from tests.rules.harness import read_schema, run_case

CASE = {"sql": "CREATE TABLE t (created_at timestamp, y int);", "target": "t.y"}
RULE = '''"""Ours."""
from schemalint.model.schema import Skipped
NAME = "house-rule"
def check(context):
    yield Skipped(NAME, context.entity.name)
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    def write(source):
        info = tmp_path / "house_rules-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: house-rules\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[schemalint.rules]\nhouse = house_rule\n")
        (tmp_path / "house_rule.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        all_rules.cache_clear()

    yield write
    sys.modules.pop("house_rule", None)
    all_rules.cache_clear()


def test_an_added_rule_runs_and_has_a_manual(install, tmp_path):
    install(RULE)
    assert run_case(CASE, read_schema(CASE, tmp_path))[1] == [("house-rule", "t")]
    assert manuals()["house-rule"] == "Ours."


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("import no_such_package", "could not be loaded"),
        ("NAME = 'x'", "needs a NAME"),
        (RULE.replace("house-rule", "key-hub"), "another rule has"),
        (RULE.replace("context.entity", "context.nothing"), "failed"),
    ],
)
def test_a_faulty_rule_stops_the_run(install, source, fault, tmp_path):
    install(source)
    with pytest.raises(ConfigError, match=fault):
        run_case(CASE, read_schema(CASE, tmp_path))
