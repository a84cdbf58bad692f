"""One table, saved in the ways people save it, gives the same rows or names the setting."""

import gzip
import random
from contextlib import closing
from datetime import date, datetime, timedelta

import pytest

from schemalint import api
from schemalint.errors import SourceError
from schemalint.project import load_project
from tests.databases import day, write_parquet

CLEAN = "place,seen,price\nKöln,2023-01-05,1.5\nMálaga,2023-02-03,20.25\n"
ROWS = [("Köln", date(2023, 1, 5), 1.5), ("Málaga", date(2023, 2, 3), 20.25)]
DAY_FIRST = CLEAN.replace("2023-01-05", "05/01/2023").replace("2023-02-03", "03/02/2023")


def rows(folder, name, content, settings=""):
    if content is not None:
        (folder / name).write_bytes(content)
    (folder / "schemalint.toml").write_text(f'version = 1\nsources = ["{name}"]\n{settings}')
    source = load_project([], {"config": folder / "schemalint.toml"}).source
    with closing(source.connect()) as engine:
        return engine.rows(f"SELECT * FROM {engine.table('t')}")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv.gz", gzip.compress(CLEAN.encode())),
        ("t.csv", CLEAN.encode("utf-8-sig")),
        ("t.csv", CLEAN.encode("utf-16")),
        ("t.csv", CLEAN.replace(",", ";").replace(".", ",").encode()),
        ("t.csv", f"Prices,,\n,,\n{CLEAN},,\n".encode()),
        ("t.csv", CLEAN.replace("price\n", "price\n-,-,-\n").encode()),
    ],
    ids=["gzip", "byte-order mark", "utf-16", "decimal commas", "title rows", "a row of dashes"],
)
def test_a_saved_form_gives_the_clean_rows(tmp_path, name, content):
    assert rows(tmp_path, name, content) == ROWS


@pytest.mark.parametrize(
    ("content", "setting", "value"),
    [
        (CLEAN.encode("cp1252"), "encoding", "cp1252"),
        (DAY_FIRST.encode(), "date_order", "day-first"),
    ],
    ids=["encoding", "date order"],
)
@pytest.mark.parametrize("table", ["csv", "csv.tables.t"])
def test_an_ambiguous_file_names_the_setting_that_settles_it(
    tmp_path, content, setting, value, table
):
    with pytest.raises(SourceError, match=setting):
        rows(tmp_path, "t.csv", content)
    assert rows(tmp_path, "t.csv", content, f'[{table}]\n{setting} = "{value}"') == ROWS


def test_times_that_parquet_holds_as_text_become_times(tmp_path):
    write_parquet(tmp_path / "t.parquet", [{"seen": "2023-01-05T10:00:00+02:00"}])
    assert rows(tmp_path, "t.parquet", None) == [(datetime(2023, 1, 5, 8),)]


def test_a_partitioned_folder_given_directly_is_one_table(tmp_path):
    for year in (2021, 2022):
        write_parquet(tmp_path / f"t/year={year}/part-0.parquet", [{"x": year - 2000}])
    assert sorted(rows(tmp_path, "t", None)) == [(21, 2021), (22, 2022)]


def test_keys_and_clocks_are_inferred_from_rows_with_neutral_names(tmp_path):
    draw = random.Random(0)
    keys = draw.sample(range(10**6), 80)
    parents = [{"a": key, "b": draw.randrange(5)} for key in keys]
    children = [
        {
            "c": 5000 + 3 * i,
            "d": draw.choice(keys),
            "e": draw.randrange(80),  # a count, not a key
            "f": day(i),
            "g": draw.choice([None, day(i) + timedelta(days=draw.randrange(1, 9))]),
        }
        for i in range(400)
    ]
    write_parquet(tmp_path / "t0.parquet", parents)
    write_parquet(tmp_path / "t1.parquet", children)
    tables = api.read_schema([str(tmp_path)], isolated=True).tables

    [key] = tables["t1"].foreign_keys
    assert (key.columns, key.references, key.referenced_columns) == (("d",), "t0", ("a",))
    assert key.inferred
    assert (tables["t1"].time_column, tables["t1"].time_inferred) == ("f", True)
    assert not tables["t0"].foreign_keys
