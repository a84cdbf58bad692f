"""Each shape of key, from DDL to the tables that `check` reaches."""

import json

import pytest

from schemalint import api
from schemalint.errors import ConfigError
from schemalint.reports.json import schema_json

OWNERS = """CREATE TABLE posts (id int PRIMARY KEY, y int);
CREATE TABLE photos (id int PRIMARY KEY);
CREATE TABLE files (id int PRIMARY KEY, owner_id int, owner_type text {});"""


@pytest.fixture
def check(tmp_path):
    def run(ddl, target, config="", hops=2):
        (tmp_path / "s.sql").write_text(ddl)
        path = tmp_path / "schemalint.toml"
        path.write_text(f'version = 1\nsources = ["s.sql"]\n{config}')
        return api.check([], target=target, hops=hops, dialect="postgres", config=path)

    return run


def keys(report, table):
    found = report.schema.tables[table].foreign_keys
    return [(*key.columns, key.references, *(key.discriminator or ())[1:]) for key in found]


def reached(report):
    return set(report.tasks[0].tables)


def advice(report):
    return [skipped.why for skipped in report.skipped if "polymorphic" in skipped.what]


def test_composite_key(check):
    report = check(
        """CREATE TABLE stays (site int, stay_no int, PRIMARY KEY (site, stay_no));
        CREATE TABLE rooms (site int, id int, PRIMARY KEY (site, id));
        CREATE TABLE meals (site int, stay_no int, room_id int, y int);""",
        "meals.y",
    )
    assert keys(report, "meals") == [("site", "stay_no", "stays"), ("site", "room_id", "rooms")]
    assert reached(report) == {"meals", "stays", "rooms"}


def test_a_join_table_is_no_parent(check):
    report = check(
        """CREATE TABLE users (id int); CREATE TABLE posts (id int);
        CREATE TABLE likes (user_id int, post_id int, PRIMARY KEY (user_id, post_id));
        CREATE TABLE replies (id int, user_id int, post_id int, y int);""",
        "replies.y",
        hops=1,
    )
    assert reached(report) == {"replies", "users", "posts"}


def test_self_reference_cycle_and_several_keys(check):
    report = check(
        """CREATE TABLE employees (id int, manager_id int, team_id int, y int);
        CREATE TABLE teams (id int, lead_employee_id int, deputy_employee_id int);""",
        "employees.y",
        hops=4,
    )
    assert keys(report, "employees") == [("manager_id", "employees"), ("team_id", "teams")]
    assert [key[1] for key in keys(report, "teams")] == ["employees", "employees"]
    assert reached(report) == {"employees", "teams"}


def test_one_name_in_two_schemas(check):
    ddl = "CREATE TABLE {0}.users (id int); CREATE TABLE {0}.posts (id int, user_id int, y int);"
    report = check(ddl.format("eu") + ddl.format("us"), "eu.posts.y")
    assert reached(report) == {"eu.posts", "eu.users"}


@pytest.mark.parametrize(
    ("clause", "values", "complete"),
    [
        ("CHECK (owner_type IN ('Post', 'Media::Photo'))", ["Post", "Media::Photo"], True),
        ("DEFAULT 'Post'", ["Post"], False),
        ("); COMMENT ON COLUMN files.owner_type IS 'Post or Photo' --", ["Post", "Photo"], False),
        ("); COMMENT ON COLUMN files.owner_type IS 'Set when we post it' --", [], False),
    ],
)
def test_polymorphic_key(check, clause, values, complete):
    report = check(OWNERS.format(clause), "posts.y")
    assert [key[-1] for key in keys(report, "files")] == values
    assert reached(report) == (
        {"posts", "files"} if values else {"posts"}
    )  # a post's file has no photo
    assert bool(advice(report)) != complete


def test_the_advice_can_be_pasted(check):
    ddl = OWNERS.format("")
    line = advice(check(ddl, "files.id"))[0].partition("]: ")[2]
    line = line.replace("VALUE", "Post").replace("TABLE", "posts")
    line = line[:-1] + ', { columns = ["owner_id", "owner_type=Pic"], references = "photos" }]'
    report = check(ddl, "posts.y", f"[tables.files]\n{line}")
    assert keys(report, "files") == [("owner_id", "posts", "Post"), ("owner_id", "photos", "Pic")]
    assert not advice(report)
    with pytest.raises(ConfigError, match="polymorphic"):
        check(ddl, "posts.y", "[tables.files]\n" + line.replace('"owner_id", ', ""))


def test_a_type_beside_an_ordinary_key(check):
    ddl = "CREATE TABLE cars (id int); CREATE TABLE trips (car_id int, car_type text, y int);"
    report = check(ddl, "trips.y")
    assert (keys(report, "trips"), advice(report)) == ([("car_id", "cars")], [])


def test_open_polymorphic_keys_are_one_entry(check):
    ddl = OWNERS.format("") + "; CREATE TABLE pins (id int, item_id int, item_type text);"
    [entry] = [each for each in check(ddl, "posts.y").skipped if "polymorphic" in each.what]
    assert entry.what == "the polymorphic keys files.owner_id, pins.item_id"
    report = check(ddl, "posts.y", "[tables.pins]\nforeign_keys = { item_id = false }")
    assert not any("pins" in each.what for each in report.skipped)


def test_a_key_to_an_undefined_table_is_listed_and_not_walked(check):
    report = check("CREATE TABLE posts (id int, y int, x int REFERENCES gone (id));", "posts.y")
    assert reached(report) == {"posts"}
    [key] = json.loads(schema_json(report.schema))["tables"][0]["foreign_keys"]
    assert (key["columns"], key["references"], key["unresolved"]) == (["x"], "gone", True)
