"""What an audit may do on a server, and what it leaves there."""

import os
import signal
import threading
import time
from contextlib import closing

import pytest

from schemalint.engines.mysql import MysqlEngine
from schemalint.engines.postgres import PostgresEngine
from schemalint.errors import ConfigError, QueryError, SourceError
from schemalint.sources import read_sources
from schemalint.sources.database import open_database
from tests.engines.servers import PASSWORD

pytestmark = pytest.mark.engines

TABLE = ["CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)"]
SLEEP = {"postgres": "SELECT pg_sleep(60)", "mysql": "SELECT 1 FROM t WHERE SLEEP(60) = 1"}
SLEEPERS = {
    "postgres": "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    "mysql": "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'",
}


def opened(server, database, user="reader"):
    return closing(read_sources([server.url(database, user)], None).connect())


def wait_for_sleepers(server, *, wanted):
    for _ in range(200):
        if bool(found := server.run(SLEEPERS[server.kind])) == wanted:
            return found
        time.sleep(0.05)
    raise AssertionError(found)


def test_one_snapshot_outlasts_a_refused_query_and_even_root_cannot_write(server):
    database = server.create(*TABLE)
    with opened(server, database, "root") as engine:
        server.run("INSERT INTO t VALUES (2)", database=database)
        with pytest.raises(QueryError, match=r"(?i)read.only"):
            engine.rows("DELETE FROM t")
        assert engine.rows("SELECT a FROM t") == [(1,)]


def test_a_long_query_is_stopped(server):
    kind = PostgresEngine if server.kind == "postgres" else MysqlEngine
    database = open_database(server.url(server.create(*TABLE)))
    with closing(kind(database, {}, 1)) as engine, pytest.raises(SourceError, match="1 seconds"):
        engine.rows(SLEEP[server.kind])


def test_ctrl_c_leaves_no_query(server):
    def interrupt():
        wait_for_sleepers(server, wanted=True)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with opened(server, server.create(*TABLE)) as engine:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            engine.rows(SLEEP[server.kind])
    signal.signal(signal.SIGINT, before)
    assert wait_for_sleepers(server, wanted=False) == []


def test_a_lost_connection_is_named(server):
    def drop():
        [(session,)] = wait_for_sleepers(server, wanted=True)
        end = "KILL {}" if server.kind == "mysql" else "SELECT pg_terminate_backend({})"
        server.run(end.format(session))

    with opened(server, server.create(*TABLE)) as engine:
        threading.Thread(target=drop).start()
        with pytest.raises(SourceError, match="connection to the database was lost"):
            engine.rows(SLEEP[server.kind])


def test_a_label_query_only_computes_from_the_tables(server, tmp_path):
    file = tmp_path / "note.txt"
    file.write_text("not a table")
    refused = {
        "postgres": [
            f"SELECT pg_read_file('{file}')",
            f"SELECT * FROM pg_catalog.pg_read_file('{file}')",
            f"SELECT f.pg_read_file FROM unnest(ARRAY['{file}']) AS f",
            f"SELECT dblink_connect('host=127.0.0.1 port={server.port}')",
            "SELECT query_to_xml('SELECT 1', true, true, '')",
            "SELECT set_config('statement_timeout', '0', true)",
            "WITH a AS (SELECT * FROM pg_settings), pg_settings AS (SELECT 1) SELECT * FROM a",
        ],
        "mysql": [f"SELECT LOAD_FILE('{file}')", "SELECT * FROM sys.version", "SELECT @@datadir"],
    }
    with opened(server, server.create(*TABLE), "root") as engine:
        for sql in [*refused[server.kind], "SELECT 1; SELECT 2", "SELECT a FROM t FOR UPDATE"]:
            with pytest.raises(ConfigError):
                engine.user_query(sql, None)
        sql = (
            "WITH x AS (SELECT a FROM t) SELECT abs(a) /*! + 1 */ AS a, 'load_file(%s)' AS b FROM x"
        )
        assert engine.rows(f"SELECT * FROM {engine.user_query(sql, None)} AS q") == [
            (1, "load_file(%s)")
        ]


def test_a_label_query_reads_the_cut_of_a_table_that_it_qualifies(server):
    database = server.create(*TABLE)
    with opened(server, database) as engine:
        schema = "public" if server.kind == "postgres" else database
        query = engine.user_query(f"SELECT t.a FROM {schema}.t", None)
        assert engine.rows(f"SELECT * FROM {query} AS q") == [(1,)]
        assert engine.rows(f'WITH "t" AS (SELECT 7 AS a) SELECT * FROM {query} AS q') == [(7,)]


def test_the_password_is_never_shown(server):
    assert PASSWORD not in str(read_sources([server.url(server.create(*TABLE))], None).names)
    with pytest.raises(SourceError, match="Could not open") as caught:
        read_sources([server.url("missing")], None)
    assert PASSWORD not in str(caught.value)
