from contextlib import closing
from datetime import date, datetime

import pytest

from schemalint.errors import SourceError
from schemalint.sources import read_sources
from schemalint.sources.files import read_files
from tests.databases import write_parquet


def read(*paths, table="t"):
    source = read_sources([str(path) for path in paths], None)
    with closing(source.connect()) as engine:
        return source.schema, engine.rows(f"SELECT * FROM {engine.table(table)}")


@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("5", "5.7", 5.7),
        ("5", "007", "007"),
        ("5", "NA", None),
        ("DE", "NA", "NA"),
        ("DE", "\\N", None),
        ("", "12", 12),
        ("1", "123456789012345678901234", "123456789012345678901234"),
        ("2023-01-05", "2023-01-05 10:30:00", datetime(2023, 1, 5, 10, 30)),
        ("2023-01-05T10:00:00Z", "2023-01-05T10:00:00+05:00", datetime(2023, 1, 5, 5)),
        ("1/5/2023", "1/25/2023", date(2023, 1, 25)),
        ("1/5/2023", "25/1/2023 10:00", datetime(2023, 1, 25, 10)),
        ("true", "FALSE", False),
    ],
)
def test_a_csv_column_is_typed_by_all_its_values(tmp_path, usual, last, expected):
    (tmp_path / "t.csv").write_text("n,v\n" + f"1,{usual}\n" * 25_000 + f"2,{last}\n")
    assert read(tmp_path / "t.csv")[1][-1] == (2, expected)


def test_a_date_that_reads_both_ways_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("n,seen\n1,1/5/2023\n2,2/5/2023\n")
    with pytest.raises(SourceError, match="seen could be day first or month first"):
        read(tmp_path / "t.csv")


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    for year in (2021, 2022):
        write_parquet(tmp_path / f"t/year={year}/part.parquet", [{"x": 1.0}, {"x": float("nan")}])
    assert set(read(tmp_path)[1]) == {(x, year) for x in (1.0, None) for year in (2021, 2022)}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_name_is_no_pattern(tmp_path, suffix):
    for name, value in (("t[1]", 1), ("t1", 2)):
        if suffix == "csv":
            (tmp_path / f"{name}.csv").write_text(f"x,y\n{value},0\n")
        else:
            write_parquet(tmp_path / f"{name}.parquet", [{"x": value, "y": 0}])
    assert read(tmp_path / f"t[1].{suffix}", table="t[1]")[1] == [(1, 0)]


def test_ddl_gives_the_keys_of_the_files_beside_it(tmp_path):
    (tmp_path / "schema.sql").write_text(
        "CREATE TABLE u (k int PRIMARY KEY); CREATE TABLE t (Owner int REFERENCES u, n int);"
    )
    (tmp_path / "T.csv").write_text("owner,n,extra\n1,2,3\n")
    schema, rows = read(tmp_path)
    assert rows == [(1, 2, 3)]
    assert list(schema.tables["t"].columns) == ["Owner", "n", "extra"]
    assert schema.tables["t"].foreign_keys[0].references == "u"
    assert [skipped.what for skipped in schema.skipped] == ["the rows of u"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.parquet", "a,b", "could not be read"),
        ("t.txt", "a", "no source"),
    ],
)
def test_an_unreadable_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(SourceError, match=f"{name}.* {cause}"):
        read(tmp_path / name)


@pytest.mark.parametrize("ragged", ["7;8", "7;8;9;10"])
def test_a_ragged_row_is_left_out_and_reported(tmp_path, ragged):
    (tmp_path / "t.csv").write_text("a;b;c\n" + "1;2;3\n" * 150 + f"{ragged}\n1;2;3\n")
    schema, rows = read(tmp_path / "t.csv")
    assert rows == [(1, 2, 3)] * 151
    assert "line 152" in schema.skipped[0].why


def test_many_ragged_rows_are_an_error(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\n" + "1,2,3\n" * 20 + "7,8\n")
    with pytest.raises(SourceError, match="line 22 is the first: missing columns"):
        read(tmp_path / "t.csv")


def test_mixed_line_ends(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"a,b\r\n1,2\r\n\n3,4 \n5,6\r\n")
    assert read(tmp_path / "t.csv")[1] == [(1, 2), (3, 4), (5, 6)]


def test_a_quote_that_first_appears_late_in_the_file(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + "1,x\n" * 30_000 + '2,"y,z"\n3,"a""b"\n')
    schema, engine = read_files({"t": [tmp_path / "t.csv"]})
    with closing(engine):
        assert engine.rows("FROM t WHERE a > 1") == [(2, "y,z"), (3, 'a"b')]
    assert not schema.skipped


def test_a_spreadsheet_export(tmp_path):
    text = "Report;;\n;;\nn;day;sum\n1;25.01.2023;1.234,5\n2;02.03.2023;7,25\nTotal;;1.241,75\n"
    (tmp_path / "t.csv").write_text(text, encoding="utf-16")
    rows = [(1, date(2023, 1, 25), 1234.5), (2, date(2023, 3, 2), 7.25)]
    assert read(tmp_path / "t.csv")[1] == rows


@pytest.mark.parametrize(
    "spelling",
    ["%m/%d/%Y", "%d.%m.%Y %H:%M", "%Y/%m/%d %H:%M:%S", "%d-%b-%Y", "%m/%d/%Y %I:%M:%S %p"],
)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_times_in_one_format_read_as_they_do_beside_an_odd_one(tmp_path, spelling, suffix):
    times = [datetime(2023, 1, 5, 0, 7, 9), datetime(2023, 7, 25, 12, 30), datetime(1999, 3, 2, 23)]
    texts = [time.strftime(spelling) for time in times]
    for name, values in {"t": texts, "odd": [*texts, f"Thu, {texts[0]}"]}.items():
        if suffix == "csv":
            (tmp_path / f"{name}.csv").write_text("n;v\n" + "".join(f"1;{v}\n" for v in values))
        else:
            write_parquet(tmp_path / f"{name}.parquet", [{"n": 1, "v": v} for v in values])
    expected = [datetime.strptime(text, spelling) for text in texts]
    expected = [(1, time if ":" in spelling else time.date()) for time in expected]
    assert read(tmp_path)[1] == expected
    assert read(tmp_path, table="odd")[1] == [*expected, expected[0]]
