"""Whatever tables and columns are called, the findings are the same and each format stays whole."""

import csv
import io
import json
import random
import re

import pytest
from markdown_it import MarkdownIt

from schemalint import api
from schemalint.cli.formats import render, render_study
from schemalint.cli.output import Destination
from tests.databases import ENGINES, Database, day

PLAIN = [
    f"{kind}{letter}"
    for kind, letters in (("q", "abc"), ("z", "abcdefghijkl"))
    for letter in letters
]
MARKS = [
    '"',
    "'; --",
    "[red]",
    "{0}{x}",
    "%s %(a)s",
    "\x1b[31m",
    "\n::error::",
    "`|<b>",
    ":a ?",
    "\\",
]
WORDS = {
    "aliases": "l r timestamps id t y split label source rowid __row entity_row p c n",
    "keywords": "select from table group order where null case join limit by all as in on",
    "internals": "labels given __requests row value key split_at entity hop place seed f r0 v k",
}
NAMINGS = {
    "marks": [name + MARKS[place % len(MARKS)] for place, name in enumerate(PLAIN)],
    **{naming: words.split() for naming, words in WORDS.items()},
    "row numbers": [*PLAIN[:10], "file_index", "_rowid_", "file_row_number", "oid", "rowid"],
}


def write(folder, names, engine):
    """Parents, predicted rows and their children, with a copy, a count and an undated table."""
    parents, rows, children, key, time, parent, y, copy, noise, kind, count, row, size, a, b = names
    draw = random.Random(0)
    tables = {parents: [{key: i, count: 0, a: draw.random()} for i in range(60)]}
    tables |= {rows: [], children: []}
    for i in range(500):
        label, owner = int(draw.random() < 0.4), draw.randrange(60)
        tables[parents][owner][count] += label
        cells = {copy: ["kept", "lost"][label], noise: draw.random(), kind: draw.choice("uvw")}
        tables[rows].append({key: i, time: day(i / 2), parent: owner, y: label, **cells})
        tables[children] += [{row: i, size: draw.random(), b: draw.random()}] * label
    text = json.dumps  # a JSON string is a TOML string
    config = f"""
        [tables]
        {text(parents)} = {{ primary_key = {text(key)}, time = false }}
        {text(children)} = {{ time = false, foreign_keys = {{ {text(row)} = {text(rows)} }} }}
        [tables.{text(rows)}]
        primary_key = {text(key)}
        time = {text(time)}
        foreign_keys = {{ {text(parent)} = {text(parents)} }}
        [tasks.it]
        target = {text(f"{rows}.{y}")}
    """
    return Database.write(folder, tables, config, engine)


def run(folder, names, engine):
    database = write(folder, names, engine)
    study = api.stress(config=database.config, conditions="full", resume=False)
    return database.audit(), study


def outcome(report, study, names):
    def places(columns):
        return sorted((names.index(c.table), names.index(c.column)) for c in columns)

    findings = sorted(
        (places(f.columns), f.rule, f.severity, [dict(e.counts) for e in f.evidence if e.counts])
        for f in report.leaks
    )
    [task] = study.tasks
    planted = [(leaker.column.column, leaker.reached) for leaker in task.leakers]
    return findings, places(task.known_leaks), planted, pytest.approx(report.tasks[0].model.scores)


@pytest.fixture(scope="module", params=ENGINES)
def plain(request, tmp_path_factory):
    found = outcome(*run(tmp_path_factory.mktemp("plain"), PLAIN, request.param), PLAIN)
    assert len(found[0]) >= 3
    return request.param, found


@pytest.mark.parametrize("naming", NAMINGS)
def test_names_change_no_finding_and_break_no_format(tmp_path, plain, naming):
    (engine, expected), names = plain, NAMINGS[naming]
    report, study = run(tmp_path, names, engine)
    *found, scores = outcome(report, study, names)
    assert (*found, scores.expected) == expected

    to = Destination(None, "never")
    formats = ("full", "concise", "json", "sarif", "github", "markdown")
    texts = {name: render(report, name, to, show_sql=True) for name in formats}
    texts |= {f"study {name}": render_study(study, name, to) for name in ("full", "json", "csv")}
    for name, text in texts.items():
        assert text.replace("\n", "").isprintable(), name
        assert not re.search(r"^\s*::error::", text, re.MULTILINE), name
    assert len(json.loads(texts["sarif"])["runs"][0]["results"]) == len(report.findings)
    assert all(re.match(r"::\w+ title=", line) for line in texts["github"].splitlines())
    assert "<b>" not in MarkdownIt().render(texts["markdown"])
    assert len({len(row) for row in csv.reader(io.StringIO(texts["study csv"]))}) == 1
