import io
from pathlib import Path

import pytest

from schemalint.errors import SourceError
from schemalint.sources import read_sources, resolve_spec


def test_a_folder_of_migrations_and_data(tmp_path):
    (tmp_path / "V9__create.sql").write_text("CREATE TABLE t (a int);")
    (tmp_path / "V10__add.sql").write_text("ALTER TABLE t ADD COLUMN b int;")
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    (tmp_path / "manifest.json").write_text('{"files": ["t.csv"]}')
    source = read_sources([str(tmp_path)], None)
    assert source.schema.tables["t"].columns["b"].location.path.endswith("V10__add.sql")
    assert source.connect().rows("SELECT b FROM t") == [(2,)]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"CREATE TABLE t (a int);")))
    assert list(read_sources(["-"], None).schema.tables) == ["t"]


def test_two_kinds_of_schema_are_refused():
    with pytest.raises(SourceError, match="only one of these kinds"):
        read_sources(["-", "app.models:Base"], None)


@pytest.mark.parametrize(
    ("spec", "resolved"),
    [
        ("schema.sql", "up/schema.sql"),
        ("app.models:Base", "up/app.models:Base"),
        ("sqlite:///a.db", "sqlite:///up/a.db"),
        ("postgresql://db/shop", "postgresql://db/shop"),
        ("rel-f1", "rel-f1"),
        ("-", "-"),
    ],
)
def test_resolve_spec(spec, resolved):
    assert resolve_spec(spec, Path("up")) == resolved
