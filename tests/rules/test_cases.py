import pytest

from schemalint.errors import ConfigError
from tests.rules.harness import CASES, read_schema, run_case

every_case = pytest.mark.parametrize(("rule", "name"), CASES)


def leaks(findings):
    return {str(ref) for finding in findings if finding.is_leak for ref in finding.columns}


@every_case
def test_rule_flags_what_it_should_and_no_more(rule, name, tmp_path):
    case = CASES[rule, name]
    schema = read_schema(case, tmp_path)
    findings, _ = run_case(case, schema)
    own = [finding for finding in findings if finding.rule == rule]
    flags = {str(ref): f"{f.severity} {f.remedy.action}" for f in own for ref in f.columns}
    assert flags == case.get("flags", {})
    if not flags:
        assert not leaks(findings), "a look-alike must pass the other rules too"
    for finding in own:
        first = finding.columns[0]
        assert finding.message.startswith(str(first))
        assert finding.route.table == first.table
        assert first.column in finding.location.excerpt
        assert finding.evidence[0].check == rule


@pytest.mark.parametrize("key", [key for key, case in CASES.items() if "flags" in case], ids=str)
def test_declaring_a_column_known_or_unread_clears_it(key, tmp_path):
    case = CASES[key]
    schema = read_schema(case, tmp_path)
    for declaration in ("known", "unread"):
        findings, _ = run_case({**case, declaration: list(case["flags"])}, schema)
        assert not {str(ref) for f in findings for ref in f.columns} & set(case["flags"])


@pytest.mark.parametrize(
    "key",
    [
        ("post-timestamp", "outcomes-but-not-plans"),
        ("forward-key", "forward-key-to-its-own-table"),
        ("post-timestamp", "arrangements"),
        ("target-designated", "label-reads-an-outcome-and-a-plan"),
        ("history-aggregate", "parent-of-the-predicted-row"),
    ],
    ids=str,
)
def test_rules_work_without_nullability(key, tmp_path):
    schema = read_schema(CASES[key], tmp_path)
    before = leaks(run_case(CASES[key], schema)[0])
    for table in schema.tables.values():
        for column in table.columns.values():
            column.nullable = None
    assert leaks(run_case(CASES[key], schema)[0]) == before


def test_rules_that_need_a_prediction_time_say_so(tmp_path):
    untimed = CASES["undated-event-table", "no-prediction-time"]
    _, skipped = run_case(untimed, read_schema(untimed, tmp_path))
    rules = [entry.what.split()[0] for entry in skipped]
    assert rules == ["post-timestamp", "history-aggregate", "undated-event-table"]
    assert all("no prediction time" in entry.why for entry in skipped)

    timed = CASES["undated-event-table", "dated-events"]
    assert run_case(timed, read_schema(timed, tmp_path))[1] == []


def test_a_label_that_is_not_sql_is_an_error(tmp_path):
    case = {**CASES["target-designated", "label-reads-only-plans"], "label": "crew > ("}
    with pytest.raises(ConfigError, match="not valid SQL"):
        run_case(case, read_schema(case, tmp_path))
