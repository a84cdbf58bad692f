from pathlib import Path

import pytest

from tests.workflow.project import (
    HARMLESS,
    LEAK,
    ORDERS,
    OTHER_LEAK,
    commit,
    configure,
    git,
    leaks,
    migrate,
    run,
)

SINCE = ("--since", "HEAD")


@pytest.mark.parametrize(
    ("change", "introduced"),
    [
        (HARMLESS, []),
        (OTHER_LEAK, ["orders.cancelled_at"]),
        ("ALTER TABLE orders RENAME COLUMN delivered_at TO delivered_on;", []),
        (
            "ALTER TABLE orders RENAME COLUMN delivered_at TO delivered_on;" + LEAK,
            ["orders.delivered_at"],
        ),
        ("ALTER TABLE orders DROP COLUMN delivered_at;" + OTHER_LEAK, ["orders.cancelled_at"]),
    ],
)
def test_only_what_a_migration_introduced(change, introduced):
    migrate(LEAK)
    commit()
    migrate(change)
    status = git("status", "--porcelain").stdout
    assert leaks(*SINCE) == introduced
    assert git("status", "--porcelain").stdout == status


def test_a_leak_edited_into_the_place_of_another_is_new():
    schema = Path("schema.sql")
    schema.write_text(ORDERS.replace("quantity", "delivered_at timestamp,\n    quantity"))
    commit()
    schema.write_text(schema.read_text().replace("delivered_at", "cancelled_at"))
    assert leaks("schema.sql", *SINCE) == ["orders.cancelled_at"]


def test_a_name_reused_before_the_ref_brings_nothing_new():
    migrate(LEAK + "ALTER TABLE orders RENAME COLUMN delivered_at TO shipped_at;" + LEAK)
    commit()
    migrate(HARMLESS)
    assert (len(leaks()), leaks(*SINCE)) == (2, [])


def test_a_renamed_table_brings_nothing_new():
    migrate(LEAK)
    commit()
    migrate("ALTER TABLE orders RENAME TO purchases;")
    config = Path("schemalint.toml")
    config.write_text(config.read_text().replace("orders.", "purchases."))
    assert (leaks(), leaks(*SINCE)) == (["purchases.delivered_at"], [])


def test_a_new_key_brings_an_old_column_within_reach():
    migrate(
        "CREATE TABLE parcels (id int PRIMARY KEY, created_at timestamp, delivered_at timestamp);"
    )
    commit()
    migrate("ALTER TABLE orders ADD COLUMN carried_in int NOT NULL REFERENCES parcels;")
    assert "parcels.delivered_at" in leaks(*SINCE)


@pytest.mark.parametrize(
    ("top", "introduced"), [("", []), ('unread = ["orders.delivered_at"]', ["v.delivered_at"])]
)
def test_a_view_of_a_leak_is_new_only_if_the_model_did_not_see_it(top, introduced):
    configure(top)
    migrate(LEAK)
    commit()
    migrate("CREATE VIEW v AS SELECT id AS order_id, delivered_at FROM orders;")
    assert "v.delivered_at" in leaks()
    assert leaks(*SINCE) == introduced


def test_a_change_to_the_config_can_introduce_a_leak():
    migrate(LEAK)
    configure('unread = ["*.delivered_at"]')
    commit()
    configure()
    assert leaks(*SINCE) == ["orders.delivered_at"]


def test_a_first_config_may_name_what_is_new():
    Path("schemalint.toml").unlink()
    migrate(LEAK)
    commit()
    migrate(HARMLESS + OTHER_LEAK)
    configure('unread = ["orders.colour"]', "[tables.orders]\nforeign_keys = { colour = false }")
    assert leaks(*SINCE) == ["orders.cancelled_at"]


def test_everything_is_new_without_a_commit_a_source_or_a_target():
    Path("other.sql").write_text(ORDERS.replace("returned", "gift") + LEAK)
    migrate(LEAK)
    assert leaks(*SINCE) == ["orders.delivered_at"]
    commit()
    Path("other.sql").write_text(ORDERS + LEAK)
    Path("new.sql").write_text(ORDERS + LEAK)
    assert leaks("other.sql", *SINCE) == leaks("new.sql", *SINCE) == ["orders.delivered_at"]


def test_from_a_subfolder_and_with_a_target(monkeypatch):
    migrate(LEAK)
    commit()
    migrate(OTHER_LEAK)
    monkeypatch.chdir("migrations")
    assert leaks("--target", "orders.returned", *SINCE) == ["orders.cancelled_at"]


def test_a_source_outside_the_repository_is_refused():
    Path("../schema.sql").write_text(ORDERS)
    assert "--write-baseline" in run("../schema.sql", *SINCE).stderr
