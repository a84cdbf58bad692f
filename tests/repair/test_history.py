"""Each kind of aggregate, against a count made row by row."""

import random
import sqlite3
from contextlib import closing
from datetime import timedelta
from statistics import mean

import duckdb
import pandas as pd
import pytest

from schemalint.model.aggregate import Aggregate, Fold
from schemalint.model.schema import Column, ColumnRef, ForeignKey, Schema, Table, ValueKind
from schemalint.model.task import ColumnLabel, Task
from schemalint.repair.layout import Form
from schemalint.repair.plan import History, Moment, Plan
from schemalint.repair.shaping import lay_out
from schemalint.repair.writers.views import view_queries
from tests.databases import day, write_parquet, write_sqlite

KEY = ForeignKey("votes", ("post_id",), "posts", ("id",))


def sizes(votes):
    return [vote["size"] for vote in votes if vote["size"] is not None]


def of_kind(votes, kind):
    return sum(vote["kind"] == kind for vote in votes)


FOLDS = {
    Aggregate(KEY, Fold.COUNT): len,
    Aggregate(KEY, Fold.COUNT, "kind", "it's up"): lambda votes: of_kind(votes, "it's up"),
    Aggregate(KEY, Fold.COUNT, "kind", "it's up", "down"): lambda votes: (
        of_kind(votes, "it's up") - of_kind(votes, "down")
    ),
    Aggregate(KEY, Fold.COUNT, "signed", 0.0): lambda votes: sum(
        v["signed"] is False for v in votes
    ),
    Aggregate(KEY, Fold.EXISTS, "kind", "down"): lambda votes: of_kind(votes, "down") > 0,
    Aggregate(KEY, Fold.SUM, "size"): lambda votes: sum(sizes(votes)),
    Aggregate(KEY, Fold.MEAN, "size"): lambda votes: mean(sizes(votes)) if sizes(votes) else None,
    Aggregate(KEY, Fold.MIN, "size"): lambda votes: min(sizes(votes), default=None),
    Aggregate(KEY, Fold.MAX, "size"): lambda votes: max(sizes(votes), default=None),
}


def forum():
    """Ties, missing times and values, dangling keys, and posts with no vote."""
    draw = random.Random(3)
    posts = [{"id": i, "at": day(0), "figure": 0.0, "y": 0} for i in range(12)]
    votes = [
        {
            "post_id": draw.choice([*range(10), 99, None]),
            "at": day(1) + timedelta(hours=draw.randrange(40)) if i % 20 else None,
            "kind": draw.choice(["it's up", "down", "other", None]),
            "size": draw.choice([None, *range(-3, 9)]),
            "signed": draw.choice([True, False, None]),
        }
        for i in range(150)
    ]
    return {"posts": posts, "votes": votes}


def history_sql(aggregate, dialect):
    def table(name, **kinds):
        return Table(name, {c: Column(c, ValueKind(k)) for c, k in kinds.items()}, time_column="at")

    posts = table("posts", id="integer", at="timestamp", figure="decimal", y="integer")
    votes = table(
        "votes", post_id="integer", at="timestamp", kind="text", size="integer", signed="boolean"
    )
    posts.primary_key, votes.foreign_keys = ("id",), [KEY]
    plan, ref = Plan(), ColumnRef("posts", "figure")
    plan.tasks["y"].hidden[ref] = History(ref, aggregate, Moment())
    schema = Schema({"posts": posts, "votes": votes}, dialect=dialect)
    layout = lay_out(plan, schema, [Task("y", "posts", ColumnLabel("y"))], Form.VIEWS)
    return view_queries(layout, 0)["pit_posts_figure_history"]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@pytest.mark.parametrize("aggregate", FOLDS, ids=str)
def test_the_latest_row_up_to_any_time_is_the_aggregate_as_of_then(aggregate, dialect, tmp_path):
    tables = forum()
    if dialect == "sqlite":
        write_sqlite(tmp_path / "db", tables)
    with closing(
        sqlite3.connect(tmp_path / "db") if dialect == "sqlite" else duckdb.connect()
    ) as db:
        for name, rows in tables.items() if dialect == "duckdb" else ():
            write_parquet(tmp_path / f"{name}.parquet", rows)
            db.execute(f"CREATE TABLE {name} AS FROM '{tmp_path / name}.parquet'")
        rows = db.execute(history_sql(aggregate, dialect)).fetchall()
    history = sorted((pd.Timestamp(time), post, value) for post, value, time in rows)

    for hours in range(0, 70, 3):
        now = day(0) + timedelta(hours=hours)
        seen = {post: value for time, post, value in history if time <= now}
        for post in range(12):
            votes = [
                v for v in tables["votes"] if v["post_id"] == post and v["at"] and v["at"] <= now
            ]
            expected = FOLDS[aggregate](votes)
            assert seen.get(post) == (expected and pytest.approx(float(expected)))
