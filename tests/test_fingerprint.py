import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from schemalint import api
from schemalint.pipeline.fingerprint import take_fingerprint
from schemalint.sources import read_sources

ROWS = [(1, 5, 0.1, "ab", "2024-01-01", True), (2, None, 0.7, "c", "2024-02-01", False)]


def fingerprint(path, tables=None):
    source = read_sources([str(path)], None)
    with closing(source.connect()) as engine:
        return take_fingerprint(source, engine, tables)


def database(path, rows, change="SELECT 1"):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE other (id int)")
        connection.execute("CREATE TABLE t (id int, n int, x real, s text, d date, b boolean)")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", rows)
        connection.execute(change)
    return path


def test_files_count_by_their_bytes_and_not_their_place(tmp_path):
    (here := tmp_path / "here").mkdir()
    (here / "t.csv").write_bytes(content := b"id,x\n1,a\n2,b\n")
    first = fingerprint(here)
    assert first.parts == (("t", hashlib.sha256(content).hexdigest(), len(content)),)
    assert fingerprint(shutil.copytree(here, tmp_path / "there")) == first

    (here / "t.csv").write_bytes(b"id,x\n1,b\n2,a\n")
    second = fingerprint(here)
    assert (second.schema, second.covers) == (first.schema, "files")
    assert second.data != first.data


@pytest.mark.parametrize("change", ["n = 6", "x = 0", "s = 'abc'", "d = '2023-01-01'", "b = 0"])
def test_a_database_counts_by_its_cells_and_not_their_order(tmp_path, change):
    first = fingerprint(database(tmp_path / "a.db", ROWS))
    assert (first.covers, first.unread) == ("aggregates", ())
    assert fingerprint(database(tmp_path / "b.db", ROWS[::-1])) == first
    changed = database(tmp_path / "c.db", ROWS, f"UPDATE t SET {change} WHERE id = 1")
    assert fingerprint(changed).data != first.data


def test_a_database_is_read_only_for_the_tables_given(tmp_path):
    [part] = fingerprint(database(tmp_path / "a.db", ROWS), {"t"}).parts
    assert (part.table, part.size) == ("t", 2)


def test_a_check_covers_the_schema_whatever_its_layout(tmp_path):
    def checked(ddl):
        (path := tmp_path / "schema.sql").write_text(ddl)
        return json.loads(api.check(path, isolated=True).to_json())["fingerprint"]

    first = checked("CREATE TABLE t (id int, x text);")
    assert (first["covers"], first["data"]) == ("schema", None)
    assert checked("-- A table\ncreate table t (\n  id int,\n  x text\n);") == first
    assert checked("CREATE TABLE t (id int, y text);") != first
