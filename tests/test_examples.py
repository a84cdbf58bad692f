import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from schemalint import api

EXAMPLES = Path(__file__).parents[1] / "examples"


def audit_example(name, folder):
    shutil.copytree(EXAMPLES / name, folder / name, ignore=shutil.ignore_patterns("data"))
    subprocess.run([sys.executable, folder / name / "build.py"], check=True)
    return api.audit([], config=folder / name / "schemalint.toml")


def flagged(report, task):
    return {str(column) for leak in report.leaks if leak.task == task for column in leak.columns}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return audit_example("shop", tmp_path_factory.mktemp("example"))


def test_the_shop_shows_its_leaks_and_passes_their_look_alikes(shop):
    found = flagged(shop, "order-returned")
    assert {"orders.returned_at", "customers.total_returns", "refunds.amount"} <= found
    assert not found & {"orders.discount", "customers.credit_limit", "products.category"}
    scores = shop.tasks[0].model.scores
    assert scores["matched"] > scores["clean"] > scores["support_only"]


def test_the_due_date_passes_and_immature_invoices_are_left_out(shop):
    found = flagged(shop, "invoice-late")
    assert {"invoices.paid_at", "invoices.reminders_sent"} <= found
    assert not found & {"invoices.due_at", "invoices.finalized_at", "invoices.amount"}
    assert shop.tasks[1].labels.immature > 0


def test_a_query_task_runs(shop):
    assert all(shop.tasks[2].labels.labelled.values())
    assert "customers.total_returns" in flagged(shop, "customer-orders")


def test_the_flights_leak_what_happened_and_not_the_timetable(tmp_path):
    found = flagged(audit_example("flights", tmp_path), "arrival-delay")
    assert "flights.arr_time" in found
    assert not found & {"flights.sched_arr_time", "flights.sched_dep_time", "flights.distance"}


def test_each_finding_points_at_its_own_column(shop):
    assert all(leak.columns[0].column in leak.location.excerpt for leak in shop.leaks)
