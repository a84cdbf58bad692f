"""Repairs of two public data sets. SCHEMALINT_CORPUS names the folder that holds them."""

import os
from pathlib import Path

import pandas as pd
import pytest
import relbench

import schemalint

CORPUS = os.environ.get("SCHEMALINT_CORPUS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="SCHEMALINT_CORPUS is not set")


def source_and_repair(name, task, output):
    source = Path(CORPUS, name)
    schemalint.fix(source, task=task, output=output, model=False, isolated=True).assert_clean()
    return [relbench.load_dataset(folder).get_db(False).table_dict for folder in (source, output)]


def share_in_finishing_order(tables):
    results = tables["results"].df.dropna(subset="position").sort_values("resultId")
    return (results.groupby("raceId").position.diff().dropna() > 0).mean()


def test_the_order_of_keys_in_a_race_no_longer_gives_the_position(tmp_path):
    before, after = map(
        share_in_finishing_order, source_and_repair("f1", "results-position", tmp_path)
    )
    print(f"neighbouring keys in finishing order: {before:.1%}, then {after:.1%}")
    assert before > 0.95
    assert after == pytest.approx(0.5, abs=0.02)


def rows_seen_of_this_or_a_later_admission(tables):
    admissions, seen = tables["ADMISSIONS"].df[["subject_id", "hadm_id", "admittime"]], 0
    for name in ("DIAGNOSES_ICD", "PROCEDURES_ICD", "DRGCODES"):
        table = tables[name]
        rows = table.df.merge(admissions[["hadm_id", "admittime"]], on="hadm_id")
        pairs = pd.merge(admissions, rows, on="subject_id", suffixes=("", "_of_row"))
        if table.time_col:
            pairs = pairs[pairs[table.time_col] <= pairs.admittime]
        assert (pairs.admittime_of_row < pairs.admittime).any()
        seen += (pairs.admittime_of_row >= pairs.admittime).sum()
    return seen


def test_no_row_of_a_later_admission_is_visible(tmp_path):
    both = source_and_repair("mimic3-demo", "hospital-death", tmp_path)
    before, after = map(rows_seen_of_this_or_a_later_admission, both)
    print(f"rows seen too early: {before}, then {after}")
    assert before > 1000
    assert after == 0
