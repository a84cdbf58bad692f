import hashlib
from dataclasses import replace
from datetime import timedelta

import pytest

from schemalint.engines.sql import to_micros
from schemalint.errors import DataError, SchemalintError
from schemalint.probes.labels import build_labels
from tests.databases import ENGINES, FORUM_KEYS, Database, day, forum

pytestmark = pytest.mark.parametrize("engine", ENGINES)


def labelled(database, seed=0):
    with database.opened() as (engine, reach):
        labels = build_labels(engine, reach, seed)
        return labels, engine.rows(f"SELECT entity_row, t, y, split FROM {labels.relation} AS l")


def invoices():
    rows = []
    for i in range(200):
        finalised = None if i % 20 == 0 else day(i + 1)
        # Paid at midnight on the due date is on time, however the two are spelt.
        paid = None if i % 7 == 0 else day(i + 10 + i % 3 - 1)
        rows.append(
            {
                "id": i,
                "created_at": day(i),
                "finalised_at": finalised,
                "due_date": day(i + 10).date(),
                "paid_at": paid,
                "amount": float(i % 11),
            }
        )
    return rows


INVOICE_TASK = """
[tasks.late]
table = "invoices"
label = "paid_at > due_date"
filter = "amount > 0"
prediction_time = "finalised_at"
label_known_at = "paid_at"
"""


def test_null_immature_and_undated_labels_are_left_out_and_counted(tmp_path, engine):
    rows = invoices()
    labels, got = labelled(Database.write(tmp_path, {"invoices": rows}, INVOICE_TASK, engine))

    passing = [row for row in rows if row["amount"] > 0]
    dated = [row for row in passing if row["finalised_at"]]
    paid = [row for row in dated if row["paid_at"]]
    mature = [row for row in paid if row["paid_at"] <= day(199)]
    assert {(row, t, y) for row, t, y, _ in got} == {
        (row["id"], to_micros(row["finalised_at"]), row["id"] % 3 == 2) for row in mature
    }
    counts = labels.counts
    assert (counts.undated, counts.null, counts.immature) == (
        len(passing) - len(dated),
        len(dated) - len(paid),
        len(paid) - len(mature),
    )
    assert counts.immature > 0


def test_the_due_date_passes_and_the_payment_time_does_not(tmp_path, engine):
    report = Database.write(tmp_path, {"invoices": invoices()}, INVOICE_TASK, engine).audit()
    assert [str(column) for leak in report.leaks for column in leak.columns] == ["invoices.paid_at"]


def test_splits_follow_time_where_there_is_one(tmp_path, engine):
    labels, rows = labelled(
        Database.write(tmp_path, {"invoices": invoices()}, INVOICE_TASK, engine)
    )
    splits = [split for *_, split in sorted(rows, key=lambda row: row[1])]
    assert splits == sorted(splits)
    assert labels.counts.split_method.startswith("by time")


def test_splits_are_random_and_seeded_where_there_is_none(tmp_path, engine):
    tables = {"t": [{"id": i, "x": i % 7, "y": i < 300} for i in range(600)]}
    database = Database.write(tmp_path, tables, '[tasks.t]\ntarget = "t.y"', engine)
    (labels, first), (_, again), (_, other) = (labelled(database, seed) for seed in (1, 1, 2))

    assert sorted(first) == sorted(again) != sorted(other)
    assert labels.counts.split_method.startswith("at random")
    query = [y for *_, y, split in first if split == 2]
    assert len(query) == 150
    assert sum(query) == pytest.approx(75, abs=18)


HARMLESS = "SELECT m.id, t.timestamp, 1 AS label FROM timestamps t, members m"


def query_task(sql):
    return f'{FORUM_KEYS}[tasks.t]\ntable = "members"\nhorizon = "3 days"\nquery = """{sql}"""'


def test_a_label_query_counts_what_falls_in_its_horizon(tmp_path, engine):
    tables = forum(0, posts=300, members=20, days=40)
    sql = """
        SELECT m.id, t.timestamp, COUNT(p.id) AS label FROM timestamps t CROSS JOIN members m
        LEFT JOIN posts p ON p.author = m.id AND p."at" > t.timestamp
            AND p."at" <= t.timestamp + INTERVAL '{timedelta}'
        GROUP BY m.id, t.timestamp; -- the end; really
    """
    tables["posts"] = [post | {"at": post["at"].replace(microsecond=0)} for post in tables["posts"]]
    config = query_task(sql) + '\ntype = "regression"'
    _, rows = labelled(Database.write(tmp_path, tables, config, engine))

    horizon = timedelta(days=3) // timedelta(microseconds=1)
    for member, t, y, _ in rows:
        times = [to_micros(post["at"]) for post in tables["posts"] if post["author"] == member]
        assert y == sum(t < time <= t + horizon for time in times)
        assert t + horizon <= to_micros(day(40))
    assert len(rows) > 200


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1; DELETE FROM posts",
        "DELETE FROM posts",
        "COPY (SELECT 1) TO '{folder}/data/posts.parquet'",
        "ATTACH '{folder}/new.db' AS other",
        "SELECT 0 AS id, t.timestamp, content AS label FROM timestamps t, "
        "read_text('{folder}/secret')",
        "SELECT 0 AS id, t.timestamp, 1 AS label FROM timestamps t, '{folder}/secret.csv'",
        "SELECT 1) AS x; DROP TABLE posts; SELECT * FROM (SELECT 1",
    ],
)
def test_a_label_query_is_confined(tmp_path, engine, sql):
    (tmp_path / "secret").write_text("hunter2")
    (tmp_path / "secret.csv").write_text("a\nhunter2\n")
    database = Database.write(tmp_path, forum(0), query_task(HARMLESS), engine)

    def snapshot():
        files = (path for path in tmp_path.rglob("*") if path.is_file())
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}

    before = snapshot()
    with database.opened() as (opened, reach):
        # As a data set's manifest supplies it: past the checks that a config file gets.
        label = replace(reach.task.label, sql=sql.format(folder=tmp_path))
        reach.task = replace(reach.task, label=label)
        with pytest.raises(
            SchemalintError, match=r"one SELECT|[Pp]arser|not valid|disabled|no such"
        ) as refusal:
            build_labels(opened, reach, 0)
    assert "hunter2" not in str(refusal.value)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('[tables.t]\nprimary_key = "x"', "repeated or missing"),
        ('[tables.t]\ntime = "note"', "are not times"),
    ],
)
def test_a_declared_key_or_clock_that_the_rows_refute_is_an_error(tmp_path, engine, config, cause):
    tables = {"t": [{"x": i % 7, "note": "soon", "y": i % 2} for i in range(60)]}
    database = Database.write(tmp_path, tables, f'{config}\n[tasks.t]\ntarget = "t.y"', engine)
    with pytest.raises(DataError, match=cause):
        database.audit(model=False)


def test_an_inferred_key_that_repeats_is_withdrawn(tmp_path, engine):
    tables = {"t": [{"id": i // 2, "x": i % 7, "y": i % 2} for i in range(60)]}
    report = Database.write(tmp_path, tables, '[tasks.t]\ntarget = "t.y"', engine).audit()
    assert sum(report.tasks[0].labels.labelled.values()) == 60
    assert report.schema.tables["t"].primary_key == ()
    # In files, a key is inferred from the rows, so this one never was.
    assert any("inferred key" in s.what for s in report.skipped) == (engine == "sqlite")
