import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from schemalint.config.file import load_config
from schemalint.config.tasks import TaskBuilder
from schemalint.errors import ConfigError
from schemalint.model.schema import ColumnRef
from schemalint.model.task import ColumnLabel, ExpressionLabel, Task, TaskType
from schemalint.project import load_project

DDL = """
CREATE TABLE customers (id int PRIMARY KEY, created_at timestamp, region text, notes text);
CREATE TABLE invoices (
    id int PRIMARY KEY, customer_id int REFERENCES customers (id), payer int,
    created_at timestamp, finalized_at timestamp, due_at timestamp, paid_at timestamp,
    disputed boolean, dispute_reason text, "Net [EUR]" numeric
);
CREATE TABLE audit_log (invoice_id int REFERENCES invoices (id), entry text);
"""
HEAD = 'version = 1\nsources = ["schema.sql"]\ndialect = "postgres"\n'
DISPUTED = '\n[tasks.disputed]\ntarget = "invoices.disputed"\n'
QUERY = """
[tasks.next]
table = "customers"
horizon = "2 weeks"
query = '''
WITH due AS (SELECT customer_id, due_at AS due FROM invoices)
SELECT customer_id AS id, timestamp, count(*) AS label FROM timestamps, due
WHERE due > timestamp AND due <= timestamp + INTERVAL '{timedelta}' GROUP BY 1, 2
'''
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("schema.sql").write_text(DDL)


def load(text, **options):
    Path("schemalint.toml").write_text(HEAD + text)
    return load_project((), options)


def names(columns):
    return set(map(str, columns))


def test_the_nearest_config_is_read_and_its_paths_are_relative_to_it(monkeypatch):
    Path("schemalint.toml").write_text(HEAD + DISPUTED, encoding="utf-8-sig")
    Path("a/b").mkdir(parents=True)
    Path("a/pyproject.toml").write_text("[tool.ruff]\n")
    monkeypatch.chdir("a/b")
    assert [task.name for task in load_project().tasks] == ["disputed"]

    Path("../pyproject.toml").write_text("[tool.schemalint]\nversion = 1\n")
    assert load_project(["../../schema.sql"]).tasks == []


def test_isolated_ignores_a_broken_config():
    Path("schemalint.toml").write_text("not toml")
    assert load_project(["schema.sql"], {"isolated": True}).tasks == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("data", "etc/data"),
        ("sqlite:///shop.db", "sqlite:///etc/shop.db"),
        ("sqlite:////srv/shop.db", "sqlite:////srv/shop.db"),
        ("postgresql:///shop", "postgresql:///shop"),
        ("rel-f1", "rel-f1"),
    ],
)
def test_only_paths_move_with_the_config(source, expected):
    Path("etc").mkdir()
    Path("etc/lint.toml").write_text(f'version = 1\nsources = "{source}"')
    assert load_config(Path("etc/lint.toml"), isolated=False).sources == (expected,)


@pytest.mark.parametrize("text", ["", "version = 2\nnew_key = 1", "version = true"])
def test_the_version_is_required(text):
    Path("schemalint.toml").write_text(text)
    with pytest.raises(ConfigError, match="version"):
        load_project(["schema.sql"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hopz = 1", "schemalint.toml: Unknown key hopz. Did you mean hops?"),
        ("hops = true", "hops must be a whole number"),
        ("hops = -1", "0 or more"),
        ("as_of = 'soon'", "as_of must be written as"),
        ("known = [1]", "list of strings"),
        ("known = ['invoices.due']", "Did you mean invoices.due_at?"),
        ("unread = ['tmp_*']", "tmp_* matches no table"),
        ("known = ['*.region']\nnot_known = ['customers.*']", "both known and not_known"),
        ("tasks = 1", "[tasks.NAME]"),
        ("[tables.invoice]", "Did you mean invoices?"),
        ("[tables.invoices]\ntime = true", "or false for none"),
        ("[tables.invoices]\nforeign_keys = { payer = 'client' }", "no table client"),
        ("[tasks.x]\nhops = 1", "tasks.x: The task has no label"),
        ("[tasks.x]\nlabel = 'disputed'", "this one has label"),
        ("[tasks.x]\ntable = 'invoices'\nlabel = 'payed_at > due_at'", "Did you mean paid_at?"),
        ("[tasks.x]\ntable = 'invoices'\nlabel = 'paid_at >'", "not valid postgres SQL"),
        ("[tasks.x]\ntable = 'invoices'\nlabel = 'max(payer)'", "over one row"),
        ("[tasks.x]\ntable = 'invoices'\nlabel = '1'", "reads no column"),
        (DISPUTED + "filter = 'payer > 0; DROP TABLE invoices'", "exactly one"),
        (DISPUTED + "filter = 'customers.id > 0'", "Only columns of invoices"),
        (DISPUTED + "type = 'binery'", "Did you mean binary?"),
        (DISPUTED + "split_times = [2024-06-01, 2024-01-01]", "the earlier first"),
        (DISPUTED + "horizon = '3 days'", "only to a task with a query"),
        (QUERY.replace("2 weeks", "1 month"), '"30 days"'),
        (QUERY.replace("due_at", "dew_at"), "Did you mean due_at?"),
        (QUERY.replace("FROM invoices", "FROM invoice"), "Did you mean invoices?"),
        (QUERY.replace("AS label", "AS n"), "returns no column label"),
    ],
)
def test_a_mistake_names_its_cause(text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        load(text)


def test_an_expression_task():
    (task,) = load("""
        as_of = 2025-01-01T02:00:00+02:00
        [tasks.late]
        table = "Invoices"
        label = "invoices.paid_at > due_at"
        filter = "finalized_at IS NOT NULL"
        prediction_time = "finalized_at"
        label_known_at = "DUE_AT"
        type = "binary"
    """).tasks
    assert (task.entity, task.label) == ("invoices", ExpressionLabel("paid_at > due_at"))
    assert (task.prediction_time, task.label_known_at) == ("finalized_at", '"due_at"')
    assert (task.type, task.dialect) == (TaskType.BINARY, "postgres")
    assert task.as_of == datetime(2025, 1, 1)


def test_a_query_task():
    label = load(QUERY).tasks[0].label
    assert (label.entity_columns, label.horizon) == (("id",), timedelta(days=14))


def test_declared_structure_beats_inference():
    tables = load("""
        [tables.customers]
        time = false
        [tables.invoices]
        time = "finalized_at"
        foreign_keys = { payer = "customers", customer_id = false }
    """).source.schema.tables
    assert tables["customers"].time_column is None
    invoices = tables["invoices"]
    assert (invoices.time_column, invoices.time_inferred) == ("finalized_at", False)
    assert [(key.columns, key.referenced_columns) for key in invoices.foreign_keys] == [
        (("payer",), ("id",))
    ]


def test_a_task_beats_the_top_level_and_a_name_beats_a_glob():
    (task,) = load(
        'not_known = ["*_at"]\nknown = ["invoices.due_at", "invoices.Net [EUR]"]'
        + DISPUTED
        + 'known = ["*.created_at"]'
    ).tasks
    assert names(task.not_known) == {"invoices.finalized_at", "invoices.paid_at"}
    assert {"invoices.due_at", "invoices.Net [EUR]", "invoices.created_at"} <= names(task.known)


def test_a_glob_spares_the_target_and_its_table():
    (task,) = load('unread = ["*s", "audit_*", "*.disp*"]' + DISPUTED).tasks
    assert task.unread_tables == {"customers", "audit_log"}
    assert names(task.unread) == {"invoices.dispute_reason"}


def test_a_task_can_read_one_column_of_an_unread_table():
    (task,) = load('unread = ["customers"]' + DISPUTED + 'known = ["customers.region"]').tasks
    assert not task.unread_tables
    assert names(task.unread) == {"customers.id", "customers.created_at", "customers.notes"}


def test_a_group_applies_only_to_tasks_on_its_columns():
    disputed, other = load('entered_together = [["invoices.disp*"]]' + DISPUTED + QUERY).tasks
    assert names(disputed.co_targets) == {"invoices.dispute_reason"}
    assert not other.co_targets


def test_target_takes_over_a_known_task_and_flags_win():
    text = "hops = 1" + DISPUTED + 'hops = 3\nunread = ["audit_log"]' + QUERY
    assert [task.hops for task in load(text).tasks] == [3, 1]
    project = load(text, target="INVOICES.disputed", hops=0)
    (task,) = project.tasks
    assert (task.name, task.hops, task.unread_tables) == ("invoices.disputed", 0, {"audit_log"})
    assert [task.name for task in project.all_tasks] == ["disputed", "next"]


def test_a_section_with_no_label_adds_to_a_shipped_task():
    schema = load("").source.schema
    reason = ColumnRef("invoices", "dispute_reason")
    shipped = Task("shipped", "invoices", ColumnLabel("disputed"), unread=frozenset([reason]))
    Path("schemalint.toml").write_text(HEAD + '[tasks.shipped]\nunread = ["*.notes"]')
    (task,) = TaskBuilder(schema, load_config(None, isolated=False)).known_tasks([shipped])
    assert names(task.unread) == {"invoices.dispute_reason", "customers.notes"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[csv.tables.oders]\nskip = 0", "csv: tables: oders is not in the files. Did you mean or"),
        ('[csv]\ntext = ["zipp"]', "csv: text: zipp is not in the files. Did you mean zip?"),
        ('[csv.tables.orders]\nserial_dates = "zip"', "tables.orders: serial_dates: zip is not"),
        ('[csv]\ntext = ["ZIP"]\n[csv.tables.ORDERS]\nskip = 0', None),
    ],
)
def test_names_under_csv_must_be_in_the_files(text, message):
    Path("orders.csv").write_text("id,total\n1,2\n")
    Path("shops.csv").write_text("id,zip\n1,2\n")
    load(text)  # DDL alone has no use for them
    if message:
        with pytest.raises(ConfigError, match=re.escape(message)):
            load_project(["orders.csv", "shops.csv"])
    else:
        schema = load_project(["orders.csv", "shops.csv"]).source.schema
        assert schema.tables["shops"].columns["zip"].kind == "text"
