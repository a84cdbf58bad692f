"""Small databases for tests, written as real Parquet folders and SQLite files."""

import random
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from schemalint import api
from schemalint.graph import Reach
from schemalint.probes.cells import fetch_cells
from schemalint.probes.labels import build_labels
from schemalint.probes.sampling import sample_neighbourhoods
from schemalint.project import load_project

ENGINES = ("duckdb", "sqlite")
START = datetime(2022, 1, 1)
_SQLITE_TYPES = {bool: "BOOLEAN", int: "INTEGER", float: "REAL", datetime: "DATETIME", date: "DATE"}


def day(offset):
    return START + timedelta(days=offset)


def write_parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)


def write_sqlite(path, tables):
    with closing(sqlite3.connect(path)) as database, database:
        for name, rows in tables.items():
            kinds = {key: type(v) for row in rows for key, v in row.items() if v is not None}
            columns = [f"{_quoted(c)} {_SQLITE_TYPES.get(kinds.get(c), 'TEXT')}" for c in rows[0]]
            database.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(columns)})")
            database.executemany(
                f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * len(columns))})",
                ([_spelt(v, place) for v in row.values()] for place, row in enumerate(rows)),
            )


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _spelt(value, place):
    """SQLite files mix both ISO spellings, which sort differently as text."""
    if isinstance(value, datetime):
        return value.isoformat("T" if place % 2 else " ")
    return value.isoformat() if isinstance(value, date) else value


@dataclass
class Database:
    config: Path

    @classmethod
    def write(cls, folder, tables, config, engine="duckdb"):
        """`tables` maps names to lists of dicts; `config` is TOML without the sources."""
        folder.mkdir(parents=True, exist_ok=True)
        if engine == "sqlite":
            write_sqlite(folder / "data", tables)
        else:
            for name, rows in tables.items():
                write_parquet(folder / "data" / f"{name}.parquet", rows)
        path = folder / "schemalint.toml"
        path.write_text(f'version = 1\nsources = ["data"]\n{config}')
        return cls(path)

    def audit(self, **options):
        return api.audit([], config=self.config, **options)

    @contextmanager
    def opened(self):
        """The engine, and the reach of the first task."""
        project = load_project([], {"config": self.config})
        with closing(project.source.connect()) as engine:
            yield engine, Reach(project.source.schema, project.tasks[0])

    def sampled(self, seed=0):
        with self.opened() as (engine, reach):
            labels = build_labels(engine, reach, seed)
            sample = sample_neighbourhoods(engine, reach, labels.sample(engine, seed), seed)
            return reach, labels, sample, fetch_cells(engine, reach, sample)


FORUM_KEYS = """
[tables.members]
primary_key = "id"
time = "joined"
[tables.posts]
primary_key = "id"
time = "at"
foreign_keys = { author = "members", parent = "posts" }
[tables.stars]
time = "at"
foreign_keys = { post = "posts", giver = "members" }
[tables.tags]
time = false
foreign_keys = { post = "posts" }
"""


def forum(seed, posts=60, members=6, days=20):
    """A tangle to sample from: ties, null times, dangling and null keys, a self-reference."""
    draw = random.Random(seed)

    def when(blank=0.0):
        moment = day(draw.randrange(days)) + timedelta(microseconds=draw.choice([0, 0, 0, 1, 400]))
        return None if draw.random() < blank else moment

    def key(size):
        return draw.choice([None, size + 5, *range(size), *range(size)])

    return {
        "members": [{"id": i, "joined": when(), "rank": draw.random()} for i in range(members)],
        "posts": [
            {
                "id": i,
                "at": when(),
                "author": key(members),
                "parent": key(posts),
                "size": draw.random(),
                "topic": draw.choice(["a", "b", "c", None]),
                "judged": day(draw.randrange(days)),
                "y": draw.randrange(2),
            }
            for i in range(posts)
        ],
        "stars": [
            {"post": key(posts), "giver": key(members), "at": when(0.1), "weight": draw.random()}
            for _ in range(posts * 3)
        ],
        "tags": [{"post": key(posts), "word": draw.choice("xyz")} for _ in range(posts)],
    }
