"""Frames are read as their Parquet files are, and are left as they were."""

import json
import threading
import uuid
from contextlib import closing
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import schemalint
from schemalint import SchemalintError, SourceError
from schemalint.sources import read_sources

TARGET = "orders.returned"
TIMES = pd.to_datetime(["2024-03-01 23:30", None, "2024-07-01 00:00"])


def outcome(report):
    found = json.loads(report.to_json())
    return {key: found[key] for key in ("findings", "skipped", "tasks", "inferred")}


def read(frame):
    """The columns of a lone frame, by name: the declared type and the cells, as text."""
    with closing(read_sources({"t": frame}, None)) as source:
        return contents(source)


def contents(source):
    rows = source.connect().rows("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM t")
    return {
        name: (column.declared_type, [row[place] for row in rows])
        for place, (name, column) in enumerate(source.schema.tables["t"].columns.items())
    }


def test_a_mix_of_libraries_gives_the_audit_of_the_parquet_files(frames, tmp_path):
    orders = frames["orders"].assign(
        created_at=lambda f: pd.to_datetime(f.created_at, utc=True).dt.tz_convert("Asia/Tokyo"),
        unused=None,
        discount=lambda f: f.discount.where(f.id % 7 > 0),
    )
    tables = frames | {
        "orders": orders.set_index("id"),
        "products": frames["products"].astype({"category": "category"}),
    }
    for name, frame in tables.items():
        (orders if name == "orders" else frame).to_parquet(tmp_path / f"{name}.parquet")
    before = tables["orders"].copy()
    mixed = tables | {
        "customers": pl.from_pandas(frames["customers"]).lazy(),
        "refunds": pl.from_pandas(frames["refunds"]),
        "invoices": pa.Table.from_pandas(frames["invoices"]),
    }
    report = schemalint.audit(mixed, target=TARGET)
    assert "orders.returned_at" in {str(ref) for leak in report.leaks for ref in leak.columns}
    assert outcome(report) == outcome(schemalint.audit(tmp_path, target=TARGET))
    pd.testing.assert_frame_equal(tables["orders"], before)


def test_each_type_is_read_as_from_parquet(tmp_path):
    frame = pd.DataFrame(
        {
            "nan": [1.5, np.nan, np.inf],
            "half": np.array([1, np.nan, 2], np.float16),
            "nullable": pd.array([1, None, 3], "Int64"),
            "unsigned": np.array([1, 2, 2**63], np.uint64),
            "flag": [True, None, False],
            "category": pd.Categorical(["b", None, "a"], ["b", "a", "unused"]),
            "coded": pd.Categorical([10, None, 20]),
            "seconds": TIMES.as_unit("s"),
            "nanoseconds": TIMES.as_unit("ns"),
            "zoned": TIMES.tz_localize("America/New_York"),
            "span": TIMES - TIMES[0],
            "day": [date(2024, 1, 31), None, date(2024, 2, 1)],
            "text_day": ["31/01/2024", None, "01/02/2024"],
            "text_time": ["2024-01-31 10:00", "NaT", "2024-02-01T00:00:01.5"],
            "created_at": [1_700_000_000, 1_700_000_001, 1_700_000_002],
            "words": pd.Series(["a", np.nan, pd.NA], dtype=object),
            "money": [Decimal("1.10"), None, Decimal("2.25")],
            "token": [uuid.UUID(int=1), None, uuid.UUID(int=2)],
            "tags": [[1, 2], None, []],
            "nothing": None,
            "rowid": [7, 7, 7],
        }
    )
    frame.to_parquet(tmp_path / "t.parquet")
    with closing(read_sources(tmp_path, None)) as source:
        expected = contents(source)
    assert read(frame) == expected
    assert read(pq.read_table(tmp_path / "t.parquet").to_reader()) == expected
    assert expected["zoned"][1][0] == "2024-03-02 04:30:00+00"
    assert expected["text_day"] == ("DATE", ["2024-01-31", None, "2024-02-01"])
    assert expected["text_time"][1] == ["2024-01-31 10:00:00", None, "2024-02-01 00:00:01.5"]


@pytest.mark.parametrize(
    ("values", "kind", "cells"),
    [
        (pd.Series([1, "a", None]), "VARCHAR", ["1", "a", None]),
        (pd.Series([2**70, 1, None]), "VARCHAR", [str(2**70), "1", None]),
        (pd.Series([date(2024, 1, 2), TIMES[0]]), "TIMESTAMP", ["2024-01-02", str(TIMES[0])]),
        (pd.Series(np.array([1, 2], ">i4")), "INTEGER", ["1", "2"]),
        (pd.Series([1j, 2j]), "VARCHAR", ["1j", "2j"]),
        (pd.cut(pd.Series([1, None]), [0, 5]), "VARCHAR", ["(0, 5]", None]),
        (pd.Series(pd.period_range("2024-02", periods=1, freq="M")), "TIMESTAMP", ["2024-02-01"]),
        (pd.Series(pd.arrays.SparseArray([0, 2])), "BIGINT", ["0", "2"]),
        (pl.Series([1.0, float("nan"), None]), "DOUBLE", ["1.0", None, None]),
        (pl.Series(["a", None], dtype=pl.Enum(["b", "a"])), "VARCHAR", ["a", None]),
        (pl.Series(["a", None], dtype=pl.Categorical), "VARCHAR", ["a", None]),
        (pl.Series([range(2), None], dtype=pl.Object), "VARCHAR", ["range(0, 2)", None]),
        (pl.Series([2**70], dtype=pl.Int128), "DECIMAL(38,0)", [str(2**70)]),
    ],
)
def test_types_of_one_library(values, kind, cells):
    [(found, texts)] = read(values.to_frame("a")).values()
    assert (found, [text and text.removesuffix(" 00:00:00") for text in texts]) == (kind, cells)


