"""The next steps that a report suggests must suit the way it was called."""

import shlex

import pandas as pd
from click.testing import CliRunner

import schemalint
from schemalint.cli import main
from tests.docs.pages import ROOT

SCHEMA = ROOT / "examples/shop/schema.sql"
ORDERS = pd.DataFrame(
    {
        "id": [1, 2, 3],
        "created_at": pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"]),
        "returned": [True, False, False],
        "returned_at": pd.to_datetime(["2024-01-09", None, None]),
    }
)


def text(source, **options):
    return str(schemalint.check(source, isolated=True, **options))


def test_the_command_for_a_likely_target_runs():
    line = text(SCHEMA).partition("Name a target to check it\n")[2].splitlines()[0]
    result = CliRunner().invoke(main, [*shlex.split(line)[1:], "--isolated"])
    assert result.output.startswith("Found 6 leaks")


def test_frames_get_python_and_no_command_line():
    survey = text({"orders": ORDERS})
    assert "  target='orders.returned'\n" in survey
    assert "schemalint check" not in survey
    assert "schemalint.fix(" in text({"orders": ORDERS}, target="orders.returned")


def test_fix_is_suggested_only_where_there_are_leaks():
    assert "schemalint fix" in text(SCHEMA, target="orders.returned")
    assert "schemalint fix" not in text(SCHEMA, target="products.category", hops=0)
