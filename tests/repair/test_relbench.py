import random
import shutil

import pandas as pd
import pytest
import relbench
import yaml

import schemalint
from benchmarks.repairs import digest, verify_dataset
from tests.databases import day, write_parquet

WINDOW = """FROM timestamps t JOIN bids b
    ON b.placed > t.timestamp AND b.placed <= t.timestamp + INTERVAL '{timedelta}' GROUP BY ALL"""
FORECAST = {"kind": "forecast", "time_col": "timestamp", "timedelta": "20 days"}
TASKS = {
    "rank": {
        "kind": "autocomplete",
        "task_type": "regression",
        "entity_table": "bids",
        "target_col": "rank",
    },
    "activity": FORECAST
    | {
        "task_type": "regression",
        "entity_table": "bidders",
        "entity_col": "bidder",
        "target_col": "n",
        "sql": f"SELECT t.timestamp, b.bidder, count(b.settled_at) AS n {WINDOW}",
    },
    "next": FORECAST
    | {
        "task_type": "recommendation",
        "eval_k": 3,
        "src_entity_table": "bidders",
        "src_entity_col": "bidder",
        "dst_entity_table": "bids",
        "dst_entity_col": "bid",
        "sql": """SELECT t.timestamp, b.bidder, list(b.bid) AS bid FROM timestamps t JOIN bids b
            ON b.placed <= t.timestamp AND b.placed > t.timestamp - INTERVAL '9 days'
            GROUP BY ALL""",
    },
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    draw, folder = random.Random(0), tmp_path_factory.mktemp("source")
    lots = [
        {"lot": i, "opened": day(2 * i + 0.25), "winning_bid": 6 * i if i % 4 else None}
        for i in range(150)
    ]
    bids = [
        {
            "bid": 6 * lot + rank,
            "lot": lot,
            "bidder": bidder,
            "placed": day(2 * lot + 0.5),
            "rank": rank,
            "token": draw.random(),
            "settled_at": day(2 * lot + draw.uniform(1, 30))
            if lot < 130 and draw.random() < 0.7
            else None,
        }
        for lot in range(150)
        for rank, bidder in enumerate(draw.sample(range(25), 6))
    ]
    write_parquet(folder / "db/lots.parquet", lots)
    write_parquet(folder / "db/bids.parquet", bids)
    write_parquet(folder / "db/bidders.parquet", [{"bidder": i, "age": 20 + i} for i in range(25)])
    tables = {
        "bidders": {"pkey": "bidder"},
        "lots": {"pkey": "lot", "time_col": "opened", "fkeys": {"winning_bid": "bids"}},
        "bids": {
            "pkey": "bid",
            "time_col": "placed",
            "fkeys": {"lot": "lots", "bidder": "bidders"},
        },
    }
    splits = {"val_timestamp": str(day(200)), "test_timestamp": str(day(250))}
    (folder / "manifest.yaml").write_text(yaml.dump({"name": "lots", "tables": tables, **splits}))
    (folder / "LICENSE").write_text("terms")
    for name, task in TASKS.items():
        (folder / "tasks" / name).mkdir(parents=True)
        (folder / "tasks" / name / "manifest.yaml").write_text(yaml.dump({"name": name, **task}))
    return folder


@pytest.fixture(scope="module")
def repair(source, tmp_path_factory):
    before, output = digest(source), tmp_path_factory.mktemp("fixed")
    repair = schemalint.fix(source, tasks=["rank", "activity"], output=output, model=False)
    assert digest(source) == before
    return repair


def test_the_copy_passes_with_no_config(repair):
    options = {"tasks": ["rank", "activity"], "model": False, "isolated": True}
    schemalint.audit(repair.output, **options).assert_clean()
    assert (repair.output / "LICENSE").read_text() == "terms"
    assert "Copied, and not repaired: next." in repair.notes


def test_relbench_loads_the_same_labels_and_resolves_every_key(source, repair):
    verify_dataset(source, repair.output, ["rank", "activity"])


def test_a_dropped_key_leaves_the_manifest_too(repair):
    lots = relbench.load_dataset(repair.output).load_task("rank").get_db().table_dict["lots"]
    assert "winning_bid" not in lots.df
    assert lots.fkey_col_to_pkey_table == {}


def test_each_label_stays_with_its_row_under_the_new_keys(source, repair):
    def tokens(folder):
        dataset = relbench.load_dataset(folder)
        token = dataset.get_db().table_dict["bids"].df.set_index("bid").token
        ranks = dataset.load_task("rank").get_table("train").df
        lists = dataset.load_task("next").get_table("train").df
        return (
            dict(zip(token[ranks.bid], ranks["rank"], strict=True)),
            [sorted(token[list(bids)]) for bids in lists.bid],
        )

    assert tokens(repair.output) == tokens(source)
    bids = pd.read_parquet(repair.output / "db/bids.parquet")
    assert abs((bids.bid % 6).corr(bids["rank"])) < 0.1


def test_a_task_chosen_by_its_target_gets_its_columns_removed(source, tmp_path):
    schemalint.fix(source, target="bids.rank", output=tmp_path, model=False)
    manifest = yaml.safe_load((tmp_path / "tasks/rank/manifest.yaml").read_text())
    assert ["bids", "settled_at"] in manifest["remove_columns"]


def test_rows_that_a_new_clock_leaves_undated_are_left_out(source, tmp_path):
    """RelBench would show them at every time."""
    copy = shutil.copytree(source, tmp_path / "source")
    claims = [
        {"claim": i, "bidder": i % 25, "paid_at": day(300 - i) if i % 10 else None, "sum": i % 7}
        for i in range(300)
    ]
    write_parquet(copy / "db/refunds.parquet", claims)
    manifest = yaml.safe_load((copy / "manifest.yaml").read_text())
    manifest["tables"]["refunds"] = {"pkey": "claim", "fkeys": {"bidder": "bidders"}}
    (copy / "manifest.yaml").write_text(yaml.safe_dump(manifest))
    repair = schemalint.fix(copy, task="activity", output=tmp_path / "out", model=False)
    refunds = pd.read_parquet(repair.output / "db/refunds.parquet")
    assert list(refunds.claim) == list(range(270))
    assert refunds.paid_at.is_monotonic_increasing
