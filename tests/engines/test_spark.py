"""Real Spark: one local worker, which also serves Spark Connect on loopback."""

import os
import signal
import socket
import threading
import time
from contextlib import closing
from datetime import datetime

import pytest

from schemalint.engines.sql import DAY, quote, scramble, to_micros
from schemalint.errors import ConfigError, SourceError
from schemalint.sources.spark import read_spark
from tests.databases import FORUM_KEYS, Database, forum, write_parquet

pytestmark = pytest.mark.engines

TOKEN = "sesame-41"
MOMENT = datetime(2022, 3, 13, 2, 30, 0, 7)  # an hour that New York skipped
ODD = "a `b\". ${c} \\'[d]"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": free_port(),
        "spark.connect.authenticate.token": TOKEN,
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    session.sql("CREATE DATABASE shop")
    session.sql("CREATE TABLE default.private USING parquet AS SELECT 1 AS id")
    session.sql("CREATE TABLE shop.sales (id INT COMMENT 'the till', paid DECIMAL(5, 2)) USING orc")
    session.sql("INSERT INTO shop.sales VALUES (1, 2.5), (1, 2.5), (2, NULL)")
    session.sql("CREATE VIEW shop.tagged AS SELECT id, MAP('a', id) AS tags FROM shop.sales")
    yield session
    session.stop()


@pytest.fixture(scope="module", params=["master", "remote"])
def way(request, spark):
    port = spark.conf.get("spark.connect.grpc.binding.port")
    remote = f"remote=sc://localhost:{port}/;token={TOKEN}"
    return remote if request.param == "remote" else "master=local[1]"


@pytest.fixture(scope="module")
def lake(way, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake") / "a b [1]"
    write_parquet(folder / "odd.name.parquet", [{ODD: float("nan"), "at": MOMENT}])
    for year in (2021, 2022):
        write_parquet(folder / "visits" / f"year={year}" / "0.parquet", [{"n": 1}, {"n": 1}])
    source = read_spark(f"spark://parquet/{folder}?{way}")
    with closing(source.connect()) as engine:
        yield source, engine


def test_names_stay_text_and_times_are_utc(lake):
    source, engine = lake
    table = source.schema.tables["odd.name"]
    at = engine.micros("r.at", table.columns["at"].kind)
    sql = f"SELECT r.{quote(ODD)}, {at}, 1 / 0 FROM {engine.table(table.name)} AS r"
    assert engine.rows(sql) == [(None, to_micros(MOMENT), None)]
    assert TOKEN not in source.names[0]


def test_parquet_rows_are_numbered_by_file_and_place(lake):
    source, engine = lake
    rows = engine.numbered(source.schema.tables["visits"])
    found = engine.rows(f"SELECT {rows.row}, year FROM {rows.relation} AS r ORDER BY 1")
    assert found == [(0, 2021), (1, 2021), (2**40, 2022), (2**40 + 1, 2022)]


def test_integers_go_there_and_back(lake):
    import duckdb

    _, engine = lake
    given = engine.values({"n": [2**62]})
    expected = duckdb.sql(f"SELECT {2**62}, {scramble(3, str(2**62))}").fetchall()
    assert engine.rows(f"SELECT n, {scramble(3, 'n')} FROM {given} AS v") == expected
    assert engine.rows(f"SELECT n FROM {engine.values({'n': []})} AS v") == []


def test_catalog_rows_keep_their_numbers_and_nothing_is_left_behind(spark, way):
    source = read_spark(f"spark://catalog/shop?{way}")
    assert {t.name: t.kind for t in source.schema.tables.values()} == {
        "sales": "table",
        "tagged": "view",
    }
    assert source.schema.tables["sales"].columns["id"].comment == "the till"
    with closing(source.connect()) as engine:
        for table in source.schema.tables.values():
            rows = engine.numbered(table)
            sql = f"SELECT {rows.row}, id FROM {rows.relation} AS r"
            first = sorted(engine.rows(sql))
            assert len({number for number, _ in first}) == 3
            staged = f"SELECT * FROM {engine.stage(sql)} AS s ORDER BY 1"
            assert engine.rows(staged) == first
        assert "__schemalint_0" not in engine.standalone(staged)
        assert [table.name for table in spark.catalog.listTables()] == ["private"]
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()
    assert spark.conf.get("spark.sql.session.timeZone") == "America/New_York"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1; SELECT 2",
        "DROP TABLE shop.sales",
        "SELECT * FROM parquet.`labels.parquet`",
        "SELECT * FROM private",
        "SELECT * FROM default.private",
        "SELECT * FROM private, (WITH private AS (SELECT 1) SELECT * FROM private) AS p",
        "WITH private AS (SELECT * FROM private) SELECT * FROM private",
        "SELECT * FROM IDENTIFIER('private')",
        "SELECT IDENTIFIER('abs')(n) FROM visits",
        "SELECT shop.own_function(n) FROM visits",
        "SELECT own_function(n) FROM visits",
        "SELECT reflect('java.lang.Math', 'abs', '1')",
        "SELECT `Java_Method`('java.lang.Math', 'abs', '1')",
        "SELECT TRANSFORM(n) USING 'cat' AS (m) FROM visits",
    ],
)
def test_a_label_query_is_one_select_over_the_source(lake, sql):
    with pytest.raises(ConfigError):
        lake[1].user_query(sql, "spark")


