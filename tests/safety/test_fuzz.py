"""Any text gives a result or a clear error."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemalint import api
from schemalint.config.file import parse_config
from schemalint.errors import SchemalintError
from schemalint.sources.ddl.script import Script
from schemalint.sources.ddl.splitter import split

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
dialects = st.sampled_from(["postgres", "mysql", "sqlite", "tsql", "oracle", "bigquery"])

PIECES = """CREATE TABLE t (|CREATE VIEW v AS SELECT|ALTER TABLE t|ADD|DROP|RENAME|TO|COLUMN|a
|b int|t|PRIMARY KEY
|FOREIGN KEY|REFERENCES|CHECK|DEFAULT|AS|FROM|LIKE|COMMENT ON|IS|CREATE TRIGGER g|ON
|AFTER INSERT|UPDATE t SET|BEGIN|END|CASE|DELIMITER|COPY t FROM stdin|\nGO\n|\n/\n|DO|EXEC|USE
|CREATE FUNCTION f()|CREATE TYPE|CREATE SCHEMA|(|)|(a)|,|;|;|.|=|*|'|'x'|"|""|`|[|]|$$|/*|*/|--|\\
|-- schemalint:|\0"""
scripts = st.lists(
    st.sampled_from(PIECES.split("|")) | st.text(max_size=2), min_size=4, max_size=25
).map(" ".join)

KEYS = "dialect hops ties as_of known entered_together select fail_on baseline declare suppress "
KEYS += "vocabulary tool tables.t.time tables.t.primary_key tables.t.foreign_keys tasks tables "
KEYS += "tasks.b.target tasks.a.filter tasks.a.type tasks.a.split_times tasks.a.prediction_time"
VALUES = [
    "1",
    "-1",
    "true",
    "nan",
    "[]",
    "{}",
    "[{}]",
    "[[]]",
    '""',
    '"a"',
    '"t.a"',
    '"t.*"',
    '"["',
]
VALUES += ['["a", "b"]', '{ a = "t" }', "2024-01-01", "12:00:00", '"a >"', '"\\u0000"', '"~none/x"']
configs = st.dictionaries(st.sampled_from(KEYS.split()), st.sampled_from(VALUES), max_size=2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@seeded
@given(scripts, dialects)
def test_statements_are_disjoint_pieces_of_the_script_in_order(text, dialect):
    end = 0
    for statement in split(Script("s.sql", text, dialect)):
        assert statement.offset >= end
        end = statement.offset + len(statement.text)
    assert end <= len(text)


@seeded
@given(scripts, dialects)
def test_any_script_is_read_or_refused(folder, text, dialect):
    (path := folder / "any.sql").write_text(f"CREATE TABLE t (a int, b int);\n{text}")
    with suppress(SchemalintError):
        assert api.check(path, dialect=dialect, isolated=True).schema.tables


@seeded
@given(configs)
def test_any_setting_is_used_or_refused(folder, values):
    (folder / "t.sql").write_text("CREATE TABLE t (id int PRIMARY KEY, a int, b timestamp);")
    lines = ["version = 1", 'sources = "t.sql"', 'tasks.a.target = "t.a"']
    lines += [f"{key} = {value}" for key, value in values.items()]
    (path := folder / "schemalint.toml").write_text("\n".join(lines))
    with suppress(SchemalintError):
        assert api.check(config=path).tasks


@seeded
@given(st.binary(max_size=40) | st.text("[]{}=.,\"'\na1", max_size=40).map(str.encode))
def test_text_that_is_no_config_is_refused(content):
    with pytest.raises(SchemalintError):
        parse_config(content, Path("schemalint.toml"))
