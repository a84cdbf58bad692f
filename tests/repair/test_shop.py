import json
import tomllib

import pandas as pd
import pytest
import sqlalchemy
from click.testing import CliRunner

import schemalint
from schemalint.cli import main
from tests.repair.shop import (
    assert_history_is_as_of,
    load_shop,
    read,
    returns_before_each_order,
    run_script,
)

HISTORY = "customers_total_returns_history"


def settings(shop, **more):
    return tomllib.loads((shop / "schemalint.toml").read_text()) | more


@pytest.fixture(scope="module")
def repair(shop, tmp_path_factory):
    output = tmp_path_factory.mktemp("repair") / "fixed"
    return schemalint.fix(config=shop / "schemalint.toml", output=output, model=False)


def test_each_leak_gets_the_repair_that_keeps_its_signal(repair):
    done = {
        (change.table, *(ref.column for ref in change.columns)): change.treatment
        for change in repair.changes
        if change.task == "order-returned"
    }
    assert done == {
        ("customers", "total_returns"): "recompute",
        ("orders", "returned_at"): "delay",
        ("invoices", "paid_at"): "delay",
        ("invoices", "finalized_at"): "delay",
        ("invoices", "reminders_sent"): "drop",
        ("refunds",): "re-date",
    }


def test_the_copy_passes_and_has_the_same_labels(repair):
    again = schemalint.audit(config=repair.output / "schemalint.toml", model=False)
    again.assert_clean()
    assert [task.labels for task in again.tasks] == [task.labels for task in repair.before.tasks]


def test_the_copy_counts_a_return_from_when_it_happened(shop, repair):
    history, orders = read(repair.output, HISTORY), read(shop, "orders")
    seen = pd.merge_asof(
        orders, history, left_on="created_at", right_on="known_at", by="customer_id"
    )
    assert dict(zip(seen.id, seen.total_returns, strict=True)) == returns_before_each_order(shop)


def test_a_refund_shows_from_the_return(shop, repair):
    refunds = read(repair.output, "refunds").merge(
        read(shop, "orders"), left_on="order_id", right_on="id"
    )
    assert len(refunds) == len(read(shop, "refunds"))
    assert (pd.to_datetime(refunds.time_visible) == refunds.returned_at).all()


def test_a_leak_that_a_label_needs_stays_and_is_named(repair):
    assert "paid_at" in read(repair.output, "invoices")
    assert "reminders_sent" not in read(repair.output, "invoices")
    assert any("invoices.paid_at" in note and "invoice-late" in note for note in repair.notes)


def test_keeping_the_aggregate_scores_better_than_dropping_it(repair):
    def auroc(*unread):
        config = settings(repair.output, sources=[repair.output / "data"])
        config["tasks"]["order-returned"]["unread"] += unread
        report = schemalint.audit(config=config, task="order-returned")
        return report.tasks[0].model.auroc["matched"]

    others = ("orders_returned_at", "refunds")  # which tell of earlier returns too
    assert auroc(*others) > auroc(*others, HISTORY)


def test_the_views_run_on_sqlite_and_pass(shop, tmp_path):
    file = tmp_path / "shop.db"
    database = sqlalchemy.create_engine(f"sqlite:///{file}")
    with database.begin() as connection:
        load_shop(shop, connection)
    stored = file.read_bytes()
    repair = schemalint.fix(file, config=settings(shop), output=tmp_path / "fixed", model=False)
    repair.assert_clean()
    assert file.read_bytes() == stored

    with database.begin() as connection:
        run_script((repair.output / "views.sql").read_text(), connection)
        assert_history_is_as_of(shop, connection)
    database.dispose()
    again = schemalint.audit(config=repair.output / "schemalint.toml", model=False)
    again.assert_clean()
    assert [task.labels for task in again.tasks] == [task.labels for task in repair.before.tasks]


def test_the_command_prints_before_and_after(shop, tmp_path):
    arguments = ["fix", "--config", shop / "schemalint.toml", "--task", "customer-orders"]
    arguments = [*map(str, arguments), "--output"]
    done = CliRunner().invoke(main, [*arguments, str(tmp_path / "a")])
    assert done.exit_code == 0, done.output
    assert "7 leaks before, and none found after" in done.output
    assert "With leaks  All dropped  Repaired" in done.output

    done = CliRunner().invoke(
        main, [*arguments, str(tmp_path / "b"), "--format=json", "--no-model"]
    )
    report = json.loads(done.stdout)
    assert (report["version"], report["command"]) == (1, "fix")
    assert {"treatment": "recompute", "columns": ["customers.total_returns"]}.items() <= report[
        "changes"
    ][0].items()
    assert all((tmp_path / "b" / name).is_file() for name in report["files"])
    assert report["before"]["findings"]
    assert {finding["severity"] for finding in report["after"]["findings"]} <= {"note"}
