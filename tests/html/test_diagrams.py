import html
import re
import subprocess
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from schemalint.cli import main
from tests.html.schemas import AWKWARD, awkward_ddl

UNDECLARED = """
CREATE TABLE customers (id int PRIMARY KEY, name text);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, created_at timestamp);
"""


@pytest.fixture
def draw(tmp_path):
    def run(ddl, format_name):
        (path := tmp_path / "schema.sql").write_text(ddl, encoding="utf-8")
        options = ["--isolated", "--dialect", "postgres", "--format", format_name]
        result = CliRunner().invoke(main, ["schema", str(path), *options])
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return run


def drawn_by(dot, graph):
    result = subprocess.run([dot, "-Tsvg"], input=graph.encode(), capture_output=True, check=True)
    return ElementTree.fromstring(result.stdout)


def labels(svg, kind):
    return [
        text.text for text in svg.iterfind(f".//{{*}}g[@class='{kind}']/{{*}}text") if text.text
    ]


def test_graphviz_draws_every_name_as_it_is(draw, dot):
    svg = drawn_by(dot, draw(awkward_ddl(), "dot"))
    assert set(AWKWARD) <= set(labels(svg, "node"))
    assert sorted(labels(svg, "edge")) == sorted(AWKWARD)


def test_graphviz_marks_what_was_inferred(draw, dot):
    svg = drawn_by(dot, draw(UNDECLARED, "dot"))
    assert {"dated by created_at (inferred)", "no time column"} <= set(labels(svg, "node"))
    assert labels(svg, "edge") == ["customer_id (inferred)"]
    assert svg.find(".//{*}g[@class='edge']/{*}path").get("stroke-dasharray")


def test_mermaid_marks_what_was_inferred(draw):
    assert draw(UNDECLARED, "mermaid").splitlines() == [
        "flowchart RL",
        '  t1["<b>customers</b><br>key id<br>no time column"]',
        '  t2["<b>orders</b><br>key id<br>dated by created_at (inferred)"]',
        '  t2 -.->|"customer_id (inferred)"| t1',
    ]


def test_mermaid_gets_markup_only_as_entity_codes(draw):
    edges = re.findall(r'^  t\d+ -->\|"([\w ,()#;-]*)"\| t1$', draw(awkward_ddl(), "mermaid"), re.M)
    assert [html.unescape(label.replace("#", "&#")) for label in edges] == AWKWARD
