import random
import subprocess
import sys

import pytest
import yaml

from schemalint import api
from schemalint.engines.sql import DAY, to_micros
from schemalint.model.task import SPLITS
from schemalint.probes.labels.query import query_windows
from tests.databases import ENGINES, Database, day, write_parquet

QUERY = """
SELECT u.id, t.timestamp, (
    SELECT count(*) FROM visits v WHERE v.user_id = u.id AND v.seen > t.timestamp
    AND v.seen <= t.timestamp + INTERVAL '{window}') AS label
FROM timestamps t JOIN users u ON {born} WHERE {active}
"""
BORN = "u.joined <= t.timestamp"
ACTIVE = "EXISTS (SELECT 1 FROM visits p WHERE p.user_id = u.id {})"
LATELY = "p.seen > t.timestamp - INTERVAL '10 days'"
CONFIG = """
[tables.users]
primary_key = "id"
time = "joined"
[tables.visits]
time = "seen"
foreign_keys = {{ user_id = "users" }}
[tasks.visits]
table = "users"
horizon = "20 days"
type = "regression"
split_times = [2022-04-11, 2022-05-11]
query = '''{}'''
"""
draw = random.Random(0)
USERS = [{"id": i, "joined": day(draw.randrange(150))} for i in range(60)]
VISITS = [
    {"user_id": u["id"], "seen": seen}
    for u in USERS
    for _ in range(14)
    if (seen := day(draw.randrange(200))) > u["joined"]
]


def database(folder, engine, born=BORN, active="TRUE", window="{timedelta}"):
    config = CONFIG.format(QUERY.format(born=born, active=active, window=window))
    return Database.write(folder, {"users": USERS, "visits": VISITS}, config, engine)


def faults(db, **options):
    report = db.audit(model=False, **{"select": ["label-"], **options})
    assert not [item for item in report.skipped if "label query" in item.what]
    return {finding.rule: finding for finding in report.findings}


def brute_force(db, admitted, surplus):
    """Both take the user, the time, and the user's visits that the split may read."""
    with db.opened() as (engine, reach):
        windows = query_windows(engine, reach, reach.task.label)
    counts = {}
    for split, window in zip(SPLITS, windows, strict=True):
        end, seeds = window.cut or float("inf"), []
        for user in USERS:
            seen = [to_micros(v["seen"]) for v in VISITS if v["user_id"] == user["id"]]
            if (joined := to_micros(user["joined"])) <= end:
                seeds += [(joined, t, [s for s in seen if s <= end]) for t in window.times]
        seeds = [seed for seed in seeds if admitted(*seed)]
        counts[split] = (sum(surplus(*seed) for seed in seeds), len(seeds))
    return counts


def assert_proved(db, finding, counts):
    evidence = finding.evidence[0]
    assert (str(finding.severity), finding.columns) == ("error", ())
    assert evidence.counts == counts
    assert evidence.example.startswith("users.id = ")
    with db.opened() as (engine, _):
        again = getattr(engine._connection, "exec_driver_sql", engine._connection.execute)
        assert [tuple(row[1:3]) for row in again(evidence.sql).fetchall()] == [*counts.values()]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "condition",
    [
        f"AND {LATELY}",
        "AND NOT (p.seen <= t.timestamp - INTERVAL '10 days')",
        "GROUP BY p.user_id HAVING max(p.seen) > t.timestamp - INTERVAL '10 days'",
    ],
)
def test_a_one_sided_lookback_is_counted(engine, condition, tmp_path):
    db = database(tmp_path, engine, active=ACTIVE.format(condition))
    found = faults(db)
    assert list(found) == ["label-unbounded-lookback"]
    counts = brute_force(
        db,
        lambda joined, t, seen: joined <= t and any(s > t - 10 * DAY for s in seen),
        lambda joined, t, seen: not any(t - 10 * DAY < s <= t for s in seen),
    )
    assert_proved(db, found["label-unbounded-lookback"], counts)


