import re
from datetime import timedelta

import pytest

from schemalint.graph import Reach
from schemalint.model.task import TableLabel, Task
from schemalint.rules import manuals, run_rules
from tests.rules.harness import read_schema

SQL = """
CREATE TABLE users (id int PRIMARY KEY, created_at timestamp NOT NULL, x timestamp);
CREATE TABLE visits (user_id int REFERENCES users, created_at timestamp NOT NULL);
"""
START = """
SELECT t.timestamp, u.id, 1 AS label FROM timestamps t JOIN users u ON u.created_at <= t.timestamp
"""
VISITS = START + "WHERE EXISTS (SELECT 1 FROM visits v WHERE v.user_id = u.id AND {})"
FROM_VISITS = """
WITH a AS (SELECT user_id AS who, created_at AS at FROM visits UNION ALL SELECT * FROM visits)
SELECT t.timestamp, who AS id, count(*) AS label FROM timestamps t
JOIN a ON a.at > t.timestamp {} AND a.at <= t.timestamp + INTERVAL '{{timedelta}}' GROUP BY 1, 2 {}
"""
LOOKBACK, OVERRUN = ["label-unbounded-lookback"], ["label-window-overrun"]


def findings(query, folder, sql=SQL):
    label = TableLabel(("id",), "timestamp", "label", query, timedelta(days=30))
    return run_rules(Reach(read_schema({"sql": sql}, folder), Task("t", "users", label)), [])[0]


@pytest.mark.parametrize(
    ("condition", "rules"),
    [
        ("v.created_at > t.timestamp - INTERVAL '1 year'", LOOKBACK),
        ("t.timestamp - v.created_at < INTERVAL 7 DAY", LOOKBACK),
        ("NOT (v.created_at < t.timestamp - INTERVAL '7 days')", LOOKBACK),
        ("v.created_at BETWEEN t.timestamp - INTERVAL '1 year' AND t.timestamp", []),
        ("v.created_at > t.timestamp", OVERRUN),
        ("v.created_at <= t.timestamp + 2 * INTERVAL '{timedelta}'", OVERRUN),
        ("v.created_at BETWEEN t.timestamp AND t.timestamp + INTERVAL '1 month'", []),
    ],
)
def test_bounds(condition, rules, tmp_path):
    assert [f.rule for f in findings(VISITS.format(condition), tmp_path)] == rules


def test_entities_taken_from_events_need_an_earlier_one(tmp_path):
    (found,) = findings(FROM_VISITS.format("", ""), tmp_path)
    assert found.rule == "label-entity-unbounded"
    sound = FROM_VISITS.format("- INTERVAL '9 days'", "HAVING min(a.at) <= t.timestamp")
    assert findings(sound, tmp_path) == []


def test_a_window_over_a_cell_of_the_entity_shows_it_late(tmp_path):
    query = START + "WHERE u.x BETWEEN t.timestamp AND t.timestamp + INTERVAL '{timedelta}'"
    (found,) = findings(query, tmp_path)
    assert (found.rule, str(*found.columns)) == ("target-designated", "users.x")


@pytest.mark.parametrize("rule", [rule for rule in manuals() if rule.startswith("label-")])
def test_example_breaks_its_own_rule_alone(rule, tmp_path):
    sql, query = re.search(r"(?s)```sql\n(.*?)\n\n(.*?)```", manuals()[rule]).groups()
    (found,) = findings(query, tmp_path, sql)
    assert (found.rule, found.columns, found.remedy.action) == (rule, (), "fix-label")
