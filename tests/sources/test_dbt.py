"""The fixture is what dbt-core 1.10 wrote for a small project on DuckDB, less unused fields."""

import json
from pathlib import Path

import pytest

from schemalint import api
from schemalint.errors import SourceError
from schemalint.sources import read_sources

TARGET = Path(__file__).with_name("dbt_target")


def read(*paths):
    return read_sources([str(path) for path in paths], None).schema


def inputs(schema):
    return {str(d.column): set(map(str, d.inputs)) for d in schema.derivations}


def test_tests_and_constraints_are_keys():
    schema = read(TARGET)
    tables = schema.tables.values()
    assert {table.name: table.primary_key for table in tables if table.primary_key} == {
        "desk.readers": ("id",),
        "main.readers": ("reader_id",),
        "bills": ("loan_id", "borrower"),
    }  # loans.id is unique on some rows only
    assert {(k.table, *k.columns, k.references) for t in tables for k in t.foreign_keys} == {
        ("loans", "borrower", "desk.readers"),
        ("main.readers", "home", "branches"),
        ("bills", "borrower", "main.readers"),
    }
    assert (schema.skipped, schema.dialect) == ([], "duckdb")


def test_columns_and_lineage():
    schema = read(TARGET / "catalog.json", TARGET / "manifest.json")
    barred = schema.tables["main.readers"].columns["barred"]
    assert (barred.comment, str(barred.location)) == ("May not borrow", "models/readers.sql:4:19")
    assert schema.tables["main.readers"].columns["home"].choices == ("N", "S")
    assert "dbt_valid_to" in schema.tables["reader_history"].columns
    assert inputs(schema)["bills.charge"] == {"stg_loans.fine"}


def test_check_follows_a_models_sql():
    report = api.check([str(TARGET)], target="main.readers.barred", isolated=True)
    assert "main.readers.fines" in {str(ref) for f in report.findings for ref in f.columns}


def test_an_uncompiled_manifest(tmp_path):
    manifest = json.loads((TARGET / "manifest.json").read_text())
    for node in manifest["nodes"].values():
        node.pop("compiled_code", None)
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    schema = read(tmp_path)
    assert inputs(schema)["main.readers.barred"] == {"fines.fines"}
    jinja, columns = schema.skipped
    assert "dbt compile" in jinja.why
    assert "catalog.json" in columns.why


def test_a_catalog_alone():
    schema = read(TARGET / "catalog.json")
    assert list(schema.tables["branches"].columns) == ["code", "city"]
    assert "manifest.json" in schema.skipped[0].why


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "neither"),
        ('{"metadata": {"dbt_schema_version": "/dbt/manifest/v12"}}', "describes no table"),
        ('{"metadata": {"dbt_schema_version": "/dbt/manifest/v12"}, "nodes": 1}', "not as dbt"),
    ],
)
def test_bad_artifacts(tmp_path, text, message):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(SourceError, match=message):
        read(tmp_path / "manifest.json")
