import random
from datetime import timedelta

import pytest

from tests.databases import ENGINES, day
from tests.evidence.worlds import CHILD, SHOP, add, audit, finding_on, leaks, shop

pytestmark = pytest.mark.parametrize("engine", ENGINES)


def later(row, draw, most=60):
    return row["at"] + timedelta(seconds=draw.randrange(86_400, most * 86_400))


def test_a_time_that_stops_where_the_data_ends_is_an_error(tmp_path, engine):
    tables = shop()
    end = tables["t"][-1]["at"]
    add(tables["t"], x=lambda row, draw: time if (time := later(row, draw)) <= end else None)
    report = audit(tmp_path, tables, SHOP, engine)
    evidence = finding_on(report, "t.x").evidence[0]

    assert leaks(report) == {"t.x": ("late-value", "error")}
    assert sum(hits for hits, _ in evidence.counts.values()) == sum(
        bool(r["x"]) for r in tables["t"]
    )
    assert tables["t"][int(evidence.example.split()[-1])]["x"] is not None


def test_a_stamped_time_is_a_warning_even_in_a_later_export(tmp_path, engine):
    tables = shop()
    add(tables["t"], x=later)
    assert leaks(audit(tmp_path, tables, SHOP, engine)) == {"t.x": ("late-value", "warning")}


def test_plans_and_past_times_pass(tmp_path, engine):
    tables = shop()
    add(
        tables["t"],
        x=lambda row, draw: row["at"] + timedelta(days=draw.choice([14, 30])),
        z=lambda row, draw: later(row, draw).date(),
        w=lambda row, draw: row["at"] - timedelta(seconds=draw.randrange(10**7)),
        due_at=later,
    )
    assert leaks(audit(tmp_path, tables, SHOP, engine)) == {}


def test_a_column_of_years_can_lie_ahead(tmp_path, engine):
    tables = shop()
    for row in tables["t"]:
        row["at"] += timedelta(days=4 * row["id"])
    add(tables["p"], x=lambda _, d: d.randrange(2024, 2032), z=lambda _, d: d.randrange(1950, 2000))
    assert leaks(audit(tmp_path, tables, SHOP, engine)) == {"p.x": ("late-value", "warning")}


def test_the_rows_clear_an_outcome_name_that_is_never_late(tmp_path, engine):
    tables = shop()
    add(tables["t"], delivered_at=lambda row, draw: row["at"] - timedelta(hours=draw.random()))
    report = audit(tmp_path, tables, SHOP, engine)
    note = finding_on(report, "t.delivered_at")

    assert not report.leaks
    assert note.message.startswith("The rows clear")
    assert [item.basis for item in note.evidence] == ["name", "rows"]


def test_the_rows_never_clear_a_declaration(tmp_path, engine):
    tables = shop()
    add(tables["t"], x=lambda row, draw: row["at"] - timedelta(hours=1))
    report = audit(tmp_path, tables, 'not_known = ["t.x"]\n' + SHOP, engine)
    assert leaks(report) == {"t.x": ("post-timestamp", "error")}


def test_a_key_to_a_later_row_is_an_error_and_one_to_an_earlier_row_is_not(tmp_path, engine):
    tables = shop()
    add(
        tables["t"],
        k=lambda row, draw: draw.choice([None, min(row["id"] + 5, 899)]),
        j=lambda row, draw: draw.choice([None, max(row["id"] - 5, 0)]),
    )
    config = SHOP.replace('{ p = "p" }', '{ p = "p", k = "t", j = "t" }')
    assert leaks(audit(tmp_path, tables, config, engine)) == {"t.k": ("late-key", "error")}


@pytest.mark.parametrize(
    ("dating", "expected"),
    [
        (lambda at: at.replace(hour=0, minute=0, second=0), {"c.x", "c.t"}),
        (lambda at: at, set()),
        (lambda at: at.replace(hour=0, minute=0, second=0) - timedelta(days=3), set()),
    ],
    ids=["cut to midnight", "true times", "really earlier"],
)
def test_children_dated_by_the_day(tmp_path, engine, dating, expected):
    tables, draw = shop(), random.Random(2)
    tables["c"] = [
        {"t": row["id"], "at": dating(row["at"] + timedelta(hours=wait)), "x": draw.random()}
        for row in tables["t"]
        for wait in (1, 30)
    ]
    found = leaks(audit(tmp_path, tables, SHOP + CHILD, engine))
    assert found == dict.fromkeys(expected, ("coarse-clock", "error"))


def test_a_column_filled_for_survivors_leaks_and_one_filled_for_newcomers_does_not(
    tmp_path, engine
):
    draw, tables = random.Random(3), shop(rows=0, parents=400)
    for parent in tables["p"]:
        start = draw.uniform(0, 500)
        days = [start + draw.uniform(0, draw.choice([20, 400])) for _ in range(4)] + [start]
        parent |= {"x": draw.random() if max(days) > 450 else None}
        parent |= {"z": draw.random() if start > 350 else None}
        for offset in days:
            row = {"id": len(tables["t"]), "at": day(offset), "p": parent["id"]}
            tables["t"].append(row | {"y": draw.randrange(2)})
    assert leaks(audit(tmp_path, tables, SHOP, engine)) == {"p.x": ("survivor-fill", "warning")}
