"""schemalint init, without a terminal."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner
from jsonschema import Draft7Validator

from schemalint.api.setup import init
from schemalint.cli import main
from schemalint.config import toml_text
from schemalint.config.locations import portable_spec
from schemalint.errors import ConfigError
from schemalint.pipeline.setup import place
from schemalint.project import load_project
from tests.databases import day, write_parquet

ROOT = Path(__file__).parents[1]
CONFIG = Path("schemalint.toml")
SHOP = """
CREATE TABLE customers (id int PRIMARY KEY, created_at timestamp, churned boolean);
CREATE TABLE orders (
    id int PRIMARY KEY, customer_id int, returned boolean,
    billing_date date NOT NULL, ledger_date date NOT NULL
);
"""
SUGGESTION = re.compile(r'\s*# (\[tasks\.|\w+ = |"\*\.)')


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("schema.sql").write_text(SHOP)


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, arguments, **options)
    assert result.exit_code == status, result.output
    return result.output


def written():
    return tomllib.loads(CONFIG.read_text())


def structure(project):
    return {
        table.name: (
            table.primary_key,
            table.time_column,
            {(k.columns, k.references, k.referenced_columns) for k in table.foreign_keys},
        )
        for table in project.source.schema.tables.values()
    }


def assert_sound(*sources, config=CONFIG):
    """The config changes nothing, and each suggestion loads. Returns how many there are."""
    before = structure(load_project(sources, {"isolated": True}))
    assert structure(load_project((), {"config": config})) == before
    lines = config.read_text().split("\n")
    schema = json.loads(run("init", "--json-schema"))
    starts = [n for n, line in enumerate(lines) if SUGGESTION.match(line)]
    singles = [
        [n, n + 1] if "[tasks." in lines[n] else [n]
        for n in starts
        if not lines[n].startswith("# target")
    ]
    trial = config.with_name("trial.toml")
    for on in [*singles, starts]:
        text = "\n".join(s.replace("# ", "", 1) if n in on else s for n, s in enumerate(lines))
        trial.write_text(text)
        Draft7Validator(schema).validate(tomllib.loads(text))
        assert tomllib.loads(text) != tomllib.loads(config.read_text()) or not on
        load_project((), {"config": trial})
    return len(singles)


def tenants(count, hub="tenants", column="tenant_id", extra=""):
    tables = [f'CREATE TABLE "{hub}" (id int PRIMARY KEY);']
    tables += [
        f'CREATE TABLE t{n} (id int PRIMARY KEY, "{column}" int REFERENCES "{hub}" (id){extra});'
        for n in range(count)
    ]
    return "\n".join(tables)


def test_it_declares_what_is_sure_and_marks_what_is_not():
    output = run("init", "schema.sql")
    assert written() == {
        "version": 1,
        "sources": ["schema.sql"],
        "dialect": "postgres",
        "tables": {
            "customers": {"time": "created_at"},
            "orders": {"foreign_keys": {"customer_id": "customers"}},
        },
    }
    assert re.search(r"CHECK: billing_date .* ledger_date", CONFIG.read_text())
    assert '# target = "orders.returned"' in CONFIG.read_text()
    assert "2 comments marked CHECK" in output
    assert output.endswith("Next:\n  schemalint check\n")
    assert assert_sound("schema.sql") == 3


def test_targets_become_tasks():
    run("init", "schema.sql", "--target", "ORDERS.returned", "--target", "customers.churned")
    assert [str(task.target) for task in load_project().tasks] == [
        "orders.returned",
        "customers.churned",
    ]


def test_a_wrong_target_writes_nothing():
    assert "Did you mean orders.returned?" in run("init", "--target", "orders.retruned", status=2)
    assert not CONFIG.exists()


def test_sources_are_found_in_the_usual_places():
    Path("db/migrations").mkdir(parents=True)
    Path("schema.sql").rename("db/migrations/001_first.sql")
    assert tomllib.loads(run("init", "--output", "-"))["sources"] == ["db/migrations"]
    assert not CONFIG.exists()
    Path("db").rename("elsewhere")
    assert "No source was given" in run("init", status=2)


def test_it_never_overwrites():
    CONFIG.write_text("mine")
    assert "never overwrites" in run("init", "schema.sql", status=2)
    with pytest.raises(ConfigError, match="never overwrites"):
        place.create(CONFIG, b"as when the file appears during the questions")
    assert CONFIG.read_text() == "mine"
    assert "version = 1" in run("init", "schema.sql", "--output", "-")

    Path("link.toml").symlink_to("missing")
    assert "never overwrites" in run("init", "--output", "link.toml", status=2)
    assert "no folder" in run("init", "--output", "a/b.toml", status=2)
    assert "does not write" in run("init", "--output", "pyproject.toml", status=2)


def test_it_does_not_hide_a_pyproject(monkeypatch):
    Path("pyproject.toml").write_text("[tool.schemalint]\nversion = 1\n")
    assert "would hide" in run("init", status=2)
    assert "would hide" in run("init", "--output", "schemalint.toml", status=2)
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert "../pyproject.toml" in run("init", "../schema.sql", status=2)
    run("init", "../schema.sql", "--output", "schemalint.toml")
    monkeypatch.chdir("..")
    Path("pyproject.toml").write_text("[tool.ruff]\n")
    run("init")


MODELS = """
import sqlalchemy as sa
metadata = sa.MetaData()
sa.Table("orders", metadata, sa.Column("id", sa.Integer), sa.Column("returned", sa.Boolean))
"""


@pytest.mark.parametrize(
    "source",
    [
        "schema.sql",
        "a.db",
        "sqlite:///a.db",
        "a.duckdb",
        "duckdb:///a.duckdb",
        "env:SHOP_URL",
        "shop_models:metadata",
        "orders.parquet",
    ],
)
def test_every_kind_of_source_is_found_from_another_folder(source, monkeypatch):
    with closing(sqlite3.connect("a.db")) as database:
        database.executescript(SHOP)
    with duckdb.connect("a.duckdb") as database:
        database.execute(f"{SHOP} COPY orders TO 'orders.parquet'")
    Path("shop_models.py").write_text(MODELS)
    monkeypatch.setenv("SHOP_URL", f"sqlite:///{Path('a.db').absolute()}")
    Path("deep/er").mkdir(parents=True)
    Path("conf").symlink_to("deep/er")
    assert "check --config conf/c.toml" in run("init", source, "--output", "conf/c.toml")
    assert assert_sound(source, config=Path("conf/c.toml"))
    assert str(Path.cwd()) not in Path("conf/c.toml").read_text()


def test_models_are_run_only_by_a_named_config():
    Path("shop_models.py").write_text(MODELS)
    assert init("shop_models:metadata").next_commands == (
        "schemalint check --config schemalint.toml",
    )


def test_a_dbt_project_is_found():
    Path("schema.sql").unlink()
    shutil.copytree(ROOT / "tests/sources/dbt_target", "target")
    run("init")
    assert_sound("target")


def test_a_data_set_keeps_its_own_tasks():
    write_parquet(Path("db/things.parquet"), [{"id": 1, "at": day(1), "failed": True}])
    splits = {"val_timestamp": "2022-02-01", "test_timestamp": "2022-03-01"}
    tables = {"things": {"pkey": "id", "time_col": "at"}}
    Path("manifest.yaml").write_text(json.dumps({"name": "d", "tables": tables, **splits}))
    task = {"kind": "autocomplete", "task_type": "binary_classification"}
    task |= {"entity_table": "things", "target_col": "failed"}
    Path("tasks/own").mkdir(parents=True)
    Path("tasks/own/manifest.yaml").write_text(json.dumps(task))
    assert init(targets="things.failed").tasks == ("own",)
    assert written() == {"version": 1, "sources": ["."]}
    assert_sound(".")


def test_standard_input_is_named_as_such():
    assert "standard input again" in run("init", "-", input=SHOP)
    assert "orders" in run("schema", input=SHOP)


def test_the_shop_example():
    subprocess.run([sys.executable, ROOT / "examples/shop/build.py", "data"], check=True)
    Path("schema.sql").write_text((ROOT / "examples/shop/schema.sql").read_text())
    assert run("init", "--target", "orders.returned").endswith("schemalint audit\n")
    assert written()["sources"] == ["schema.sql", "data"]
    assert_sound("schema.sql", "data")


def test_keys_from_the_rows_survive_being_declared():
    """Declaring one key ends the test by the rows, which had found one and refuted another."""
    Path("data").mkdir()
    Path("data/users.csv").write_text("id\n" + "".join(f"u{n}\n" for n in range(60)))
    rows = "".join(f"{n},u{n % 60},x{n % 9}\n" for n in range(200))
    Path("data/notes.csv").write_text("id,writer,user_id\n" + rows)
    run("init", "data")
    assert written()["tables"]["notes"]["foreign_keys"] == {"writer": "users", "user_id": False}
    assert "CHECK: Only the values suggest notes.writer -> users" in CONFIG.read_text()
    assert_sound("data")


def test_a_key_guessed_from_its_name_stays_open_to_the_audit():
    Path("schema.sql").write_text(SHOP.replace(" PRIMARY KEY", ""))
    run("init")
    assert '# primary_key = "id"' in CONFIG.read_text()
    assert load_project().source.schema.tables["orders"].primary_key_inferred
    assert_sound("schema.sql")


def test_a_lone_file_offers_its_label():
    Path("a.csv").write_text("y,size,colour\n1,2,red\n0,3,blue\n")
    assert re.findall(r'# target = "(.*)"', init("a.csv").text) == ["a.y", "a.colour"]


def test_csv_settings_are_used_and_kept():
    Path("a.csv").write_bytes("día,código\n01/02/2024,007\n".encode("cp1252"))
    assert "--csv KEY=VALUE" in run("init", "a.csv", status=2)
    settings = ["encoding=cp1252", "date_order=day-first", "text=código", "skip=0"]
    run("init", "a.csv", *(f"--csv={setting}" for setting in settings))
    assert written()["csv"]["text"] == ["código"]
    assert load_project().source.schema.tables["a"].columns["día"].kind.is_time


@pytest.mark.parametrize(
    "odd", ['a"b', "a.b", "a\nb", "a[*?]", "Größe 日本", "a\\b", "a'#=b", "a\x7f\u2028\x1b[0m"]
)
def test_awkward_names(odd):
    name = odd.replace('"', '""')
    ddl = tenants(6, f"{name}s", f"{name}_id") + (
        f'CREATE TABLE "{name} orders" ("{name} returned" boolean, t0_id int, '
        f'"{name} one" date NOT NULL, "{name} two" date NOT NULL);'
    )
    file = f"{odd}.db"
    with closing(sqlite3.connect(file)) as database:
        database.executescript(ddl)
    run("init", file)
    assert assert_sound(file) == 3  # the hub, the target and the time
    assert CONFIG.read_text().replace("\n", "").isprintable()


def test_any_text_survives_as_a_key_and_a_value():
    text = "".join(map(chr, [*range(0x300), 0x2028, 0xFEFF, 0x1F600, 0xE0001]))
    values = {text: [text, False, 3, {text: text}]}
    toml = f"{toml_text.comment(text)}\n{toml_text.setting(text, values[text])}"
    assert tomllib.loads(toml) == values


def test_it_stays_short_on_a_large_schema():
    times = ", one_at date NOT NULL, two_at date NOT NULL, failed boolean, t0_id int"
    Path("schema.sql").write_text(tenants(200, extra=times))
    text = init(targets="t150.failed").text
    assert len(text.splitlines()) < 50
    assert "Of 200 times in doubt" in text.replace("\n# ", " ")
    assert text.index("[tables.") == text.index("[tables.t150]")
    assert '# "*.tenant_id",' in text
    assert structure(load_project()) == structure(load_project(["schema.sql"], {"isolated": True}))


@pytest.mark.parametrize(
    ("url", "spec", "variable"),
    [
        ("postgresql://me:hunter2@db/shop", "env:DATABASE_URL", "DATABASE_URL"),
        ("mysql://me@db/shop?password=hunter2", "env:DATABASE_URL", "DATABASE_URL"),
        ("postgresql://me:hunter2@db/held", "env:HOLDER", "HOLDER"),
        ("postgresql://me@db/shop", "postgresql://me@db/shop", None),
        ("sqlite:///a.db?password=hunter2", "a.db", None),
        ("spark://catalog/a?remote=sc://h:1/;token=hunter2", "spark://catalog/a", "SPARK_REMOTE"),
        ("spark://parquet/s3a://k:hunter2@b/c", "spark://parquet/s3a://b/c", None),
        ("spark://parquet/s3a://k:hunter/2@b/c", "spark://parquet/s3a://b/c", None),
        ("spark://parquet/abfss://box@host/c", "spark://parquet/abfss://box@host/c", None),
        ("rel-f1", "rel-f1", None),
    ],
)
def test_a_source_is_spelled_without_its_secret(url, spec, variable, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.setenv("HOLDER", "postgresql://me:hunter2@db/held")
    assert portable_spec(url, Path()) == (spec, variable)


def test_a_variable_that_holds_another_url_is_not_used(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://me:other@production/shop")
    assert portable_spec("postgresql://me:a@db/shop", Path()).spec == "env:SCHEMALINT_DATABASE_URL"
