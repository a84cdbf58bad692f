"""A downloaded data set can neither reach outside its folder nor exhaust the machine."""

import pytest
import yaml

from schemalint import api, limits
from schemalint.errors import ConfigError, SchemalintError, SourceError
from tests.databases import day, write_parquet

QUERY = "SELECT timestamp, id, size AS y FROM timestamps, things"
FILES = ["manifest.yaml", "db/things.parquet", "tasks/t/manifest.yaml"]


def write_dataset(folder, sql=QUERY):
    rows = [{"id": i, "at": day(i), "size": i * 37 % 11 / 3} for i in range(100)]
    write_parquet(folder / "db/things.parquet", rows)
    manifest = {"val_timestamp": day(50), "test_timestamp": day(70)}
    manifest["tables"] = {"things": {"pkey": "id", "time_col": "at"}}
    (folder / "manifest.yaml").write_text(yaml.dump(manifest))
    task = {"kind": "forecast", "task_type": "regression", "timedelta": "10 days", "sql": sql}
    task |= {"entity_table": "things", "entity_col": "id", "target_col": "y"}
    (folder / "tasks/t").mkdir(parents=True)
    (folder / "tasks/t/manifest.yaml").write_text(yaml.dump(task | {"time_col": "timestamp"}))
    return folder


def move_and_link(path, to):
    to.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(path.rename(to))


@pytest.mark.parametrize("linked", [*FILES, "db", "tasks/t", "tasks/t/train.parquet"])
def test_a_link_out_of_the_data_set_is_refused(tmp_path, linked):
    folder = write_dataset(tmp_path / "set")
    write_parquet(folder / "tasks/t/train.parquet", [{"id": 1}])
    move_and_link(folder / linked, tmp_path / "private")
    with pytest.raises(SourceError, match="outside the data set"):
        api.read_schema(folder, isolated=True)


def test_the_cache_of_the_hub_and_a_link_to_it_are_read(tmp_path):
    repository = tmp_path / "datasets--org--set"
    folder = write_dataset(repository / "snapshots/0a1b/set")
    for number, name in enumerate(FILES):
        move_and_link(folder / name, repository / "blobs" / str(number))
    (tmp_path / "short").symlink_to(folder)
    assert api.audit(tmp_path / "short", isolated=True, model=False).tasks[0].labels


@pytest.mark.parametrize(
    "sql",
    [
        f"{QUERY}; COPY things TO 'OUT/copy.csv'",
        f"{QUERY}) AS labels; COPY things TO 'OUT/copy.csv'; SELECT * FROM (SELECT 1",
        "COPY (SELECT 1) TO 'OUT/set/db/things.parquet'",
        f"{QUERY}, read_text('OUT/private') AS p WHERE error(p.content)",
    ],
)
def test_a_label_query_is_one_select_over_the_data_set(tmp_path, sql):
    folder = write_dataset(tmp_path / "set", sql.replace("OUT", str(tmp_path)))
    (tmp_path / "private").write_text("hunter2")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(SchemalintError, match=r"one SELECT|not valid SQL|Permission") as error:
        api.audit(folder, isolated=True, model=False)
    assert "hunter2" not in str(error.value)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


DOUBLINGS = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: 2024-13-45", "not valid YAML"),
        ("a: " + "[" * 60 + "]" * 60, "past the limits"),
        (DOUBLINGS, "past the limits"),
    ],
    ids=["object", "date", "nesting", "aliases"],
)
def test_a_manifest_is_plain_and_small(tmp_path, text, cause):
    (tmp_path / "manifest.yaml").write_text(text)
    with pytest.raises(SourceError, match=cause):
        api.read_schema(tmp_path, isolated=True)


def test_a_config_that_was_only_found_imports_nothing(tmp_path, cli):
    (tmp_path / "schemalint.toml").write_text('version = 1\nsources = ["brought:Base"]')
    (tmp_path / "brought.py").write_text("open('ran', 'w').close()")
    assert "--config schemalint.toml" in cli("check").stderr
    assert cli("schema", write_dataset(tmp_path / "set")).exit_code == 0
    assert not (tmp_path / "ran").exists()
    cli("check", "--config", "schemalint.toml")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["huge.sql", "manifest.json"])
def test_a_file_past_the_limit_is_refused(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limits.SCRIPT_BYTES + 1)
    with pytest.raises(SourceError, match="larger than 1,024 MiB"):
        api.read_schema(tmp_path / name, isolated=True)


def test_hops_past_the_limit_are_refused(tmp_path):
    with pytest.raises(ConfigError, match="at most 60"):
        api.check(write_dataset(tmp_path), hops=limits.HOPS + 1, isolated=True)


@pytest.mark.parametrize(
    "setting",
    ["known = " + "[" * 5000, f'tasks.a = {{ target = "t.a", filter = "{"(" * 5000}" }}'],
    ids=["toml", "sql"],
)
def test_deep_nesting_is_refused(tmp_path, cli, setting):
    (tmp_path / "t.sql").write_text("CREATE TABLE t (a int);")
    (tmp_path / "schemalint.toml").write_text(f"version = 1\n{setting}")
    result = cli("check", "t.sql")
    assert (result.exit_code, result.stderr.startswith("error: schemalint.toml")) == (2, True), (
        result.stderr
    )


@pytest.mark.parametrize("opening", ["/* ", "/*; ", "$a{}$ "])
def test_a_script_of_unclosed_quotes_is_refused(tmp_path, opening):
    (path := tmp_path / "s.sql").write_text("x " + "".join(map(opening.format, range(5000))))
    with pytest.raises(SourceError, match="over 100 quotes"):
        api.read_schema(path, dialect="postgres", isolated=True)


def test_a_view_too_deep_to_trace_is_listed_as_not_checked(tmp_path):
    union = " UNION ALL ".join(["SELECT a FROM t"] * 1500)
    (path := tmp_path / "s.sql").write_text(f"CREATE TABLE t (a int); CREATE VIEW v AS {union}")
    [skipped] = api.read_schema(path, isolated=True).skipped
    assert "nested too deeply" in skipped.why
