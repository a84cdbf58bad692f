import random

import pytest

from tests.databases import ENGINES
from tests.evidence.worlds import SHOP, add, audit, finding_on, leaks, shop

LABELS = {
    "binary": lambda signal: int(signal > 0.8),
    "classes": lambda signal: "abcd"[min(3, max(0, int(signal + 2)))],
    "amount": lambda signal: round(50 + 10 * signal, 1),
}
FORMS = {
    "copy": ("amount", lambda row, _: row["y"], "error"),
    "complement": ("binary", lambda row, _: 1 - row["y"], "error"),
    "recoded": ("classes", lambda row, _: f"it's {row['y']}", "error"),
    "null pattern": ("binary", lambda row, draw: draw.random() if row["y"] else None, "error"),
    "half empty copy": ("amount", lambda row, draw: draw.choice([row["y"], None]), "error"),
    "other units": ("amount", lambda row, _: row["y"] * 1.8 + 32, "error"),
    "threshold of it": ("amount", lambda row, _: row["y"] >= 55, "warning"),
    "score behind it": ("binary", lambda row, draw: row["y"] + draw.random(), "warning"),
    "bands of it": ("amount", lambda row, _: f"band {row['y'] // 10}", "warning"),
    "prose": ("binary", lambda r, _: f"case {r['id']} was {['shut', 'upheld'][r['y']]}", "error"),
    "coarser": ("classes", lambda row, _: row["y"] in "ab", "warning"),
    "finer": ("binary", lambda row, draw: f"{row['y']}{draw.choice('xyz')}", "warning"),
    "rare pure value": (
        "binary",
        lambda row, d: int(row["y"] and d.random() < 0.9 and row["a"] > 0),
        "warning",
    ),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_the_label_is_found(tmp_path, engine, form):
    kind, column, severity = FORMS[form]
    label = (lambda signal: int(signal > 1.6)) if form == "rare pure value" else LABELS[kind]
    tables = shop(rows=2000, label=label)
    add(tables["t"], x=column)
    assert leaks(audit(tmp_path, tables, SHOP, engine)) == {"t.x": ("target-form", severity)}


@pytest.mark.parametrize("kind", LABELS)
def test_strong_honest_columns_pass(tmp_path, kind):
    tables = shop(rows=2000, label=LABELS[kind])
    add(
        tables["t"],
        x=lambda row, _: row["a"] > 0.8,
        z=lambda row, draw: row["a"] if row["a"] + draw.gauss(0, 0.3) > 0 else None,
        w=lambda row, draw: f"k{round(row['a'] * 3)}",
    )
    assert leaks(audit(tmp_path, tables, SHOP)) == {}


def test_a_category_that_puts_the_label_in_clusters_passes(tmp_path):
    tables = shop()
    add(
        tables["t"],
        x=lambda _, draw: draw.randrange(4),
        y=lambda row, d: row["x"] + d.gauss(0, 0.1),
    )
    assert leaks(audit(tmp_path, tables, SHOP)).get("t.x", ("", ""))[0] != "target-form"


def test_a_copy_is_found_on_few_rows(tmp_path):
    tables = shop(rows=100)
    add(tables["t"], x=lambda row, _: row["y"])
    assert leaks(audit(tmp_path, tables, SHOP)) == {"t.x": ("target-form", "error")}


def test_both_parts_of_a_sum_leak_but_a_plan_in_a_difference_does_not(tmp_path):
    tables = shop(label=LABELS["amount"])
    add(tables["t"], x=lambda _, draw: draw.randrange(40), z=lambda row, _: row["y"] - row["x"])
    report = audit(tmp_path / "sum", tables, SHOP)
    assert set(leaks(report)) == {"t.x", "t.z"}
    assert finding_on(report, "t.x").evidence[0].summary.split()[3:6] in (
        ["x", "+", "z"],
        ["z", "+", "x"],
    )

    tables = shop(label=LABELS["amount"])
    add(tables["t"], planned=lambda _, d: d.randrange(900), z=lambda r, _: r["y"] + r["planned"])
    assert set(leaks(audit(tmp_path / "difference", tables, SHOP))) == {"t.z"}


@pytest.mark.parametrize(("appended", "expected"), [(True, {"t.id"}), (False, set())])
def test_positives_appended_last_show_in_the_key(tmp_path, appended, expected):
    draw = random.Random(0)
    labels = [int(draw.random() < 0.1 + i / 1200) for i in range(600)]  # the base rate drifts
    rows = [
        {"id": i, "a": draw.random(), "y": y}
        for i, y in enumerate(sorted(labels) if appended else labels)
    ]
    assert set(leaks(audit(tmp_path, {"t": rows}, ""))) == expected


UNDATED = '[tables.c]\ntime = false\nforeign_keys = { t = "t" }\n'


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("exact", "expected"), [(True, {"c.t", "c.x"}), (False, set())])
def test_children_that_exist_for_one_class_only(tmp_path, engine, exact, expected):
    tables, draw = shop(), random.Random(2)
    chosen = [row for row in tables["t"] if (row["y"] if exact else row["a"] > 0.8)]
    tables["c"] = [{"t": row["id"], "x": draw.random()} for row in chosen]
    assert set(leaks(audit(tmp_path, tables, SHOP + UNDATED, engine))) == expected


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("also_by_parent", [True, False])
def test_undated_rows_of_a_later_parent_are_seen_only_through_a_second_key(
    tmp_path, engine, also_by_parent
):
    tables, draw = shop(), random.Random(2)
    tables["c"] = [{"t": row["id"], "x": draw.random()} for row in tables["t"]]
    config = SHOP + UNDATED
    if also_by_parent:
        add(tables["c"], p=lambda row, _: tables["t"][row["t"]]["p"])
        config = config.replace('{ t = "t" }', '{ t = "t", p = "p" }')
    report = audit(tmp_path, tables, config, engine)

    assert set(leaks(report)) == ({"c.x", "c.p"} if also_by_parent else set())
    if also_by_parent:
        counts = finding_on(report, "c.x").evidence[0].counts
        assert sum(hits for hits, _ in counts.values()) == len(tables["t"]) - len(tables["p"])


@pytest.mark.parametrize(
    ("name", "value", "flagged"),
    [
        ("duration", lambda row, draw: int(draw.expovariate(1 / (200 + 900 * row["y"]))), True),
        ("duration", lambda row, draw: 6 * draw.randrange(1 + 3 * row["y"], 8), False),
        ("tenure", lambda row, draw: int(draw.expovariate(1 / (200 + 900 * row["y"]))), False),
        ("stage", lambda row, draw: "ab"[row["y"] ^ (draw.random() < 0.03)], True),
        ("stage", lambda row, draw: "ab"[row["y"]] if draw.random() < 0.3 else "a", False),
    ],
)
def test_a_hint_in_the_name_needs_the_rows_to_bear_it_out(tmp_path, name, value, flagged):
    tables = shop()
    add(tables["t"], a=lambda _, draw: draw.random(), **{name: value})
    found = leaks(audit(tmp_path, tables, SHOP))
    assert found == ({f"t.{name}": ("measured-outcome", "warning")} if flagged else {})
