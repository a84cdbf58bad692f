"""A live database has the schema that its dump has."""

import sqlite3
from contextlib import closing

import duckdb
import pytest

from schemalint.sources import read_sources

USERS = "CREATE TABLE users (id INT PRIMARY KEY, mail VARCHAR(9) UNIQUE, spent INT)"
ORDERS = """CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, net INT, paid DATE, due DATE,
    gross INT GENERATED ALWAYS AS (net * 2) {}, CHECK (paid <= due),
    FOREIGN KEY (user_id) REFERENCES users (id))"""
VIEW = "CREATE VIEW spend AS SELECT user_id, sum(net) AS total FROM orders GROUP BY user_id"
UPDATE = "UPDATE users SET spent = spent + NEW.net WHERE id = NEW.user_id;"
TRIGGER = "CREATE TRIGGER tally AFTER INSERT ON orders FOR EACH ROW"
COMMON = [USERS, ORDERS.format("STORED"), VIEW]
STATEMENTS = {
    "postgres": [
        *COMMON,
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$BEGIN {UPDATE} RETURN NEW; END$$",
        f"{TRIGGER} EXECUTE FUNCTION f()",
        "COMMENT ON COLUMN users.spent IS '100% :so far'",
        "CREATE SCHEMA old; CREATE TYPE mood AS ENUM ('up', 'down')",
        "CREATE TABLE old.users (id INT REFERENCES public.users, mood mood)",
        "CREATE TABLE old.log (at DATE) PARTITION BY RANGE (at)",
        "CREATE TABLE old.rest PARTITION OF old.log DEFAULT",
    ],
    "mysql": [
        *COMMON,
        f"{TRIGGER} BEGIN {UPDATE} END",
        "ALTER TABLE users ADD mood ENUM('up', 'down') COMMENT '100% :so far', "
        "ADD seen TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP",
    ],
}


def facts(source, dialect):
    schema = read_sources([str(source)], dialect).schema
    found = {
        (d.mechanism, d.column, d.inputs, d.rewrites, d.aggregates) for d in schema.derivations
    }
    for table in schema.tables.values():
        found.add((table.name, table.kind, table.primary_key, frozenset(table.foreign_keys)))
        for c in table.columns.values():
            kind = None if table.kind == "view" else c.kind  # a dump does not state it
            found.add((table.name, c.name, kind, c.comment, c.choices, c.unique, c.defaults_to_now))
    return found


def assert_alike(source, dump, dialect, folder, last="trigger"):
    (folder / "dump.sql").write_text(dump)
    live = facts(source, None)
    assert live == facts(folder / "dump.sql", dialect)
    assert {"generated column", "view", "check constraint", last} <= {fact[0] for fact in live}


@pytest.mark.engines
def test_server(server, tmp_path):
    database = server.create(*STATEMENTS[server.kind])
    user = "root" if server.kind == "mysql" else "reader"
    assert_alike(server.url(database, user), server.dump(database), server.kind, tmp_path)


@pytest.mark.engines
def test_what_mysql_hides_from_a_reader_is_reported(mysql):
    schema = read_sources([mysql.url(mysql.create(*STATEMENTS["mysql"]))], None).schema
    assert {skipped.what for skipped in schema.skipped} == {"the database's triggers", "view spend"}


def test_sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop")) as database:
        database.executescript(";".join([*COMMON, f"{TRIGGER} BEGIN {UPDATE} END"]))
        dump = "\n".join(database.iterdump())
    assert_alike(tmp_path / "shop", dump, "sqlite", tmp_path)


def test_duckdb(tmp_path):
    other = (
        "CREATE SCHEMA old; CREATE TABLE old.users (id INT); COMMENT ON COLUMN old.users.id IS 'x'"
    )
    dump = ";\n".join([USERS, ORDERS.format("VIRTUAL"), VIEW, other, ""])
    with closing(duckdb.connect(tmp_path / "shop")) as database:
        database.execute(dump)
    before = (tmp_path / "shop").read_bytes()
    assert_alike(tmp_path / "shop", dump, "duckdb", tmp_path, last="view")
    assert (tmp_path / "shop").read_bytes() == before
