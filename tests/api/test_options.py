"""Options in the forms that Python callers write them."""

import tomllib
from datetime import timedelta
from pathlib import Path

import pytest

import schemalint
from schemalint import ConfigError, Severity
from tests.api.conftest import SHOP

CONFIG = tomllib.loads((SHOP / "schemalint.toml").read_text())
TARGET = "orders.returned"


def test_a_dict_says_what_the_file_says(shop):
    ddl = shop / "schema.sql"
    orders = CONFIG["tasks"]["customer-orders"] | {"horizon": timedelta(days=60), "filter": None}
    config = CONFIG | {"sources": (ddl,), "tasks": CONFIG["tasks"] | {"customer-orders": orders}}
    from_dict = schemalint.check(config=config)
    from_file = schemalint.check(ddl, config=str(SHOP / "schemalint.toml"))
    assert from_dict.tasks == from_file.tasks
    assert from_dict.findings == from_file.findings


def test_a_string_is_one_name(shop):
    options = {"select": "post", "ignore": "history", "config": CONFIG}
    for task in ({"task": "invoice-late"}, {"tasks": "invoice-late"}):
        report = schemalint.check(shop / "schema.sql", **options, **task)
        assert {(f.task, f.rule) for f in report.findings} == {("invoice-late", "post-timestamp")}


def test_the_lowest_severity_is_not_taken_for_none(shop):
    assert schemalint.check(shop / "schema.sql", fail_on=Severity.NOTE).fail_on is Severity.NOTE


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"taget": TARGET}, TypeError, "Did you mean target"),
        ({"target": [TARGET]}, ConfigError, "one column's name"),
        ({"hops": "2"}, ConfigError, "hops must be"),
        ({"seed": -1}, ConfigError, "seed must be"),
        ({"config": {"task": {}}}, ConfigError, "config: Unknown key task. Did you mean tasks"),
        ({"config": {"tables": {"order": {"time": False}}}}, ConfigError, "Did you mean orders"),
        ({"config": 3}, ConfigError, "a path or a dict"),
    ],
)
def test_a_mistake_is_named(shop, options, error, cause):
    with pytest.raises(error, match=cause):
        schemalint.audit(shop / "schema.sql", **options)


def test_a_config_that_was_only_found_runs_no_code():
    Path("schemalint.toml").write_text('version = 1\nsources = ["brought:Base"]')
    Path("brought.py").write_text("open('ran', 'w').close()")
    for call in (schemalint.check, schemalint.audit, schemalint.stress, schemalint.read_schema):
        with pytest.raises(ConfigError, match="runs Python code"):
            call()
    assert not Path("ran").exists()