@pytest.mark.parametrize("engine", ENGINES)
def test_entities_that_do_not_exist_yet_are_counted(engine, tmp_path):
    db = database(tmp_path, engine, born="TRUE")
    found = faults(db)
    assert list(found) == ["label-entity-unbounded"]
    counts = brute_force(db, lambda *_: True, lambda joined, t, seen: joined > t)
    assert_proved(db, found["label-entity-unbounded"], counts)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_long_window_changes_labels_on_cut_data(engine, tmp_path):
    db = database(tmp_path, engine, window="40 days")
    evidence = faults(db)["label-window-overrun"].evidence
    [counts] = [item.counts for item in evidence if item.counts]
    late = {v["user_id"] for v in VISITS if day(150) < v["seen"] <= day(170)}
    users = [u["id"] for u in USERS if u["joined"] <= day(130)]
    assert counts["test"] == (len(late.intersection(users)), len(users))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_sound_query_passes(engine, tmp_path):
    active = ACTIVE.format(f"AND {LATELY} AND p.seen <= t.timestamp")
    assert faults(database(tmp_path, engine, active=active)) == {}


def test_the_rule_and_the_check_select_each_other(tmp_path):
    db, rule = database(tmp_path, "duckdb", born="TRUE"), "label-entity-unbounded"
    assert not faults(db, select=[rule])[rule].is_guess
    assert not faults(db, select=["label-rerun"])[rule].is_guess
    assert faults(db, ignore=["label-rerun"])[rule].is_guess
    assert faults(db, ignore=[rule]) == {}


def stored(folder, train_end, kind="regression"):
    write_parquet(folder / "db/users.parquet", USERS)
    tables = {"users": {"pkey": "id", "time_col": "joined", "fkeys": {}}}
    splits = {"val_timestamp": str(day(100)), "test_timestamp": str(day(120))}
    (folder / "manifest.yaml").write_text(yaml.dump({"name": "d", "tables": tables, **splits}))
    for split, at in (("train", train_end), ("val", 100), ("test", 120)):
        labels = [i if kind == "regression" else list(range(i % 3)) for i in range(60)]
        rows = [{"id": i, "at": day(at), "y": y} for i, y in enumerate(labels)]
        write_parquet(folder / f"tasks/t/{split}.parquet", rows)
    task = {"name": "t", "kind": "external", "task_type": kind, "timedelta": "20 days"}
    task |= {"time_col": "at", "entity_table": "users", "entity_col": "id", "target_col": "y"}
    task |= {"src_entity_table": "users", "src_entity_col": "id", "dst_entity_col": "y"}
    (folder / "tasks/t/manifest.yaml").write_text(yaml.dump(task))
    return folder


@pytest.mark.parametrize(("train_end", "crossing"), [(80, []), (81, [(60, 60)])])
def test_stored_windows_that_cross_a_split(train_end, crossing, tmp_path):
    report = api.audit(stored(tmp_path, train_end), model=False, isolated=True)
    found = [f for f in report.findings if f.rule == "label-split-overlap"]
    assert [f.evidence[0].counts["train"] for f in found] == crossing


@pytest.mark.parametrize("kind", ["multilabel_classification", "recommendation"])
def test_list_labels_get_row_evidence_and_no_model(kind, tmp_path):
    report = api.audit(str(stored(tmp_path, 80, kind)), isolated=True)
    [finding] = [f for f in report.findings if f.rule == "label-entity-unbounded"]
    assert finding.evidence[0].counts["test"] == (sum(u["joined"] > day(120) for u in USERS), 60)
    assert report.tasks[0].model is None
    assert any("model stage" in item.what and "no head" in item.why for item in report.skipped)


def test_no_model_prints_the_evidence_and_imports_no_torch(tmp_path):
    config = database(tmp_path, "duckdb", born="TRUE").config
    command = [sys.executable, "-X", "importtime", "-m", "schemalint", "audit", "--no-model"]
    result = subprocess.run(
        [*command, "--show-sql", "--config", config], capture_output=True, text=True, check=False
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "duckdb" in imported
    assert "torch" not in imported
    assert "for example users.id = " in result.stdout
    assert "AS offending" in result.stdout