@pytest.mark.parametrize("usual", ["2024-01-31", "2024-01-31T10:00:00Z", "31 Jan 2024 10:00Z"])
def test_a_late_time_in_another_form_is_still_read(usual):
    cells = [usual] * 200 + ["2024-01-31T23:00:00-02:00"]
    assert read(pd.DataFrame({"a": cells}))["a"][1][-1] == "2024-02-01 01:00:00"


def test_values_that_became_text_are_reported():
    [skipped] = schemalint.read_schema(pd.DataFrame({"a": [1, "secret"]})).skipped
    assert skipped.what == "the values in a of data"
    assert "secret" not in skipped.why


PAIR = pd.DataFrame({"k": [5, 6], "v": [1.0, 2.0]})


@pytest.mark.parametrize(
    ("frame", "names"),
    [
        (PAIR.iloc[::-1], ["k", "v"]),
        (PAIR.rename_axis("id"), ["id", "k", "v"]),
        (PAIR.set_index("k", drop=False), ["k", "v"]),
        (PAIR.set_index(["k", TIMES[:2]]), ["k", "level_1", "v"]),
        (PAIR.set_index(TIMES[:2]), ["index", "k", "v"]),
        (PAIR.groupby("k").agg(["sum", "max"]), ["k", "v_sum", "v_max"]),
        (PAIR.set_axis([0, 1], axis=1), ["0", "1"]),
        (PAIR.set_axis(["", 'a"; --'], axis=1), ["column0", 'a"; --']),
        (PAIR.iloc[:0], ["k", "v"]),
    ],
)
def test_the_index_and_the_names_of_columns(frame, names):
    assert list(read(frame)) == names


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (PAIR.set_axis(["a", "A"], axis=1), "more than one column named a or A"),
        (PAIR.set_axis([1, "1"], axis=1), "more than one column named 1"),
        (PAIR.rename_axis("k"), "more than one column named k"),
        (pd.DataFrame(), "has no columns"),
        ({}, "dict of frames is empty"),
        ({1: PAIR}, "must be text"),
        ({"t": [1, 2]}, "Table t is of type list"),
        ({"t": PAIR.k}, "Table t is of type Series"),
        ({"t": PAIR, "T": PAIR}, "Two frames would be the table T"),
        ([PAIR, PAIR], "Name each one in a dict"),
        ([PAIR, "sqlite:///a.db"], "must be the only source"),
        (np.zeros((2, 2)), "type ndarray is no source"),
        (pl.LazyFrame({"a": ["secret"]}).cast(pl.Int8), "Frame data could not be read"),
    ],
)
def test_what_cannot_be_read_is_named(sources, cause):
    with pytest.raises(SourceError, match=cause) as error:
        schemalint.check(sources)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(("target", "table"), [("returned", "data"), (TARGET, "orders")])
def test_a_lone_frame_is_named_by_the_target(frames, target, table):
    report = schemalint.check(frames["orders"], target=target)
    assert [str(leak.columns[0]) for leak in report.leaks] == [f"{table}.returned_at"]


def test_an_older_lone_frame_shows_the_cells_that_change(frames):
    orders = frames["orders"]
    older = orders.assign(quantity=orders.quantity + orders.id % 2)
    report = schemalint.audit(orders, target=TARGET, previous=older, model=False)
    assert ("changed-cell", "orders.quantity") in {
        (leak.rule, str(leak.columns[0])) for leak in report.leaks
    }


def test_ddl_declares_the_keys_of_frames(shop, frames):
    schema = schemalint.read_schema([shop / "schema.sql", frames])
    assert [key.inferred for key in schema.tables["orders"].foreign_keys] == [False, False]
    with pytest.raises(SourceError, match="frame of table refunds lacks the declared columns"):
        schemalint.check([shop / "schema.sql", frames | {"refunds": PAIR}])


def test_a_label_query_over_frames_reads_no_file(frames, tmp_path):
    (tmp_path / "private").write_text("text")
    query = "SELECT id, timestamp, 1 AS label FROM timestamps, read_text('private'), customers"
    config = {"tasks": {"t": {"table": "customers", "horizon": "60 days", "query": query}}}
    with pytest.raises(SchemalintError, match="Permission"):
        schemalint.audit(frames, config=config, model=False)


def test_no_call_leaves_an_engine_running():
    before = set(threading.enumerate())
    schemalint.check(PAIR)
    with pytest.raises(SchemalintError) as kept:
        schemalint.check(PAIR, target="absent")
    assert set(threading.enumerate()) <= before, kept
