import re
from pathlib import Path

import pytest

from schemalint.pipeline.reference import reference_page
from schemalint.rules import catalogue, manuals
from tests.rules.harness import read_schema, run_case

SECTIONS = ["What it finds", "Why it is bad", "Example", "What passes", "Remedy"]


def test_every_module_of_the_catalogue_is_run():
    files = Path(catalogue.__file__).parent.glob("[!_]*.py")
    assert {file.stem.replace("_", "-") for file in files} == set(manuals())


@pytest.mark.parametrize("rule", manuals())
def test_manual_has_every_section(rule):
    assert re.findall(r"(?m)^## (.*)", manuals()[rule]) == SECTIONS


@pytest.mark.parametrize("rule", [rule for rule in manuals() if not rule.startswith("label-")])
def test_example_is_flagged_on_the_lines_it_marks(rule, tmp_path):
    sql = re.search(r"(?s)```sql\n(.*?)```", manuals()[rule])[1]
    kind, value = re.match(r"-- (target|label): (.*)", sql).groups()
    case = {"sql": sql, kind: value, "entity": re.search(r"TABLE (\w+)", sql)[1]}
    findings, _ = run_case(case, read_schema(case, tmp_path))
    marked = {number for number, line in enumerate(sql.splitlines(), 1) if "-- flagged" in line}
    assert {f.location.line for f in findings if f.rule == rule} == marked


def test_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "rules.md"
    assert page.read_text() == reference_page(), "run the command at the top of the page"
