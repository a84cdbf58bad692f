"""The JSON Schema and the loader must agree on every key and on the shape of every value."""

import json
import re
import tomllib
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from click.testing import CliRunner
from jsonschema import Draft7Validator

from schemalint.cli import main
from schemalint.config import section
from schemalint.config.file import config_from_values
from schemalint.errors import ConfigError

ROOT = Path(__file__).parents[1]
SCHEMA = json.loads(CliRunner().invoke(main, ["init", "--json-schema"]).stdout)
VALIDATOR = Draft7Validator(SCHEMA)

LISTS = {key: ["a.b"] for key in ("known", "not_known", "unread", "not_followed")}
ASSUMPTIONS = LISTS | {"hops": 1, "ties": True, "as_of": "2025-01-01", "entered_together": [["a"]]}
CSV = {
    "encoding": "cp1252",
    "separator": ";",
    "quoted": False,
    "skip": 1,
    "decimal": ",",
    "date_order": "day-first",
    "time_zone": "UTC",
    "missing": ["?"],
    "text": ["a"],
    "serial_dates": ["b"],
}
QUERY = {"table": "a", "query": "q", "horizon": "3 days", "entity_columns": ["id"]}
# Between them, these use every key.
CONFIGS = [
    {"sources": ["a.sql"], "dialect": "mysql", **ASSUMPTIONS},
    {"select": ["a"], "ignore": ["b"], "fail_on": "note", "exit_zero": True, "baseline": "b.json"},
    {"csv": CSV | {"tables": {"a": CSV}}},
    {"vocabulary": {key: ["word"] for key in SCHEMA["properties"]["vocabulary"]["properties"]}},
    {"tables": {"a": {"primary_key": "id", "time": "at", "foreign_keys": {"b_id": "b"}}}},
    {"tables": {"a": {"foreign_keys": [{"columns": "c", "references": "b"}]}}},
    {
        "tables": {
            "a": {"foreign_keys": [{"columns": "c", "references": "b", "referenced_columns": "d"}]}
        }
    },
    {"tasks": {"t": {"target": "a.b", "description": "d", "type": "binary", **ASSUMPTIONS}}},
    {"tasks": {"t": {"table": "a", "label": "b", "filter": "c", "prediction_time": "d"}}},
    {"tasks": {"t": {"label_known_at": "e", "split_times": ["2024-01-01", "2024-02-01"]}}},
    {"tasks": {"t": QUERY | {"time_column": "at", "label_column": "y"}}},
    {"tasks": {"t": {}}, "declare": [{"task": "t", **LISTS}]},
    {"suppress": [{"rule": "r", "columns": ["a.b"], "reason": "why", "stage": "rows"}]},
    {"suppress": [{"rule": "r", "task": "t", "reason": "why"}]},
]
ODD_VALUES = [True, False, -1, 0, 3, 1.5, "", " ", "x", "xy", '"', [], [""], ["x"], [1], [["x"]]]
ODD_VALUES += [["x", ["y"]], {}, {"x": 1}, {"x": False}, [{}], "2024-01-15"]
# What takes more than a value's shape to tell.
BEYOND_SHAPE = re.compile("Unknown encoding|There is no task|horizon must be .* not '2024")


def loader_error(values):
    try:
        config_from_values(values)
    except ConfigError as error:
        return str(error)
    return None


def assert_agreement(values):
    values = {"version": 1} | values
    error = loader_error(values)
    if not BEYOND_SHAPE.search(error or ""):
        assert VALIDATOR.is_valid(values) == (error is None), (values, error)


def places(node, path=()):
    """Each value within a document, with its path."""
    yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from places(child, (*path, key))


def closed_objects():
    return [
        node["properties"]
        for _, node in places(SCHEMA)
        if isinstance(node, dict) and node.get("additionalProperties") is False
    ]


def test_it_is_a_valid_schema_that_describes_every_key():
    Draft7Validator.check_schema(SCHEMA)
    for properties in closed_objects():
        for key, node in properties.items():
            if "$ref" in node:
                node = reduce(getitem, node["$ref"].split("/")[1:], SCHEMA)
            assert node["description"], key


def test_it_has_the_keys_of_the_loader(monkeypatch):
    allowed, used = set(), set()
    read = section.Section.__init__

    def recording(self, values, keys):
        if keys is not values:  # or else they were checked before
            allowed.add(frozenset(keys))
            used.update((frozenset(keys), key) for key in values)
        read(self, values, keys)

    monkeypatch.setattr(section.Section, "__init__", recording)
    for config in CONFIGS:
        config_from_values(config)
    assert allowed == set(map(frozenset, closed_objects()))
    assert used == {(keys, key) for keys in allowed for key in keys}, "CONFIGS must use every key"


def test_it_has_the_choices_of_the_loader(monkeypatch):
    offered = {}
    choose = section.Section.choice

    def recording(self, key, choices):
        offered[key] = list(map(str, choices))
        return choose(self, key, choices)

    monkeypatch.setattr(section.Section, "choice", recording)
    for config in CONFIGS:
        config_from_values(config)
    assert offered == {path[-2]: node for path, node in places(SCHEMA) if path[-1:] == ("enum",)}


@pytest.mark.parametrize("config", CONFIGS)
def test_both_take_and_refuse_the_same_changes(config):
    assert loader_error(config) is None
    for path, _ in list(places(config))[1:]:
        if path[0] == "vocabulary" and path[1:2] not in ((), ("outcome",)):
            continue  # they are all alike
        for odd in [None, *ODD_VALUES]:
            changed = deepcopy(config)
            holder = reduce(getitem, path[:-1], changed)
            if odd is None:
                del holder[path[-1]]
            else:
                holder[path[-1]] = odd
            assert_agreement(changed)


def test_both_take_the_same_mixtures_of_label_keys():
    keys = [*(QUERY | {"target": "a.b", "label": "b"}).items()]
    for mask in range(2 ** len(keys)):
        assert_agreement({"tasks": {"t": dict(k for n, k in enumerate(keys) if mask >> n & 1)}})


def test_both_need_the_one_version():
    assert not VALIDATOR.is_valid({})
    for version in ODD_VALUES:
        assert_agreement({"version": version})


def test_it_accepts_every_config_in_the_examples_and_the_docs():
    texts = [path.read_text() for path in ROOT.glob("examples/*/schemalint.toml")]
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.md")]:
        texts += re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)
    assert len(texts) > 8
    for text in texts:
        values = json.loads(json.dumps(tomllib.loads(text), default=str))  # dates become strings
        VALIDATOR.validate({"version": 1} | values.get("tool", {}).get("schemalint", values))
