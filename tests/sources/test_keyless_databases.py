"""Tables that were loaded from files declare no key, and their names may suggest none."""

import schemalint
from tests.databases import write_parquet
from tests.engines.loading import into_duckdb, into_sqlite


def files(folder):
    write_parquet(folder / "people.parquet", [{"code": f"p{i}", "y": i % 2} for i in range(80)])
    write_parquet(folder / "notes.parquet", [{"about": f"p{i % 80}"} for i in range(200)])
    return sorted(folder.glob("*.parquet"))


def test_a_duckdb_file_gets_the_keys_that_its_files_would(tmp_path):
    schema = schemalint.read_schema(into_duckdb(files(tmp_path), tmp_path), isolated=True)
    [key] = schema.tables["notes"].foreign_keys
    assert (key.columns, key.references, key.inferred) == (("about",), "people", True)


def test_tables_that_nothing_links_are_listed_until_a_key_is_declared(tmp_path):
    database = into_sqlite(files(tmp_path), tmp_path)

    def unlinked(**tables):
        report = schemalint.check(database, target="people.y", config={"tables": tables})
        return [item.what for item in report.skipped if item.what.startswith("links")]

    assert sorted(unlinked()) == ["links to notes", "links to people"]
    assert not unlinked(people={"primary_key": "code"}, notes={"foreign_keys": {"about": "people"}})
