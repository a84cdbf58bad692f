from schemalint.graph import Reach
from schemalint.reports.page import Page
from schemalint.reports.survey import write_survey
from schemalint.rules import run_rules, survey
from tests.rules.harness import column_task, read_schema

SQL = """
CREATE TABLE tenants (id int PRIMARY KEY);
CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, created_at timestamp, updated_at timestamp,
  due_at timestamp, shipped_at timestamp, returned boolean);
CREATE TABLE refunds (order_id int REFERENCES orders, amount int);
""" + "".join(f"CREATE TABLE {name} (tenant_id int, updated_at timestamp);" for name in "abcde")


def test_map_of_a_schema_with_no_task(tmp_path):
    found = survey(read_schema({"sql": SQL}, tmp_path))
    assert not any(finding.is_leak or finding.task for finding in found.findings)
    page = Page()
    write_survey(page, found, "schemalint check shop.sql")
    text = page.text()
    assert "written later: shipped_at, returned\n" in text
    assert "undated events: order_id\n" in text
    assert text.count("follow a convention") == 1
    assert 'not_followed = ["*.tenant_id"]' in text
    assert "schemalint check shop.sql --target orders.returned\n" in text
    assert "due_at" not in text


def test_a_hub_that_is_not_followed_is_not_pointed_out(tmp_path):
    schema = read_schema({"sql": SQL}, tmp_path)
    keys = frozenset(r for t in schema.tables.values() for r in t.refs if r.column == "tenant_id")
    for not_followed, hubs in ((frozenset(), 1), (keys, 0)):
        task = column_task(schema, "orders.returned", not_followed=not_followed)
        assert [f.rule for f in run_rules(Reach(schema, task), [])[0]].count("key-hub") == hubs
