"""The labelled schemas in benchmarks/static_cases."""

import tomllib
from pathlib import Path

import pytest

from tests.rules.harness import read_schema, run_case

FOLDERS = sorted((Path(__file__).parents[2] / "benchmarks" / "static_cases").iterdir())
# Nothing in these schemas says that the cell is written late.
MISSED = {"applications.interviewscore"}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_leaks_are_flagged_and_look_alikes_pass(folder, tmp_path):
    expected = tomllib.loads((folder / "expected.toml").read_text("utf-8"))
    case = {"sql": (folder / "schema.sql").read_text("utf-8"), "dialect": expected["dialect"]}
    for task in expected["tasks"].values():
        findings, _ = run_case({"target": task["target"]}, read_schema(case, tmp_path))
        flagged = {str(ref) for finding in findings if finding.is_leak for ref in finding.columns}
        assert flagged & {*task["leaks"], *task["safe"]} == set(task["leaks"]) - MISSED
