import random
from collections import Counter
from datetime import timedelta

import pytest

from tests.databases import ENGINES
from tests.evidence.worlds import CHILD, RACES, SHOP, TWIN, add, audit, leaks, races, shop

RANK = '[tasks.y]\ntarget = "t.y"\ntype = "regression"\n'


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("by_result", [True, False])
def test_a_key_in_finishing_order_leaks_and_the_starting_place_does_not(
    tmp_path, engine, by_result
):
    report = audit(tmp_path, races(numbered_by_result=by_result), RACES, engine, RANK)
    assert leaks(report) == ({"t.id": ("sibling-order", "error")} if by_result else {})


def test_times_that_the_ranks_were_made_from(tmp_path):
    tables = races(count=150)
    add(
        tables["t"],
        x=lambda row, draw: (
            row["r"] * 7 % 50 * 20 + row["y"] + draw.random() if row["y"] <= 5 else None
        ),
        z=lambda row, draw: (
            row["r"] * 3 % 50 * 20 + (row["y"] if row["y"] > 5 else 0) + draw.random()
        ),
    )
    add(tables["t"], w=lambda row, _: f"entry {row['id'] * 7919 % 1500}")
    assert set(leaks(audit(tmp_path, tables, RACES, task=RANK))) == {"t.x", "t.z"}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("after_the_race", [True, False])
def test_standings_dated_at_the_start_of_their_race(tmp_path, engine, after_the_race):
    tables, totals = races(), Counter()
    add(tables["t"], x=lambda row, _: max(0, 9 - row["y"]) ** 2)
    tables["c"] = []
    for row in tables["t"]:
        before = totals[row["p"]]
        totals[row["p"]] += row["x"]
        total = totals[row["p"]] if after_the_race else before
        tables["c"].append(
            {"r": row["r"], "p": row["p"], "at": row["at"], "v": total, "w": row["r"]}
        )
    found = leaks(audit(tmp_path, tables, RACES + TWIN, engine, RANK))
    assert set(found) == ({"t.x", "c.v", "c.r", "c.p"} if after_the_race else {"t.x"})


@pytest.mark.parametrize(("noise", "expected"), [(0.5, {"c.v", "c.r", "c.p"}), (6, set())])
def test_without_proof_a_tied_row_must_know_most_of_the_label(tmp_path, noise, expected):
    tables, draw = races(), random.Random(2)
    tables["c"] = [
        {"r": row["r"], "p": row["p"], "at": row["at"], "v": row["y"] + draw.gauss(0, noise)}
        for row in tables["t"]
    ]
    assert set(leaks(audit(tmp_path, tables, RACES + TWIN, task=RANK))) == expected


def test_lines_saved_with_their_header_pass_however_telling(tmp_path):
    tables, draw = shop(label=lambda signal: signal), random.Random(2)
    tables["c"] = [
        {"t": row["id"], "at": row["at"], "v": row["a"] + draw.gauss(0, 0.1)}
        for row in tables["t"]
        for _ in range(3)
    ]
    assert leaks(audit(tmp_path, tables, SHOP + CHILD)) == {}


def test_a_row_whose_label_sums_up_a_season_leaks_its_other_totals(tmp_path):
    tables, draw = races(count=60), random.Random(2)
    tables["c"] = []
    for row in tables["t"]:
        form = draw.gauss(0, 3)
        lines = [
            {
                "t": row["id"],
                "at": row["at"],
                "v": round(10 + form + draw.gauss(0, 2)),
                "w": draw.randrange(50),
            }
            for _ in range(4)
        ]
        tables["c"] += lines
        row |= {"y": sum(c["v"] for c in lines), "x": sum(c["w"] for c in lines)}
        row |= {"z": form + draw.gauss(0, 4), "k": row["p"] % 3}
    found = leaks(audit(tmp_path, tables, RACES + CHILD, task=RANK))
    assert set(found) == {"c.v", "c.w", "c.t", "t.x", "t.z"}


@pytest.mark.parametrize("engine", ENGINES)
def test_company_of_a_shown_leak(tmp_path, engine):
    tables = shop()
    add(
        tables["t"],
        x=lambda row, d: d.choice([None, row["at"] + timedelta(seconds=d.randrange(10**5, 10**6))]),
        z=lambda row, draw: row["x"] and draw.choice("abc"),
        w=lambda row, draw: draw.choice([None, draw.random()]),
        u=lambda row, draw: row["at"] + timedelta(seconds=draw.randrange(10**5, 10**6)),
        v=lambda row, _: (row["u"] - row["at"]).total_seconds() / 86_400,
    )
    found = {
        column: rule for column, (rule, _) in leaks(audit(tmp_path, tables, SHOP, engine)).items()
    }
    assert found == {"t.x": "late-value", "t.u": "late-value", "t.z": "company", "t.v": "company"}


def test_columns_of_one_kind_of_row_are_no_company(tmp_path):
    tables = shop()
    add(
        tables["t"],
        k=lambda _, draw: draw.choice(["question", "answer"]),
        x=lambda r, d: (
            r["at"] + timedelta(seconds=d.randrange(10**6)) if r["k"] == "question" else None
        ),
        z=lambda row, draw: draw.random() if row["k"] == "question" else None,
    )
    assert set(leaks(audit(tmp_path, tables, SHOP))) == {"t.x"}


def test_a_column_that_is_null_only_where_the_label_is(tmp_path):
    tables = shop(label=lambda signal: signal)
    add(
        tables["t"],
        y=lambda row, draw: None if draw.random() < 0.1 else row["y"],
        x=lambda row, draw: None if row["y"] is None and draw.random() < 0.85 else draw.random(),
        z=lambda row, draw: None if draw.random() < 0.1 else draw.random(),
    )
    assert leaks(audit(tmp_path, tables, SHOP)) == {"t.x": ("company", "warning")}


def test_a_panel_of_the_same_things_in_the_same_order_passes(tmp_path):
    tables = races()
    add(tables["t"], y=lambda row, draw: row["p"] + draw.gauss(0, 0.2))
    assert "t.id" not in leaks(audit(tmp_path, tables, RACES, task=RANK))
