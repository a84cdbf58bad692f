"""How the rules read triggers, ON UPDATE and check constraints."""

import pytest

from schemalint.model.schema import Derivation, Mechanism
from tests.rules.harness import read_schema, run_case

CASE = {
    "sql": """
        CREATE TABLE farms (id int PRIMARY KEY, x int);
        CREATE TABLE crops (id int PRIMARY KEY, farm_id int REFERENCES farms (id),
          created_at timestamp, tonnes int, x int, acres int NOT NULL);
        CREATE TABLE crop_lines (crop_id int REFERENCES crops (id), weight int);
        CREATE TABLE journal (farm_id int REFERENCES farms (id), created_at timestamp, x int);
        CREATE TABLE storms (farm_id int REFERENCES farms (id), created_at timestamp, wind int);
    """,
    "target": "crops.tonnes",
}
COPY, LATE, FOLD = "target-designated drop", "post-timestamp drop", "history-aggregate recompute"


@pytest.mark.parametrize(
    ("column", "source", "rewrites", "aggregates", "expected"),
    [
        ("farms.x", "crops.tonnes", True, None, {COPY, LATE}),
        ("farms.x", "crops.tonnes", True, "crops", {"target-designated recompute", FOLD}),
        ("farms.x", "storms.wind", True, "storms", {FOLD}),
        pytest.param("journal.x", "crops.tonnes", False, None, set(), id="logged-in-a-dated-row"),
        pytest.param("crops.x", "storms.wind", False, "storms", set(), id="frozen-at-insert"),
        pytest.param("crops.x", "crop_lines.weight", True, "crop_lines", set(), id="own-lines"),
    ],
)
def test_trigger(column, source, rewrites, aggregates, expected, tmp_path):
    schema = read_schema(CASE, tmp_path)
    written, inputs = schema.find_column(column), frozenset({schema.find_column(source)})
    schema.derivations.append(Derivation(written, inputs, Mechanism.TRIGGER, rewrites, aggregates))
    findings, _ = run_case(CASE, schema)
    assert {f"{finding.rule} {finding.remedy.action}" for finding in findings} == expected
    assert all(f.columns == (written,) and str(f.severity) == "error" for f in findings)


@pytest.mark.parametrize(
    ("column", "mechanism", "expected"),
    [
        ("crops.x", Mechanism.ON_UPDATE, ["error post-timestamp"]),
        ("crops.x", Mechanism.CHECK, ["warning tied-missingness"]),
        pytest.param("crops.acres", Mechanism.CHECK, [], id="required-value-only-bounds"),
    ],
)
def test_constraint(column, mechanism, expected, tmp_path):
    schema = read_schema(CASE, tmp_path)
    is_check = mechanism == Mechanism.CHECK
    inputs = frozenset({schema.find_column("crops.tonnes")} if is_check else ())
    schema.derivations.append(
        Derivation(schema.find_column(column), inputs, mechanism, rewrites=not is_check)
    )
    findings, _ = run_case(CASE, schema)
    assert [f"{finding.severity} {finding.rule}" for finding in findings] == expected


def test_a_trigger_passes_lateness_along_its_own_row(tmp_path):
    sql = """
        CREATE TABLE orders (id int PRIMARY KEY, created_at timestamp NOT NULL, is_fraud boolean,
          refund_amount int, b int);
        CREATE FUNCTION twice() RETURNS trigger LANGUAGE plpgsql AS $$
          BEGIN NEW.b := NEW.refund_amount * 2; RETURN NEW; END $$;
        CREATE TRIGGER twice BEFORE INSERT OR UPDATE ON orders
          FOR EACH ROW EXECUTE FUNCTION twice();
    """
    case = {"sql": sql, "target": "orders.is_fraud"}
    findings, _ = run_case(case, read_schema(case, tmp_path))
    assert {f.columns[0].column for f in findings if f.is_leak} == {"refund_amount", "b"}


@pytest.mark.parametrize(
    ("shown", "severity"), [("r.created_at", "note"), ("o.created_at", "warning")]
)
def test_a_view_is_dated_by_its_own_rows_and_not_by_their_parent(shown, severity, tmp_path):
    sql = f"""
        CREATE TABLE orders (id int PRIMARY KEY, created_at timestamp NOT NULL, is_fraud boolean);
        CREATE TABLE refunds (order_id int REFERENCES orders, created_at timestamp, amount int);
        CREATE VIEW big_refunds AS SELECT r.order_id, r.amount, {shown} AS t
          FROM refunds r JOIN orders o ON o.id = r.order_id;
    """
    case = {"sql": sql, "target": "orders.is_fraud", "times": {"big_refunds": ""}}
    findings, _ = run_case(case, read_schema(case, tmp_path))
    assert [str(f.severity) for f in findings if f.rule == "undated-event-table"] == [severity]
