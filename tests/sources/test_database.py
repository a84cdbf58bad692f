import sqlite3
from contextlib import closing

import pytest
from sqlalchemy.exc import OperationalError

from schemalint.errors import SourceError
from schemalint.model.schema import ForeignKey, TableKind, ValueKind
from schemalint.sources.database import display_name, open_database
from schemalint.sources.reflection import reflect


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return open_database(f"sqlite:///{path}")


def test_reflects_tables_keys_and_lineage(tmp_path):
    schema, _ = reflect(
        database(
            tmp_path / "a shop#1.db",
            """
            CREATE TABLE Users (Id INTEGER PRIMARY KEY, joined DATETIME NOT NULL, anything);
            CREATE TABLE orders (
                user_id INT REFERENCES users,
                shop_id INT REFERENCES shops (id),
                net REAL DEFAULT 0,
                gross REAL GENERATED ALWAYS AS (net * 2) STORED
            );
            CREATE VIEW spend AS SELECT user_id, sum(gross) AS total FROM orders GROUP BY 1;
            """,
        )
    )
    assert schema.dialect == "sqlite"
    joined = schema.tables["Users"].columns["joined"]
    assert (joined.kind, joined.nullable) == (ValueKind.TIMESTAMP, False)
    orders = schema.tables["orders"]
    assert orders.foreign_keys == [ForeignKey("orders", ("user_id",), "Users", ("Id",))]
    assert orders.columns["net"].default == "0"
    assert schema.tables["spend"].kind is TableKind.VIEW
    assert {str(d.column): (*map(str, d.inputs), d.aggregates) for d in schema.derivations} == {
        "orders.gross": ("orders.net", None),
        "spend.user_id": ("orders.user_id", None),
        "spend.total": ("orders.gross", "orders"),
    }
    assert ["shops" in skipped.why for skipped in schema.skipped] == [True]


def test_broken_view_does_not_hide_the_tables(tmp_path):
    script = "CREATE TABLE t (a INT); CREATE VIEW v AS SELECT * FROM gone;"
    schema, _ = reflect(database(tmp_path / "a.db", script))
    assert list(schema.tables) == ["t"]
    assert [skipped.what for skipped in schema.skipped] == ["view v"]


def test_sqlite_is_read_only(tmp_path):
    engine = database(tmp_path / "a.db", "CREATE TABLE t (a INT)")
    with engine.connect() as connection, pytest.raises(OperationalError, match="readonly"):
        connection.exec_driver_sql("INSERT INTO t VALUES (1)")


def test_missing_file_is_not_created(tmp_path):
    with pytest.raises(SourceError, match="no SQLite file"):
        open_database(f"sqlite:///{tmp_path}/a.db")
    assert not list(tmp_path.iterdir())


def test_other_file_is_refused(tmp_path):
    (tmp_path / "a.db").write_text("a,b\n" * 100)
    with pytest.raises(SourceError, match="not a database"):
        open_database(f"sqlite:///{tmp_path}/a.db")


def test_empty_database_is_refused(tmp_path):
    with pytest.raises(SourceError, match="no tables"):
        reflect(database(tmp_path / "a.db", "VACUUM"))


@pytest.mark.parametrize("url", ["nosuch://u:hunter2@h/d", "nosuch://u:a@hunter2@h:x/d"])
def test_errors_hide_the_password(url):
    with pytest.raises(SourceError) as caught:
        open_database(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (ModuleNotFoundError("No module named 'driver'"), "needs a database driver"),
        (OperationalError(None, None, OSError("refused: hunter2")), r"refused: \*\*\*"),
    ],
)
def test_driver_failures_are_explained(monkeypatch, failure, message):
    def fail(url):
        raise failure

    monkeypatch.setattr("sqlalchemy.create_engine", fail)
    with pytest.raises(SourceError, match=message):
        open_database("nosuch://u:hunter2@h/d")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://u:p@s/s@h:5432/d", "postgresql://u:***@h:5432/d"),
        ("mysql://h/d?user=u&Password=a@b&ssl=1", "mysql://h/d?user=u&Password=***&ssl=1"),
        ("mssql:///?odbc_connect=PWD%3Dp", "mssql:///?odbc_connect=***"),
        ("sqlite:///a.db", "sqlite:///a.db"),
    ],
)
def test_display_name(url, shown):
    assert display_name(url) == shown
