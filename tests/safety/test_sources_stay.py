"""A report never takes the place of what it was made from."""

import pytest
from click.testing import CliRunner

import schemalint
from schemalint.cli import main
from tests.databases import write_sqlite


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sqlite(tmp_path / "shop.db", {"t": [{"id": 1, "y": 0}]})
    stored = (tmp_path / "shop.db").read_bytes()
    yield tmp_path / "shop.db"
    assert (tmp_path / "shop.db").read_bytes() == stored


@pytest.mark.parametrize("command", ["check", "schema"])
@pytest.mark.parametrize("source", ["shop.db", "sqlite:///shop.db", "env:SHOP"])
def test_output_cannot_be_a_source_however_that_is_named(database, monkeypatch, command, source):
    monkeypatch.setenv("SHOP", f"sqlite:///{database}")
    database.with_name("schemalint.toml").write_text(f'version = 1\nsources = ["{source}"]')
    for given in ([], [source]):
        done = CliRunner().invoke(main, [command, *given, "--output", "shop.db"])
        assert (done.exit_code, "is an input" in done.output) == (2, True)


def test_a_result_is_not_saved_over_its_source(database):
    for result in (schemalint.check(database), schemalint.read_schema(database)):
        with pytest.raises(schemalint.ConfigError, match="is an input"):
            result.to_json("shop.db")
