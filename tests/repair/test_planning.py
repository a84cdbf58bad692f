"""Which repair a leak gets. Moving a cell to the wrong time would hide its leak from the audit."""

import random

import pandas as pd
import pytest

import schemalint
from tests.databases import day
from tests.repair.worlds import fixed, heats, parcels, treatments, written


def test_a_cell_waits_for_its_own_stamp_and_an_overwritten_one_is_dropped(tmp_path):
    config = {"not_known": ["parcels.delivery_rating"]}
    repair = fixed(tmp_path, parcels(random.Random(0)), target="parcels.heavy", config=config)
    assert treatments(repair) == {
        "parcels.shipped_at": "delay",
        "parcels.delivered_at": "delay",
        "parcels.delivery_rating": "delay",
        "parcels.updated_at": "drop",
        "parcels.status": "drop",  # it goes with shipped_at, but moves on afterwards
    }
    delivered = written(repair, "parcels_delivered_at")
    assert delivered.delivery_rating.notna().all()
    assert (delivered.known_at == delivered.delivered_at).all()
    assert "delivery_rating" not in written(repair, "parcels_shipped_at")


@pytest.mark.parametrize(("name", "is_set_on_active", "treatment"), [
    ("retired_at", False, "delay"), ("retired_at", True, "drop"), ("final_match_at", False, "drop"),
])  # fmt: skip
def test_the_time_of_the_latest_activity_is_no_stamp(tmp_path, name, is_set_on_active, treatment):
    """Shown at its own time, it would say that no more activity follows."""
    draw, players, matches = random.Random(1), [], []
    for player in range(300):
        first = draw.randrange(300)
        weeks = range(first, min(first + draw.randrange(40, 300), 400), 7)
        matches += [{"player_id": player, "played_at": day(week + 0.3)} for week in weeks]
        has_stamp = is_set_on_active or weeks[-1] < 390
        players.append({"id": player, name: day(weeks[-1] + 0.4) if has_stamp else None})
    query = """SELECT p.id, t.timestamp, count(m.player_id) AS label FROM timestamps t
        CROSS JOIN players p LEFT JOIN matches m ON m.player_id = p.id AND m.played_at > t.timestamp
        AND m.played_at <= t.timestamp + INTERVAL '{timedelta}' GROUP BY ALL"""
    config = {
        "tables": {"players": {"time": False}, "matches": {"time": "played_at"}},
        "tasks": {"plays": {"table": "players", "query": query, "horizon": "30 days"}},
    }
    repair = fixed(tmp_path, {"players": players, "matches": matches}, config=config)
    assert treatments(repair) == {f"players.{name}": treatment}


def test_a_mask_covers_the_tied_rows_and_leaves_the_earlier_ones(tmp_path):
    repair = fixed(tmp_path, heats("place"), target="runs.place")
    assert treatments(repair)["runs.points"] == "mask"
    runs, outcomes = written(repair, "runs"), written(repair, "runs_outcome")
    assert "points" not in runs
    for heat, now in runs.groupby("heat_id").created_at.first().items():
        assert set(outcomes[outcomes.known_at <= now].heat_id) == set(range(heat))
    both = runs.merge(outcomes, left_on="id", right_on="run_id")
    assert (both.points == 100 - both.place**2).sum() == 1200


def test_renumbering_breaks_the_order_of_keys_and_rows_and_keeps_the_links(tmp_path):
    repair = fixed(tmp_path, heats("place"), target="runs.place")
    assert treatments(repair)["runs.id"] == "renumber"
    runs = written(repair, "runs")
    assert list(runs.id) == list(range(1200))
    assert runs.created_at.is_monotonic_increasing
    assert abs(runs.groupby("heat_id").cumcount().corr(runs.place)) < 0.1
    photos = written(repair, "photos").merge(runs, left_on="run_id", right_on="id")
    assert (photos.bib == photos.runner_id).sum() == 400


def test_a_copy_of_a_label_that_takes_time_is_not_shown_a_second_later(tmp_path):
    repair = fixed(tmp_path, heats("days_late"), target="runs.days_late")
    assert treatments(repair)["runs.points"] == "drop"


def test_a_period_shows_once_the_next_begins(tmp_path):
    draw = random.Random(3)
    months = pd.date_range("2022-01-01", periods=12, freq="MS")
    frames = {
        "meters": [{"id": i, "phases": i % 3} for i in range(20)],
        "monthly_usage": [
            {"meter_id": i, "month_start": month, "total_kwh": draw.random()}
            for i in range(20)
            for month in months
        ],
        "bills": [
            {"id": i, "meter_id": i % 20, "created_at": day(i * 0.61), "big": draw.random() < 0.5}
            for i in range(590)
        ],
    }
    config = {"tables": {"monthly_usage": {"time": "month_start"}}}
    repair = fixed(tmp_path, frames, target="bills.big", config=config)
    usage = written(repair, "monthly_usage")
    assert len(usage) == 240
    shown = usage.dropna()
    assert len(shown) == 220
    assert (shown.month_start_visible == shown.month_start + pd.offsets.MonthBegin()).all()


def test_rows_that_nothing_dates_are_dropped(tmp_path):
    frames = parcels(random.Random(4))
    keep = ("id", "depot_id", "created_at", "shipped_at", "heavy")
    frames["parcels"] = [{key: row[key] for key in keep} for row in frames["parcels"]]
    # Only shipped parcels have one, but it may come long after.
    frames["chargebacks"] = [
        {"parcel_id": row["id"], "amount": row["id"] % 7}
        for row in frames["parcels"][::5]
        if row["shipped_at"]
    ]
    repair = fixed(tmp_path, frames, target="parcels.heavy")
    assert treatments(repair)["chargebacks"] == "drop"
    assert "chargebacks.parquet" not in repair.files


def test_what_the_user_suppressed_stays_and_what_awaits_a_fix_is_fixed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = {name: pd.DataFrame(rows) for name, rows in parcels(random.Random(0)).items()}
    rules = ["post-timestamp", "late-value", "availability-gap", "company"]
    config = {"suppress": [{"rule": rules, "columns": ["parcels.updated_at"], "reason": "a plan"}]}
    options = {"target": "parcels.heavy", "config": config, "model": False}
    schemalint.audit(frames, write_baseline=True, **options)
    repair = schemalint.fix(frames, output="out", **options)
    repair.assert_clean()
    assert "updated_at" in written(repair, "parcels")
    assert "shipped_at" not in written(repair, "parcels")


def test_a_faulty_label_query_is_left_to_the_user(tmp_path):
    query = """SELECT p.id, t.timestamp, p.heavy AS label FROM timestamps t CROSS JOIN parcels p"""
    config = {"tasks": {"t": {"table": "parcels", "query": query, "horizon": "30 days"}}}
    frames = {name: pd.DataFrame(rows) for name, rows in parcels(random.Random(0)).items()}
    repair = schemalint.fix(frames, output=tmp_path / "out", config=config, model=False)
    assert repair.fails
    assert {finding.remedy.action for finding in repair.after.failures} == {"fix-label"}
    assert "Left for you" in str(repair)
