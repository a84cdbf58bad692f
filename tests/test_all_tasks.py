"""Several tasks in one run: the same results as apart, from fewer queries."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from schemalint.engines.duckdb import DuckDBEngine
from schemalint.engines.engine import OutOfMemoryError
from schemalint.engines.forwarding import Forwarding
from schemalint.engines.sharing import Sharing
from schemalint.errors import DataError
from schemalint.pipeline.together import run_together
from schemalint.reports.json import report_json
from tests.databases import ENGINES, FORUM_KEYS, Database, forum

TASKS = """
[tasks.liked]
target = "posts.y"
[tasks.long]
target = "posts.size"
[tasks.active]
table = "members"
horizon = "2 days"
query = '''
SELECT m.id, s.timestamp, count(p.id) AS label FROM timestamps AS s CROSS JOIN members AS m
LEFT JOIN posts AS p ON p.author = m.id AND p."at" > s.timestamp
AND p."at" <= s.timestamp + INTERVAL '{timedelta}' GROUP BY m.id, s.timestamp'''
"""
NAMES = ["liked", "long", "active"]
ENDLESS = "SELECT SUM(hash(i)) FROM range(100000000000000) AS r(i)"


def leaky_forum(folder, engine="duckdb", more=""):
    tables = forum(0, posts=200, members=20)
    for post in tables["posts"]:
        post |= {"echo": "yn"[post["y"]], "inches": post["size"] * 2.54}
    return Database.write(folder, tables, FORUM_KEYS + TASKS + more, engine)


class Counting(Forwarding):
    def __init__(self, engine):
        super().__init__(engine)
        self.asked = []

    def arrays(self, sql):
        self.asked.append(sql)
        time.sleep(0.02)  # so that other threads come to ask meanwhile
        return super().arrays(sql)


@pytest.fixture
def duckdb():
    with closing(DuckDBEngine()) as engine:
        engine.confine([])
        yield engine


@pytest.mark.parametrize("engine", ENGINES)
def test_each_task_gets_the_findings_and_scores_of_its_own_run(tmp_path, engine):
    database = leaky_forum(tmp_path, engine)
    together = json.loads(report_json(database.audit(), show_sql=True))
    apart = [json.loads(report_json(database.audit(tasks=[n]), show_sql=True)) for n in NAMES]

    assert together["findings"] == [finding for run in apart for finding in run["findings"]]
    assert together["tasks"] == {n: run["tasks"][n] for n, run in zip(NAMES, apart, strict=True)}
    errors = {(f["task"], *f["columns"]) for f in together["findings"] if f["severity"] == "error"}
    assert {("liked", "posts.echo"), ("long", "posts.inches")} <= errors
    assert all(task["scores"] for task in together["tasks"].values())


def test_tasks_share_their_queries(tmp_path, monkeypatch):
    database, asked, arrays = leaky_forum(tmp_path), [], DuckDBEngine.arrays
    monkeypatch.setattr(DuckDBEngine, "arrays", lambda e, sql: asked.append(sql) or arrays(e, sql))
    database.audit(model=False)
    together = len(asked)
    assert len(set(asked)) == together
    for name in NAMES:
        database.audit(model=False, tasks=[name])
    assert together < len(asked) - together


def test_progress_rises_and_is_told_on_the_calling_thread(tmp_path):
    told = []
    leaky_forum(tmp_path).audit(
        model=False, progress=lambda doing, done: told.append((threading.current_thread(), done))
    )
    threads, shares = zip(*told, strict=True)
    assert set(threads) == {threading.current_thread()}
    assert list(shares) == sorted(shares)
    assert 0 < shares[-1] <= 1


def test_a_task_that_cannot_run_ends_the_run_with_its_own_error(tmp_path):
    database = leaky_forum(tmp_path, more='[tasks.few]\ntarget = "members.rank"\n')
    with pytest.raises(DataError, match="Task few has too few labelled rows"):
        database.audit(model=False)


def test_an_error_stops_the_queries_of_other_jobs(duckdb):
    engine, started = Sharing(duckdb), threading.Event()

    def failing(step):
        started.wait()
        raise DataError("first")

    def endless(step):
        started.set()
        engine.rows(ENDLESS)

    with pytest.raises(DataError, match="first"):
        run_together([failing, endless], lambda *_: None, engine.interrupt)


def test_another_thread_is_confined_too_and_keeps_the_time_zone(duckdb):
    names = ["enable_external_access", "lock_configuration", "TimeZone", "max_execution_time"]
    sql = f"SELECT {', '.join(f'current_setting({name!r})' for name in names)}"
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(duckdb.row, sql).result() == (False, True, "UTC", 1_800_000)


def test_threads_that_ask_the_same_at_once_get_copies_of_one_answer(duckdb):
    engine = Sharing(counting := Counting(duckdb))
    with ThreadPoolExecutor(3) as pool:
        answers = [array for [array] in pool.map(engine.arrays, ["SELECT 7"] * 3)]
    answers[0][0] = 0
    assert [answer[0] for answer in answers] == [0, 7, 7]
    assert counting.asked == ["SELECT 7"]


class Cramped(Forwarding):
    """Has memory for one query at a time."""

    memory = threading.Lock()

    def rows(self, sql):
        if not self.memory.acquire(blocking=False):
            raise OutOfMemoryError("no memory")
        time.sleep(0.05)
        self.memory.release()
        return super().rows(sql)


def test_a_query_that_others_leave_no_memory_is_asked_again_alone(duckdb):
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(Sharing(Cramped(duckdb)).row, [f"SELECT {n}" for n in range(3)])
    assert list(answers) == [(0,), (1,), (2,)]


def test_a_query_too_large_to_run_alone_fails(monkeypatch):
    monkeypatch.setattr("schemalint.engines.duckdb.MEMORY_LIMIT", "20MB")
    with closing(DuckDBEngine()) as engine, pytest.raises(OutOfMemoryError):
        Sharing(engine).rows("SELECT len(list(i)) FROM range(10000000) AS r(i)")


def test_the_answer_unasked_longest_is_forgotten_first(duckdb):
    engine = Sharing(counting := Counting(duckdb), most_bytes=20_000)  # two of these
    a, b, c = (f"SELECT {n} + i FROM range(1000) AS r(i)" for n in range(3))
    for sql in (a, b, a, c, a, b):
        engine.arrays(sql)
    assert counting.asked == [a, b, c, b]
