"""Two small worlds, a shop and a racing series, to plant leaks and look-alikes in.

Names are neutral unless a test says otherwise, so that only the rows can raise a finding.
"""

import random
from datetime import timedelta

from tests.databases import Database, day

SHOP = """
[tables.p]
primary_key = "id"
time = false
[tables.t]
primary_key = "id"
time = "at"
foreign_keys = { p = "p" }
"""
CHILD = '[tables.c]\ntime = "at"\nforeign_keys = { t = "t" }\n'
TASK = '[tasks.y]\ntarget = "t.y"\n'


def shop(rows=900, parents=60, label=lambda signal: int(signal > 0.8)):
    """Rows `t` of parents `p`, with a strong honest predictor `a`."""
    draw = random.Random(0)
    tables = {"p": [{"id": i, "b": draw.random()} for i in range(parents)], "t": []}
    for i in range(rows):
        a = draw.gauss(0, 1)
        at = day(i / 3) + timedelta(seconds=draw.randrange(1, 20_000))
        y = label(a + draw.gauss(0, 0.5))
        tables["t"].append({"id": i, "at": at, "p": draw.randrange(parents), "a": a, "y": y})
    return tables


def add(rows, **columns):
    """Add columns, each a function of the row and a seeded generator."""
    draw = random.Random(1)
    for row in rows:
        for name, value in columns.items():
            row[name] = value(row, draw)


RACES = """
[tables.r]
primary_key = "id"
time = "at"
[tables.p]
primary_key = "id"
time = false
[tables.t]
primary_key = "id"
time = "at"
foreign_keys = { r = "r", p = "p" }
"""
TWIN = '[tables.c]\ntime = "at"\nforeign_keys = { r = "r", p = "p" }\n'


def races(count=90, field=10, numbered_by_result=False):
    """Results `t` of racers `p` in races `r`; `a` is the starting place, a strong predictor."""
    draw = random.Random(0)
    tables = {"r": [], "p": [{"id": i, "b": draw.random()} for i in range(field)], "t": []}
    for race in range(count):
        at = day(7 * race) + timedelta(hours=14)
        tables["r"].append({"id": race, "at": at})
        grid = draw.sample(range(field), field)
        finish = sorted(grid, key=lambda racer: grid.index(racer) + draw.gauss(0, 2))
        for racer in finish if numbered_by_result else range(field):
            row = {"id": len(tables["t"]), "at": at, "r": race, "p": racer}
            tables["t"].append(row | {"a": grid.index(racer), "y": finish.index(racer) + 1})
    return tables


def audit(folder, tables, config, engine="duckdb", task=TASK):
    return Database.write(folder, tables, config + task, engine).audit(model=False)


def leaks(report):
    """Each flagged column with its rule and severity."""
    return {str(c): (f.rule, str(f.severity)) for f in report.leaks for c in f.columns}


def finding_on(report, column):
    [found] = [f for f in report.findings if column in map(str, f.columns)]
    return found
