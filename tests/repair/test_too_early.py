"""Repairs that an audit would pass, and that would still show a model the future."""

import random
from datetime import timedelta

import duckdb
import pandas as pd
import pytest

from schemalint.repair.plan import ByParent, Moment, Plan
from schemalint.repair.sql.dating import Dating
from schemalint.repair.sql.spelling import Spelling
from schemalint.sources import read_sources
from tests.databases import day
from tests.repair.shop import EXAMPLE
from tests.repair.worlds import fixed, parcels, treatments, written


def payments():
    """A stream, in which `z` restates the label."""
    draw = random.Random(0)
    rows = [
        {"id": i, "card_id": draw.randrange(40), "created_at": day(i / 30 + draw.random() / 40)}
        for i in range(900)
    ]
    for row in rows:
        row["y"] = draw.randrange(30)
        row["z"] = 2 * row["y"]
    return {"payments": rows, "cards": [{"id": i, "tier": i % 3} for i in range(40)]}


def task(**settings):
    return {"tasks": {"y": {"target": "payments.y", **settings}}}


@pytest.mark.parametrize("unit", ["us", "D"])
def test_in_a_stream_the_label_of_the_row_before_is_not_yet_known(tmp_path, unit):
    frames = payments()
    for row in frames["payments"]:
        row["created_at"] = pd.Timestamp(row["created_at"]).floor(unit)
    repair = fixed(tmp_path, frames, config=task())
    assert treatments(repair) == {"payments.z": "drop"}
    assert "set label_known_at" in str(repair)


