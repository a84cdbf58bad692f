"""SQLite runs in our own process, so we stop its queries ourselves."""

import signal
import threading
from contextlib import closing

import pytest

from schemalint.engines.sqlite import SqliteEngine
from schemalint.errors import SourceError
from schemalint.model.schema import Schema
from schemalint.sources.database import open_database
from tests.databases import write_sqlite

ENDLESS = "WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i FROM n) SELECT max(i) FROM n"


def opened(folder, seconds):
    write_sqlite(folder / "data", {"t": [{"a": 1}]})
    return closing(SqliteEngine(open_database(f"sqlite:///{folder}/data"), {}, Schema(), seconds))


def test_a_long_query_is_stopped(tmp_path):
    with opened(tmp_path, 0.1) as engine, pytest.raises(SourceError, match="stopped a query"):
        engine.rows(ENDLESS)


def test_ctrl_c_stops_a_query(tmp_path):
    def interrupt():
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        engine.rows(ENDLESS)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with opened(tmp_path, 60) as engine, pytest.raises(KeyboardInterrupt):
        interrupt()
    signal.signal(signal.SIGINT, before)
