import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from schemalint import api
from schemalint.cli import main

DDL = """
CREATE TABLE orders (
    id int PRIMARY KEY, created_at timestamp, quantity int, returned boolean, returned_at timestamp
);
"""
CHECK = ["check", "schema.sql", "--target", "orders.returned"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("NO_COLOR", "FORCE_COLOR", "SCHEMALINT_DEBUG"):
        monkeypatch.delenv(variable, raising=False)
    Path("schema.sql").write_text(DDL)


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def run_without(packages, *arguments):
    """Run in a fresh interpreter in which importing any of the packages fails."""
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({packages!r}))\n"
        "from schemalint.cli import main; main()"
    )
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def write_rows(labels):
    rows = [f"{number},{number * 7 % 13},{label}\n" for number, label in enumerate(labels)]
    Path("rows.csv").write_text("id,size,label\n" + "".join(rows))


def assert_refused(result, cause):
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("error: ")
    assert cause in result.stderr


def test_findings_exit_1_and_json_stands_alone():
    result = run(*CHECK, "--format", "json")
    assert (result.exit_code, result.stderr) == (1, "")
    assert json.loads(result.stdout)["findings"][0]["columns"] == ["orders.returned_at"]


def test_an_unread_leak_exits_0():
    Path("schemalint.toml").write_text('version = 1\nunread = ["*.returned_at"]')
    assert run(*CHECK).exit_code == 0
    assert run(*CHECK, "--isolated").exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check"], "No source"),
        (["check", "missing.sql"], "missing.sql"),
        (["check", "schema.sql", "--target", "orders.retruned"], "Did you mean orders.returned?"),
        (["check", "schema.sql", "--task", "churn"], "no task churn"),
        ([*CHECK, "--dialect", "postgress"], "postgress"),
        ([*CHECK, "--config", "missing.toml"], "missing.toml"),
        ([*CHECK, "--output", "missing/report.txt"], "no folder missing"),
        ([*CHECK, "--output", "schema.sql"], "is an input"),
        (["check", ".", "--output", "schema.sql"], "is an input"),
        (["audit", *CHECK[1:]], "needs rows"),
        (["explain", "post-timestmp"], "Did you mean post-timestamp?"),
    ],
)
def test_bad_arguments_exit_2(arguments, cause):
    assert_refused(run(*arguments), cause)
    assert Path("schema.sql").read_text() == DDL


def test_a_config_typo_exits_2():
    Path("schemalint.toml").write_text("version = 1\nunraed = []")
    assert_refused(run(*CHECK), "Did you mean unread?")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [([], "no rows"), ([1] * 500, "one class"), ([0, 1] * 3, "too few")],
    ids=["empty table", "one class", "too few rows"],
)
def test_rows_that_cannot_support_a_task_exit_2(labels, cause):
    write_rows(labels)
    assert_refused(run("audit", "rows.csv", "--target", "rows.label"), cause)


@pytest.mark.parametrize("package", ["duckdb", "torch"])
def test_a_missing_extra_says_what_to_install(package):
    write_rows([0, 1] * 250)
    result = run_without([package], "audit", "rows.csv", "--target", "rows.label")
    assert result.returncode == 2
    assert "[probes]" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_crash_exits_2_and_keeps_the_old_output(monkeypatch):
    monkeypatch.setattr(api, "check", lambda **_: 1 / 0)
    Path("report.txt").write_text("old")
    result = run(*CHECK, "--output", "report.txt")
    assert result.exit_code == 2
    assert result.stderr.startswith("internal error: ZeroDivisionError")
    assert Path("report.txt").read_text() == "old"


def test_a_crash_shows_no_password(monkeypatch):
    def crash(sources, **_):
        raise RuntimeError(f"could not use {sources[0]}")

    monkeypatch.setattr(api, "check", crash)
    assert "postgresql://me:***@db/shop" in run("check", "postgresql://me:se@cret@db/shop").stderr


def test_output_goes_to_the_file_alone():
    assert run(*CHECK, "--output", "report.txt").stdout == ""
    assert Path("report.txt").read_text() == run(*CHECK).stdout
    assert {path.name for path in Path().iterdir()} == {"report.txt", "schema.sql"}


@pytest.mark.parametrize(
    ("color", "environment", "colored"),
    [
        ("auto", {}, False),
        ("auto", {"FORCE_COLOR": "1"}, True),
        ("auto", {"FORCE_COLOR": "1", "NO_COLOR": "1"}, False),
        ("always", {"NO_COLOR": "1"}, True),
        ("never", {"FORCE_COLOR": "1"}, False),
    ],
)
def test_color(color, environment, colored):
    assert ("\x1b[" in run(*CHECK, "--color", color, env=environment).stdout) == colored


def test_schema_and_explain():
    assert "time (inferred)" in run("schema", "schema.sql").stdout
    (table,) = json.loads(run("schema", "schema.sql", "--format", "json").stdout)["tables"]
    assert (table["name"], table["kind"], table["time_column"]) == ("orders", "table", "created_at")
    for rule, manual in api.manuals().items():
        assert rule in run("explain").stdout
        assert manual.strip() in run("explain", rule).stdout


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (CHECK, {"torch", "duckdb", "numpy", "pandas", "sqlalchemy", "rich"}),
        ([*CHECK, "--format", "json"], {"rich"}),
        ([*CHECK, "--format", "concise"], {"rich"}),
        (["audit", "--help"], {"rich", "sqlglot"}),
    ],
)
def test_a_run_imports_only_what_it_needs(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "schemalint", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout
    assert "click" in imported
    assert not imported & unwanted
