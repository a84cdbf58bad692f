"""Passwords are never printed, and the values of cells only on request."""

import json
import random

import pytest

from schemalint.errors import QueryError
from tests.databases import ENGINES, Database, day

TABLE = '[tables.t]\nprimary_key = "id"\ntime = "at"\n[tasks.it]\n'


def rows():
    draw = random.Random(0)
    return [
        {"id": i, "at": day(i), "y": y, "closed_at": day(i + 3), "word": ["alpaca", "walrus"][y]}
        for i in range(400)
        for y in [draw.randrange(2)]
    ]


@pytest.mark.parametrize("engine", ENGINES)
def test_sql_that_holds_a_cell_is_shown_only_on_request(tmp_path, cli, engine):
    Database.write(tmp_path, {"t": rows()}, f'{TABLE}target = "t.y"', engine)
    shown = cli("audit", "--no-model", "--format=json").stdout
    assert "walrus" not in shown
    findings = json.loads(shown)["findings"]
    evidence = {each["check"]: each for finding in findings for each in finding["evidence"]}
    assert (evidence["target-form"]["sql"], evidence["target-form"]["sql_withheld"]) == (None, True)
    assert evidence["late-value"]["sql"].startswith("SELECT")
    assert "walrus" in cli("audit", "--no-model", "--format=json", "--show-sql").stdout


def test_a_changed_cell_is_named_by_its_key_alone(tmp_path, cli):
    Database.write(tmp_path / "old", {"t": [row | {"word": "heron"} for row in rows()]}, "")
    Database.write(tmp_path, {"t": rows()}, f'{TABLE}target = "t.y"')
    shown = cli("audit", "--no-model", "--format=json", "--previous=old/data").stdout
    assert "differs from the older export" in shown
    assert not any(word in shown for word in ("heron", "walrus", "alpaca"))


@pytest.mark.parametrize(
    "label", ["CAST(word AS INT)", "CAST(word AS DATE) IS NULL", "strptime(word, '%Y') IS NULL"]
)
def test_an_engine_error_quotes_a_cell_only_when_debugging(tmp_path, cli, monkeypatch, label):
    Database.write(tmp_path, {"t": rows()}, f'{TABLE}table = "t"\nlabel = "{label}"')
    message = cli("audit", "--no-model").stderr
    assert "<value>" in message
    assert "walrus" not in message
    monkeypatch.setenv("SCHEMALINT_DEBUG", "1")
    assert "walrus" in cli("audit", "--no-model").stderr


def test_an_engine_error_about_a_name_stays_whole():
    message = 'Binder Error: Referenced column "x" not found'
    assert str(QueryError(message)) == message


@pytest.mark.parametrize("url", ["nosuch://me:hunter2@/db", "nosuch:///db?password=hunter2"])
@pytest.mark.parametrize("before", [["check"], ["explain", "rule"], ["check", "--hops"]])
def test_no_message_holds_a_password(cli, monkeypatch, before, url):
    monkeypatch.setenv("SCHEMALINT_DEBUG", "1")
    result = cli(*before, url)
    assert result.exit_code == 2
    assert "***" in result.output
    assert "hunter2" not in result.output


@pytest.mark.parametrize("engine", ENGINES)
def test_the_classes_of_a_text_label_are_cells_too(tmp_path, cli, engine):
    Database.write(tmp_path, {"t": rows()}, f'{TABLE}target = "t.word"', engine)
    shown = cli("audit", "--no-model", "--format=json").stdout
    assert json.loads(shown)["findings"]
    assert "walrus" not in shown