def test_a_label_query_may_look_like_a_refused_one(lake):
    _, engine = lake
    sql = "WITH private AS (SELECT n AS reflect FROM Visits) SELECT SUM(reflect), 'reflect(' "
    query = engine.user_query(f"{sql} FROM private", "duckdb")
    assert engine.rows(f"SELECT * FROM {query} AS q") == [(4, "reflect(")]


def test_ctrl_c_cancels_the_job(spark, lake):
    _, engine = lake
    jobs = spark.sparkContext.statusTracker().getActiveJobsIds

    def interrupt():
        while not jobs():
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    engine.add_table("endless", engine.session.range(10**13))
    sql = f"SELECT SUM(id % 7) FROM {engine.table('endless')} AS r"
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # not pyspark's own
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            engine.rows(sql)
    finally:
        signal.signal(signal.SIGINT, previous)
    # This needs the one worker to be free again.
    assert engine.row(f"SELECT COUNT(*) FROM {engine.table('visits')} AS r") == (4,)
    assert not jobs()


def test_a_refused_token_is_not_shown(spark):
    port = spark.conf.get("spark.connect.grpc.binding.port")
    with pytest.raises(SourceError, match="could not be read") as raised:
        read_spark(f"spark://catalog/shop?remote=sc://localhost:{port}/;token=not-{TOKEN}")
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize(
    "spec", [f"spark://shop;token={TOKEN}", "spark://catalog/shop", "spark://catalog/a?remote=b"]
)
def test_a_wrong_spelling_says_the_right_one(spec, monkeypatch):
    monkeypatch.delenv("SPARK_REMOTE", raising=False)
    with pytest.raises(SourceError, match="remote=sc://HOST:PORT") as raised:
        read_spark(spec)
    assert TOKEN not in str(raised.value)


def test_a_missing_database_is_named(way):
    with pytest.raises(SourceError, match="nowhere"):
        read_spark(f"spark://catalog/nowhere?{way}")


def test_an_audit_finds_what_it_finds_in_the_files(spark, tmp_path):
    tables = forum(0, posts=300, days=200)
    for post in tables["posts"]:
        post["echo"] = post["y"] * 3.5
    files = Database.write(tmp_path, tables, FORUM_KEYS)
    options = {"target": "posts.y", "hops": 1, "model": False}

    def findings():
        return {(f.rule, f.severity, *map(str, f.columns)) for f in files.audit(**options).findings}

    expected = findings()
    spec = f"spark://parquet/{tmp_path / 'data'}?master=local[1]"
    files.config.write_text(files.config.read_text().replace('"data"', f'"{spec}"'))
    assert any("posts.echo" in finding for finding in expected)
    assert findings() == expected


def test_a_label_query_reads_our_cut_of_a_table(lake):
    _, engine = lake
    query = engine.user_query(
        "SELECT COUNT(*), MAX(t.timestamp + INTERVAL '2 days') FROM timestamps t, visits", "duckdb"
    )
    [(rows, time)] = engine.rows(
        f'WITH timestamps AS (SELECT MAKE_TIMESTAMP({to_micros(MOMENT)}) AS "timestamp"), '
        f"visits AS (SELECT * FROM {engine.table('visits')} AS r WHERE year = 2021) "
        f"SELECT * FROM {query} AS labels"
    )
    assert (rows, to_micros(time)) == (2, to_micros(MOMENT) + 2 * DAY)
