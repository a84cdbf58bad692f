"""Results in a test, a REPL and a frame."""

import json
import pickle
from pathlib import Path

import pytest
from click.testing import CliRunner

import schemalint
from schemalint.cli import main

TARGET = "orders.returned"


@pytest.fixture
def check(shop):
    return lambda **options: schemalint.check(shop / "schema.sql", **options)


def test_a_failed_assertion_names_each_leak_and_its_fix(check):
    report = check(target=TARGET, exit_zero=True)
    with pytest.raises(AssertionError) as error:
        report.assert_clean()
    for leak in report.leaks:
        assert leak.message in str(error.value)
        assert leak.remedy.text in str(error.value)


def test_what_is_accepted_passes(check):
    check(target=TARGET, fail_on="error").assert_clean()
    accepted = {"rule": ["target", "history"], "columns": "*.*", "reason": "Not read"}
    check(target=TARGET, select=accepted["rule"], config={"suppress": [accepted]}).assert_clean()
    check(target=TARGET, baseline="accepted.json", write_baseline=True)
    check(target=TARGET, baseline="accepted.json").assert_clean()


def test_there_is_no_false_all_clear(check):
    with pytest.raises(AssertionError, match="No task was checked"):
        check().assert_clean()
    with pytest.raises(TypeError, match="assert_clean"):
        bool(check(target=TARGET))


def test_text_and_json_are_those_of_the_command(shop, check):
    report = check(target=TARGET)
    command = ["check", str(shop / "schema.sql"), "--target", TARGET]
    assert f"{report}\n" == CliRunner().invoke(main, command).stdout
    report.to_json("report.json")
    expected = CliRunner().invoke(main, [*command, "--format", "json"]).stdout
    assert Path("report.json").read_text() == expected
    assert repr(report) == "<Report: Found 6 leaks in 1 task (6 warnings).>"
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_frame_has_the_same_columns_with_findings_and_without(check):
    full, empty = check(target=TARGET), check(target=TARGET, select="label")
    assert "orders.returned_at" in set(full.to_pandas()["columns"])
    assert full.to_polars().to_dicts() == full.to_arrow().to_pylist() == full.to_dicts()
    assert empty.to_dicts() == []
    assert empty.to_arrow().schema == full.to_arrow().schema
    assert empty.to_polars().schema == full.to_polars().schema
    assert empty.to_pandas().dtypes.to_dict() == full.to_pandas().dtypes.to_dict()


def test_a_study_of_frames_gives_its_effects(frames):
    study = schemalint.stress(
        frames["orders"], target=TARGET, conditions="0-hop", known_leaks="orders.returned_at"
    )
    [row] = study.to_polars().to_dicts()
    assert row["inflation"] == pytest.approx(row["matched"] - row["clean"])
    assert row["inflation_low"] > 0
    assert repr(study) == "<Study: 1 task, 1 condition, 1 model>"
    assert f"{row['clean']:.3f}" in str(study)
    assert list(json.loads(study.to_json())["tasks"][TARGET]["conditions"]) == ["0-hop"]
    assert "0-hop" in study._repr_html_()


def test_the_page_of_an_audit_of_frames_holds_no_password_of_its_config(frames):
    config = {"sources": "postgresql://me:hunter2@/db", "known": ["orders.quantity"]}
    report = schemalint.audit(frames["orders"], target=TARGET, config=config, model=False)
    page = report.to_html("report.html")
    assert Path("report.html").read_text() == page
    assert report.fingerprint.data[:12] in page
    assert "hunter2" not in page
