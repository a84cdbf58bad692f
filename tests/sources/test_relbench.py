import random
from contextlib import closing

import pytest
import relbench
import yaml

from schemalint import api
from schemalint.engines.sql import to_micros
from schemalint.errors import SourceError
from schemalint.graph import Reach
from schemalint.probes.labels import build_labels
from schemalint.sources import read_sources
from tests.databases import day, write_parquet

FORECAST = {
    "kind": "forecast",
    "task_type": "regression",
    "entity_table": "shops",
    "entity_col": "shop",
    "target_col": "sold",
    "time_col": "timestamp",
    "timedelta": "10 days 00:00:00",
    "num_eval_timestamps": 2,
    "sql": """SELECT t.timestamp, s.shop, count(*) AS sold FROM timestamps t JOIN sales s
        ON s.sold_on > t.timestamp AND s.sold_on <= t.timestamp + INTERVAL '{timedelta}'
        GROUP BY ALL""",
}
TASKS = {
    "forecast": FORECAST,
    "autocomplete": {
        "kind": "autocomplete",
        "task_type": "regression",
        "entity_table": "sales",
        "target_col": "price",
        "remove_columns": [["sales", "refunded_at"]],
    },
    "external": {**FORECAST, "kind": "external", "sql": None},
    "recommend": {
        "kind": "forecast",
        "task_type": "recommendation",
        "src_entity_table": "shops",
        "src_entity_col": "shop",
        "dst_entity_table": "sales",
        "dst_entity_col": "sale",
        "time_col": "timestamp",
        "timedelta": "10 days",
        "eval_k": 3,
        "sql": FORECAST["sql"].replace("count(*) AS sold", "list(s.sale) AS sale"),
    },
}


@pytest.fixture
def dataset(tmp_path):
    draw, folder = random.Random(0), tmp_path / "shops"
    write_parquet(folder / "db/shops.parquet", [{"shop": i, "area": i * 2.5} for i in range(12)])
    sales = [
        {
            "sale": i,
            "shop": draw.randrange(12),
            "sold_on": day(i / 4),
            "price": draw.choice([float("nan"), *range(1, 30)]) * 1.0,
            "refunded_at": day(i / 4 + draw.uniform(1, 20)),
        }
        for i in range(600)
    ]
    write_parquet(folder / "db/sales.parquet", sales)
    tables = {
        "shops": {"pkey": "shop", "time_col": None, "fkeys": {}},
        "sales": {"pkey": "sale", "time_col": "sold_on", "fkeys": {"shop": "shops"}},
    }
    splits = {"val_timestamp": str(day(90)), "test_timestamp": day(120).date()}
    (folder / "manifest.yaml").write_text(yaml.dump({"name": "shops", "tables": tables, **splits}))
    for name, task in TASKS.items():
        (folder / "tasks" / name).mkdir(parents=True)
        (folder / "tasks" / name / "manifest.yaml").write_text(yaml.dump({"name": name, **task}))
    for offset, split in ((50, "train"), (90, "val"), (120, "test")):
        rows = [{"timestamp": day(offset), "shop": i, "sold": draw.random()} for i in range(12)]
        write_parquet(folder / f"tasks/external/{split}.parquet", rows)
    return folder


def test_the_schema_is_the_one_relbench_loads(dataset):
    schema = api.read_schema([str(dataset)], isolated=True)
    theirs = relbench.load_dataset(dataset).get_db(upto_test_timestamp=False).table_dict
    assert {
        name: (
            list(t.columns),
            t.primary_key,
            t.time_column,
            {k.columns[0]: k.references for k in t.foreign_keys},
        )
        for name, t in schema.tables.items()
    } == {
        name: (list(t.df.columns), (t.pkey_col,), t.time_col, t.fkey_col_to_pkey_table)
        for name, t in theirs.items()
    }


@pytest.mark.parametrize("name", ["forecast", "autocomplete", "external"])
def test_the_labels_of_each_split_are_the_ones_relbench_gives(dataset, name):
    source = read_sources([str(dataset)], None)
    [task] = [task for task in source.tasks if task.name == name]
    with closing(source.connect()) as engine:
        labels = build_labels(engine, Reach(source.schema, task), 0)
        ours = engine.rows(f"SELECT split, entity_row, t, y FROM {labels.relation}")

    loaded, theirs = relbench.load_dataset(dataset).load_task(name), []
    for index, split in enumerate(["train", "val", "test"]):
        frame = loaded.get_table(split, mask_input_cols=False).df
        cells = frame[[loaded.entity_col, loaded.time_col, loaded.target_col]]
        theirs += [(index, key, to_micros(t), y) for key, t, y in cells.itertuples(index=False)]
    assert sorted(ours) == sorted(theirs)


def test_removed_columns_are_neither_flagged_nor_read(dataset):
    def mentions(task):
        report = api.audit([str(dataset)], tasks=[task], isolated=True)
        flagged = {str(column) for finding in report.findings for column in finding.columns}
        return [
            "sales.refunded_at" in names for names in (flagged, map(str, report.tasks[0].ranking))
        ]

    assert mentions("autocomplete") == [False, False]
    assert mentions("forecast") == [True, True]


def test_a_recommendation_task_says_that_the_model_was_skipped(dataset):
    report = api.audit([str(dataset)], tasks=["recommend"], isolated=True)
    assert report.tasks[0].model is None
    assert any("model stage" in skipped.what for skipped in report.skipped)
    assert report.leaks


def test_a_hub_name_is_downloaded_by_relbench(dataset, monkeypatch):
    monkeypatch.setattr(
        relbench.hf, "download_dataset_dir", lambda spec, revision: dataset.parent / spec[4:]
    )
    monkeypatch.setattr(relbench.hf, "list_task_names", lambda name, revision: ["apart"])
    apart = (dataset / "tasks/forecast").rename(dataset.parent / "apart")
    monkeypatch.setattr(relbench.hf, "find_task_dir", lambda name, task: apart)

    report = api.audit(["org/shops"], tasks=["apart"], isolated=True, model=False)
    assert report.sources == ("org/shops",)
    assert sum(report.tasks[0].labels.labelled.values()) > 100
    with pytest.raises(SourceError, match="no RelBench data set of that name"):
        api.read_schema(["org/absent"], isolated=True)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("manifest.yaml", "time_col: sold_on", "time_col: sold", "no column sold"),
        ("manifest.yaml", "  shops:\n", "  ../shops:\n", "outside its db folder"),
        ("manifest.yaml", "  shops:\n", "  stores:\n", "stores.parquet is missing"),
        ("manifest.yaml", "name: shops", "name: [shops", "not valid YAML"),
        ("tasks/forecast/manifest.yaml", "entity_table:", "table:", "entity_table"),
    ],
)
def test_a_broken_manifest_is_an_error_that_names_the_cause(dataset, file, old, new, cause):
    (dataset / file).write_text((dataset / file).read_text().replace(old, new))
    with pytest.raises(SourceError, match=cause):
        read_sources([str(dataset)], None)