def test_with_one_row_for_each_parent_and_day_it_is(tmp_path):
    frames = payments()
    for row in frames["payments"]:
        row["created_at"], row["card_id"] = day(row["id"] // 10), row["id"] % 10
    assert treatments(fixed(tmp_path, frames, config=task())) == {"payments.z": "mask"}


@pytest.mark.parametrize(
    ("known", "wait"), [("created_at + INTERVAL 2 DAY", "2 days"), ("created_at", "1s")]
)
def test_a_copy_of_the_label_waits_as_long_as_the_label(tmp_path, known, wait):
    repair = fixed(tmp_path, payments(), config=task(label_known_at=known))
    [name] = [file for file in repair.files if file.startswith("payments_")]
    both = written(repair, "payments").merge(
        pd.read_parquet(repair.output / name), left_on="id", right_on="payments_id"
    )
    assert (both.known_at - both.created_at == pd.Timedelta(wait)).sum() == 900


def test_rows_that_borrow_the_predicted_rows_time_are_not_shown_a_second_later(tmp_path):
    frames = payments()
    for row in frames["payments"]:
        row["y"] = int(row.pop("z") > 40)
    frames["marks"] = [
        {"payment_id": row["id"], "created_at": row["created_at"], "w": row["id"] % 7}
        for row in frames["payments"]
        if row["y"]
    ]
    assert treatments(fixed(tmp_path, frames, config=task())) == {"marks": "drop"}


def test_a_flag_waits_for_its_own_step_and_not_one_that_usually_leads_to_it(tmp_path):
    frames = parcels(random.Random(0))
    for row in frames["parcels"]:
        row["signed"] = row["delivered_at"] is not None
    config = {"not_known": ["parcels.signed"]}
    repair = fixed(tmp_path, frames, target="parcels.heavy", config=config)
    assert "signed" in written(repair, "parcels_delivered_at")
    assert "signed" not in written(repair, "parcels_shipped_at")


def test_a_cell_that_the_newest_stamps_lack_comes_after_its_stamp(tmp_path):
    frames = parcels(random.Random(0))
    for row in frames["parcels"]:
        if row["delivered_at"] and row["delivered_at"] > day(294):
            row["delivery_rating"] = None
    config = {"not_known": ["parcels.delivery_rating"]}
    repair = fixed(tmp_path, frames, target="parcels.heavy", config=config)
    assert treatments(repair)["parcels.delivery_rating"] == "drop"


@pytest.mark.parametrize(("is_moved", "treatment"), [(False, "delay"), (True, "drop")])
def test_a_stamp_that_an_older_export_shows_to_move_is_no_stamp(tmp_path, is_moved, treatment):
    frames = parcels(random.Random(0))
    older = {name: pd.DataFrame(rows) for name, rows in frames.items()}
    times = older["parcels"].delivered_at
    older["parcels"]["delivered_at"] = times.where(
        times < day(280), times - timedelta(hours=5) if is_moved else pd.NaT
    )
    repair = fixed(tmp_path, frames, target="parcels.heavy", previous=older)
    assert treatments(repair)["parcels.delivered_at"] == treatment


def test_another_zones_dates_wait_for_the_end_of_their_day(tmp_path):
    frames = parcels(random.Random(0))
    frame = pd.DataFrame(frames["parcels"])[["id", "depot_id", "created_at", "shipped_at", "heavy"]]
    frame["created_at"] = frame.created_at.dt.tz_localize("UTC")
    frame["shipped_at"] = frame.shipped_at.dt.ceil("D").dt.tz_localize("America/New_York")
    repair = fixed(tmp_path, frames | {"parcels": frame}, target="parcels.heavy")
    shipped = written(repair, "parcels_shipped_at")
    assert set(shipped.known_at - shipped.shipped_at) == {timedelta(seconds=86_399)}


def usage(start_of):
    """Only the months in which a meter ran have a row."""
    draw = random.Random(3)
    return {
        "meters": [{"id": i, "phases": i % 3} for i in range(20)],
        "monthly_usage": [
            {"meter_id": i, "month_start": start_of(i, month), "total_kwh": draw.random()}
            for i in range(20)
            for month in range(1, 13)
            if draw.random() < 0.8
        ],
        "bills": [
            {"id": i, "meter_id": i % 20, "created_at": day(i * 0.61), "big": draw.random() < 0.5}
            for i in range(590)
        ],
    }


@pytest.mark.parametrize("has_own_calendar", [False, True])
def test_when_a_period_shows_does_not_tell_whether_another_follows(tmp_path, has_own_calendar):
    frames = usage(lambda meter, month: pd.Timestamp(2022, month, 1 + meter * has_own_calendar))
    config = {"tables": {"monthly_usage": {"time": "month_start"}}}
    rows = written(fixed(tmp_path, frames, target="bills.big", config=config), "monthly_usage")
    rows = rows[rows.month_start.dt.month < 12]
    late = rows.month_start_visible - (rows.month_start + pd.DateOffset(months=1))
    assert late.between(timedelta(0), timedelta(days=3 * has_own_calendar)).all()


def test_a_table_that_another_task_predicts_on_still_waits_for_the_end_of_its_periods(tmp_path):
    frames = usage(lambda meter, month: pd.Timestamp(2022, month, 1))
    for place, row in enumerate(frames["monthly_usage"]):
        row["peak"] = place * 7 % 5 < 2
    config = {
        "tables": {"monthly_usage": {"time": "month_start"}},
        "tasks": {"big": {"target": "bills.big"}, "peak": {"target": "monthly_usage.peak"}},
    }
    repair = fixed(tmp_path, frames, config=config)
    own = {str(ref): c.treatment for c in repair.changes if c.task == "big" for ref in c.columns}
    assert own["monthly_usage.total_kwh"] == "drop"


def counted(votes_at):
    draw = random.Random(5)
    votes = [
        {"user_id": draw.randrange(60), "at": votes_at(i / 5), "k": draw.choice("ab")}
        for i in range(1500)
    ]
    users = [
        {"id": i, "n": sum(v["user_id"] == i and v["k"] == "a" for v in votes)} for i in range(60)
    ]
    posts = [
        {"id": i, "user_id": draw.randrange(60), "at": day(i / 3 + 0.1), "y": draw.random()}
        for i in range(900)
    ]
    return {"votes": votes, "users": users, "posts": posts}


CLOCKS = {"votes": {"time": "at"}, "posts": {"time": "at"}}


@pytest.mark.parametrize("unread", ["votes", "votes.k"])
def test_no_history_is_made_of_what_the_user_keeps_from_the_model(tmp_path, unread):
    config = {"tables": CLOCKS, "unread": [unread]}
    repair = fixed(tmp_path, counted(day), target="posts.y", config=config)
    assert treatments(repair) == {"users.n": "drop"}


def test_a_child_with_no_hour_counts_from_the_end_of_its_day_even_out_of_reach(tmp_path):
    frames = counted(lambda offset: day(int(offset)))
    repair = fixed(tmp_path, frames, target="posts.y", config={"tables": CLOCKS}, hops=1)
    assert set(written(repair, "users_n_history").known_at.dt.hour) == {23}
    assert "Out of reach for posts.y with hops = 1" in str(repair)


def test_a_files_dates_end_in_its_own_zone(tmp_path):
    frames = parcels(random.Random(0))
    frame = pd.DataFrame(frames["parcels"])[["id", "depot_id", "created_at", "shipped_at", "heavy"]]
    frame["shipped_at"] = frame.shipped_at.dt.strftime("%Y-%m-%d")
    frame["created_at"] = frame.created_at.astype(str)
    config = {"csv": {"time_zone": "America/Los_Angeles"}}
    repair = fixed(tmp_path, frames | {"parcels": frame}, target="parcels.heavy", config=config)
    shipped = written(repair, "parcels_shipped_at")
    local = shipped.known_at.dt.tz_convert("America/Los_Angeles")
    assert local.dt.hour.eq(23).mean() > 0.98  # all but the days on which the clocks change


def test_one_tasks_history_is_closed_to_a_task_that_may_not_read_its_children(tmp_path):
    tasks = {"all": {"target": "posts.y"}, "few": {"target": "posts.y", "unread": ["votes"]}}
    repair = fixed(tmp_path, counted(day), config={"tables": CLOCKS, "tasks": tasks})
    reads = {each.task.name: "users_n_history" in each.tables for each in repair.after.tasks}
    assert reads == {"all": True, "few": False}


def test_a_child_waits_as_long_as_its_redated_parent():
    schema = read_sources([str(EXAMPLE / "schema.sql")], "postgres").schema
    [to_order] = schema.tables["refunds"].foreign_keys
    schema.tables["orders"].time_column = "created_at"
    plan = Plan(clocks={"refunds": ByParent(to_order, Moment()), "orders": Moment(wait=60)})
    rows, time = Dating(plan, schema, Spelling("duckdb")).rows(schema.tables["refunds"], "r")
    assert duckdb.sql(
        "WITH refunds AS (SELECT 1 AS order_id), "
        "orders AS (SELECT 1 AS id, TIMESTAMP '2022-01-01' AS created_at) "
        f"SELECT {time} FROM {rows}"
    ).fetchall() == [(day(0) + timedelta(seconds=60),)]
