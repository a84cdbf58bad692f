import io
from pathlib import Path

import pytest

from schemalint.sources.ddl import migration_files, read_ddl

# The files that run, in order, and the files that do not.
LAYOUTS = {
    "flyway": ("V9__b.sql sub/V9.1__c.sql V9_2__d.sql V10__a.sql R__a.sql R__b.sql", "U9__b.sql"),
    "flyway baseline": ("B2__all.sql V3__c.sql", "V1__a.sql V2__b.sql"),
    "prisma": ("migrations/0_init/migration.sql migrations/20240101_a/migration.sql", "sql/q.sql"),
    "diesel": (
        "00000000000000_setup/up.sql 2024-01-02-030405_z/up.sql 2024-01-02-030405-0001_a/up.sql"
        " 20240103000000_b/up.sql 2024-01-04-000000_c/up.sql",
        "2024-01-02-030405_z/down.sql",
    ),
    "golang-migrate": ("9_a.up.sql 10_b.up.sql", "9_a.down.sql"),
    "goose": ("00001_a.sql 00002_scale_down.sql 20240101000000_b.sql", "00003_c.go"),
    "dbmate": ("migrations/20240101000000_a.sql", "schema.sql"),
    "supabase": ("migrations/20240101000000_a.sql", "seed.sql .temp/x.sql"),
    "plain": ("a2.sql a10.SQL markdown.sql", "notes.md"),
    "no SQL": ("", "rows.csv"),
}


@pytest.mark.parametrize(("run", "left_out"), LAYOUTS.values(), ids=LAYOUTS)
def test_replay_order(tmp_path, run, left_out):
    for name in f"{run} {left_out}".split():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).touch()
    assert migration_files(tmp_path) == [tmp_path / name for name in run.split()]


def test_a_column_points_at_the_migration_that_last_changed_it(tmp_path):
    (tmp_path / "1.sql").write_text(
        "CREATE TABLE t (a int, b int, c int);\nALTER TABLE t ALTER a SET DEFAULT 1"
    )
    (tmp_path / "2.sql").write_text(
        "ALTER TABLE t RENAME b TO z;\nALTER TABLE t ALTER c DROP NOT NULL,\n  ADD d int"
    )
    columns = read_ddl(migration_files(tmp_path), "postgres").tables["t"].columns.values()
    assert [(Path(c.location.path).name, *c.location[1:3]) for c in columns] == [
        ("1.sql", 1, 17),
        ("2.sql", 1, 27),
        ("2.sql", 2, 21),
        ("2.sql", 3, 7),
    ]


@pytest.mark.parametrize(
    ("tool", "dialect", "table", "columns"),
    [
        ("alembic", "postgres", "sale", ["id", "state", "buyer_id"]),
        ("sqlmigrate", "sqlite", "shop_sale", ["id", "units", "buyer_id"]),
    ],
)
def test_a_tools_own_output_on_standard_input(monkeypatch, tool, dialect, table, columns):
    stream = (Path(__file__).parent / "streams" / f"{tool}.sql").read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stream)))
    schema = read_ddl([Path("-")], None)
    sale = schema.tables[table]
    assert (schema.dialect, list(sale.columns), schema.skipped) == (dialect, columns, [])
    assert [key.columns for key in sale.foreign_keys] == [("buyer_id",)]
    assert sale.location.path == "<stdin>"


def test_renames_are_remembered(tmp_path):
    path = tmp_path / "schema.sql"
    path.write_text(
        """CREATE TABLE a (x int, k int); ALTER TABLE a RENAME TO b; RENAME TABLE b TO c;
        ALTER TABLE c RENAME COLUMN x TO y; ALTER TABLE c CHANGE y z int, CHANGE k k bigint;"""
    )
    table = read_ddl([path], "mysql").tables["c"]
    assert table.former_names == ("a", "b")
    assert [column.former_names for column in table.columns.values()] == [("x", "y"), ()]


@pytest.mark.parametrize(("prefixes", "key"), [(("", "", ""), ("id",)), ("123", None)])
def test_only_unnumbered_scripts_are_ordered_by_what_they_do(tmp_path, prefixes, key):
    scripts = {
        "constraint": "-- after CREATE TABLE a\nALTER TABLE s.a ADD PRIMARY KEY (id);",
        "create": "CREATE TABLE s.a (id int); CREATE TABLE b (id int);",
        "drop": "DROP TABLE IF EXISTS s.a;",
    }
    for prefix, (name, text) in zip(prefixes, scripts.items(), strict=True):
        (tmp_path / f"{prefix}{name}.sql").write_text(text)
    table = read_ddl(migration_files(tmp_path), "postgres").tables.get("a")
    assert (table and table.primary_key) == key
