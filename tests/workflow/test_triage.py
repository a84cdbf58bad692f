import json
from pathlib import Path

import pytest

from tests.workflow.project import (
    LEAK,
    ORDERS,
    OTHER_LEAK,
    configure,
    leaks,
    migrate,
    paste,
    report,
    run,
)

BASELINE = Path("schemalint-baseline.json")
SUPPRESS = (
    '[[suppress]]\nrule = "post-timestamp"\ncolumns = ["*.delivered_at"]\nreason = "a plan"\n'
)


@pytest.mark.parametrize(
    ("top", "arguments", "status"),
    [
        ("", [], 1),
        ("", ["--select", "post"], 1),
        ("", ["--select", "undated,history"], 0),
        ("", ["--ignore", "post-timestamp"], 0),
        ("", ["--fail-on", "error"], 0),
        ("", ["--exit-zero"], 0),
        ("", ["--exit-zero", "--task", "missing"], 2),
        ('ignore = ["post"]', [], 0),
        ('ignore = ["post"]', ["--select", "post"], 1),
        ('fail_on = "error"', [], 0),
        ('fail_on = "error"', ["--fail-on", "warning"], 1),
        ("exit_zero = true", [], 0),
        ("exit_zero = true", ["--no-exit-zero"], 1),
    ],
)
def test_what_fails(top, arguments, status):
    configure(top)
    migrate(LEAK)
    assert run(*arguments).exit_code == status


@pytest.mark.parametrize(
    ("end", "arguments", "cause"),
    [
        ("", ["--select", "post-timestmp"], "Did you mean post-timestamp?"),
        ("", ["--select", "post", "--ignore", "post"], "no rule to run"),
        ("", ["--baseline", "missing.json"], "--write-baseline"),
        ("", ["--baseline", "schemalint.toml", "--write-baseline"], "not a baseline"),
        ("", ["--since", "nowhere"], "no commit nowhere"),
        (SUPPRESS.replace('reason = "a plan"', ""), [], "a reason"),
        (SUPPRESS.replace("timestamp", "timestmp"), [], "Did you mean post-timestamp?"),
        ('[[declare]]\ntask = "return"', [], "Did you mean returns?"),
        ('[vocabulary]\noutcom = ["x"]', [], "Did you mean outcome?"),
        ('not_followed = ["orders.quantity"]', [], "no foreign key"),
    ],
)
def test_mistakes_exit_2(end, arguments, cause):
    configure(end=end)
    result = run(*arguments)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_comment_suppresses_its_own_column_alone():
    migrate(LEAK.strip() + " -- schemalint: ignore[post-timestamp] a plan\n" + OTHER_LEAK)
    assert leaks() == ["orders.cancelled_at"]
    assert "1 suppressed" in run().stdout
    (hidden,) = report("--show-suppressed")["hidden"]
    assert (hidden["hidden_by"], hidden["reason"]) == ("comment", "a plan")


def test_a_comment_needs_a_reason():
    migrate(LEAK.strip() + " -- schemalint: ignore[post-timestamp]\n")
    assert "002_step.sql:1" in run().stderr


def test_a_suppression_is_stale_only_if_its_rule_and_stage_ran():
    configure(end=SUPPRESS)
    assert [stale["location"]["line"] for stale in report()["stale"]] == [7]
    assert not report("--ignore", "post")["stale"]
    assert not report("--hops", "0")["stale"]
    configure(end=SUPPRESS + 'stage = "rows"')
    assert not report()["stale"]
    configure(end=SUPPRESS)
    migrate(LEAK)
    assert (leaks(), report()["stale"]) == ([], [])


def test_a_baseline_accepts_today_and_nothing_later():
    migrate(LEAK)
    assert run("--write-baseline").exit_code == 0
    entry = {
        "rule": "post-timestamp",
        "task": "returns",
        "table": "orders",
        "column": "delivered_at",
    }
    assert json.loads(BASELINE.read_text()) == {
        "version": 1,
        "entries": [entry | {"stage": "schema"}],
    }
    migrate(OTHER_LEAK)
    assert leaks() == ["orders.cancelled_at"]
    migrate("ALTER TABLE orders DROP COLUMN delivered_at;")
    assert "orders.delivered_at" in report()["stale"][0]["message"]
    run("--write-baseline")
    assert (leaks(), report()["stale"]) == ([], [])


def test_a_baseline_keeps_what_a_run_could_not_have_found():
    migrate(LEAK)
    run("--write-baseline")
    run("--write-baseline", "--ignore", "post")
    assert leaks() == []
    BASELINE.write_text(
        BASELINE.read_text().replace('"schema"', '"rows"').replace("delivered", "x")
    )
    assert not report()["stale"]
    run("--write-baseline")
    assert [e["column"] for e in json.loads(BASELINE.read_text())["entries"]] == [
        "delivered_at",
        "x_at",
    ]


def test_an_audit_is_triaged_too():
    rows = (
        f"{n},2024-01-{n % 28 + 1:02},{n % 3 == 0},2024-03-{n % 5 + 1:02}\n" for n in range(600)
    )
    Path("orders.csv").write_text("id,created_at,returned,delivered_at\n" + "".join(rows))
    configure(end=SUPPRESS.replace("*.delivered_at", "*.gone"))
    audit = ("orders.csv", "--no-model")
    assert not report("orders.csv")["stale"]
    assert report(*audit, command="audit")["stale"]
    assert run(*audit, command="audit").exit_code == 1
    configure(end=SUPPRESS)
    assert report(*audit, command="audit")["hidden_counts"]["config"] == 1
    assert run(*audit, command="audit").exit_code == 0


@pytest.mark.parametrize("path", ["schemalint.toml", "pyproject.toml", None])
@pytest.mark.parametrize("format_name", ["full", "concise"])
def test_the_printed_lines_can_be_pasted(path, format_name):
    migrate(LEAK + 'ALTER TABLE orders ADD COLUMN "refunded_at [\\é*]" timestamp;')
    Path("schemalint.toml").unlink()
    if path:
        header = "[tool.schemalint]\n" if path == "pyproject.toml" else ""
        Path(path).write_text(f'{header}version = 1\nunread = ["orders.quantity"]')
    arguments = ("migrations", "--target", "orders.returned", "--format", format_name)
    paste(run(*arguments).stdout, path or "schemalint.toml")
    assert run(*arguments).exit_code == 0


def test_keys_that_are_not_followed():
    migrate("""CREATE TABLE shops (id int PRIMARY KEY, created_at timestamp, closed_at timestamp);
        ALTER TABLE orders ADD COLUMN shop_id int NOT NULL REFERENCES shops;""")
    assert report()["tasks"]["returns"]["tables"] == ["orders", "shops"]
    for place in ({"top": 'not_followed = ["*.shop_id"]'}, {"end": 'not_followed = ["shops"]'}):
        configure(**place)
        assert report()["tasks"]["returns"]["tables"] == ["orders"]


def test_the_vocabulary_can_be_extended():
    migrate("ALTER TABLE orders ADD COLUMN zorblat_amount numeric;")
    assert leaks() == []
    configure(end='[vocabulary]\noutcome = ["zorblat"]')
    assert leaks() == ["orders.zorblat_amount"]


def test_no_task_gives_a_survey():
    Path("schema.sql").write_text(ORDERS + LEAK)
    result = run("schema.sql", "--isolated")
    assert result.exit_code == 0
    assert "schemalint check schema.sql --target orders.returned" in result.stdout
    found = report("schema.sql", "--isolated")
    assert "orders.returned" in found["likely_targets"]
    assert {finding["severity"] for finding in found["findings"]} == {"note"}
