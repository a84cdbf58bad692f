"""Each engine gives the answers that the same rows give as Parquet files."""

import re
from contextlib import closing
from datetime import date, datetime

import pytest

from schemalint.engines.sql import literal, quote, to_micros
from schemalint.errors import SourceError
from schemalint.sources import read_sources
from tests.databases import FORUM_KEYS, Database, forum, write_parquet
from tests.engines.loading import into_duckdb, into_server, into_sqlite

SERVERS = [pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "mysql")]
ODD = "a %s :b `c\" 'd' \\ %"
QUERY = """
SELECT m.id, t.timestamp, count(p.id) > 0 AS label FROM timestamps AS t CROSS JOIN members AS m
LEFT JOIN posts AS p ON p.author = m.id AND p.at > t.timestamp GROUP BY m.id, t.timestamp"""


@pytest.fixture(params=["sqlite", "duckdb", *SERVERS])
def load(request, tmp_path):
    def loaded():
        files = sorted((tmp_path / "data").glob("*.parquet"))
        if writer := {"sqlite": into_sqlite, "duckdb": into_duckdb}.get(request.param):
            return writer(files, tmp_path)
        return into_server(files, request.getfixturevalue(request.param))

    return loaded


def moved(database, source):
    database.config.write_text(database.config.read_text().replace('["data"]', f'["{source}"]'))
    return database


def findings(database):
    report = database.audit(model=False, hops=1)
    return {(f.rule, f.severity, *map(str, f.columns)) for f in report.findings}


def test_samples_agree_on_null_times_dangling_keys_and_keyless_tables(load, tmp_path):
    def seen(database):
        _, _, sample, _ = database.sampled()
        return {str(n.route): sorted(zip(n.seed, n.time, strict=True)) for n in sample.routes}

    config = FORUM_KEYS + '[tasks.y]\ntarget = "posts.y"\nhops = 1'
    database = Database.write(tmp_path, forum(1), config)
    expected = seen(database)
    assert len(expected) > 4
    assert seen(moved(database, load())) == expected


def test_findings_agree_on_text_and_composite_keys(load, tmp_path):
    tables = forum(0, posts=300, days=200)
    for post in tables["posts"]:
        post |= {"id": f"p{post['id']}", "site": 1, "y": post["y"] == 1, ODD: post["y"] * 3.5}
    config = '[tables.posts]\nprimary_key = ["site", "id"]\ntime = "at"\n'
    database = Database.write(
        tmp_path, {"posts": tables["posts"]}, config + '[tasks.y]\ntarget = "posts.y"'
    )
    expected = findings(database)
    assert any(f"posts.{ODD}" in finding for finding in expected)
    assert findings(moved(database, load())) == expected


def test_a_boolean_label_query_is_rerun_on_cut_tables(load, tmp_path):
    task = f'[tasks.q]\ntable = "members"\nhorizon = "20 days"\nquery = """{QUERY}"""'
    database = Database.write(tmp_path, forum(2, 100, 40, 200), FORUM_KEYS + task)
    expected = findings(database)
    assert any(rule == "label-window-overrun" for rule, *_ in expected)
    assert findings(moved(database, load())) == expected


def test_times_and_text_arrive_unchanged(load, tmp_path):
    moment = datetime(1969, 3, 4, 5, 6, 7, 89)
    row = {"at": moment, "on": date(2022, 1, 2), "zoned": "2022-01-02T05:30:00+05:30", ODD: ODD}
    write_parquet(tmp_path / "data" / "t.parquet", [row, dict.fromkeys(row) | {"zoned": "never"}])
    source = read_sources([load()], None)
    columns = source.schema.tables["t"].columns
    with closing(source.connect()) as engine:
        times = ", ".join(engine.micros(quote(name), columns[name].kind) for name in list(row)[:3])
        rows = engine.rows(
            f"SELECT {times}, CASE WHEN {quote(ODD)} = {literal(ODD)} THEN {quote(ODD)} END "
            f"FROM {engine.table('t')} ORDER BY zoned"
        )
    midnight = to_micros(datetime(2022, 1, 2))
    assert rows == [(to_micros(moment), midnight, midnight, ODD), (None,) * 4]


def test_a_url_comes_from_the_environment(tmp_path, monkeypatch):
    write_parquet(tmp_path / "t.parquet", [{"a": 1}])
    monkeypatch.setenv("SHOP", f"duckdb:///{into_duckdb([tmp_path / 't.parquet'], tmp_path)}")
    assert list(read_sources(["env:SHOP"], None).schema.tables) == ["t"]
    monkeypatch.setenv("SHOP", "hunter2")
    with pytest.raises(SourceError, match="SHOP does not hold a URL"):
        read_sources(["env:SHOP"], None)


@pytest.mark.engines
@pytest.mark.parametrize(
    "label", ["n > 1", "n", "n * 1.50", "n / 3e0", "CASE WHEN n > 1 THEN n END"]
)
def test_a_costly_query_runs_once_on_a_server(server, label):
    database = server.create("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1), (2), (-3)")
    with closing(read_sources([server.url(database)], None).connect()) as engine:
        query = engine.user_query(f"SELECT n, {label} AS label FROM t", None)
        given = f"SELECT * FROM {query} AS q"
        read = "SELECT n, label, CAST(label AS TEXT) FROM {} AS s ORDER BY n".format
        staged = read(engine.stage_costly(given))
        assert engine.rows(staged) == engine.rows(read(f"({given})"))
        assert not re.search('["`]t["`]', engine.native(staged))
        assert engine.standalone(staged) == engine.native(read(f"({given})"))


@pytest.mark.engines
def test_a_costly_query_of_text_stays_in_the_server(server):
    database = server.create("CREATE TABLE t (v TEXT)", "INSERT INTO t VALUES ('it''s')")
    with closing(read_sources([server.url(database)], None).connect()) as engine:
        staged = engine.stage_costly(
            f"SELECT * FROM {engine.user_query('SELECT v FROM t', None)} AS q"
        )
        assert engine.rows(f"SELECT v FROM {staged} AS s") == [("it's",)]
