"""Cases are data: `cases/RULE.toml` holds SQL, a task, and all that the rule must flag there.

`flags` maps a column to its severity and remedy. A case without it is a look-alike that passes.
"""

import tomllib
from pathlib import Path

from schemalint.graph import Reach
from schemalint.model.task import ColumnLabel, ExpressionLabel, TableLabel, Task
from schemalint.rules import run_rules
from schemalint.sources.ddl import read_ddl
from schemalint.sources.inference import infer_structure

CASES = {
    (path.stem, name): case
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text()).items()
}


def read_schema(case, folder):
    path = folder / "schema.sql"
    path.write_text(case["sql"])
    schema = read_ddl([path], case.get("dialect", "postgres"))
    assert not schema.skipped
    times = case.get("times", {})
    for table, column in times.items():
        schema.tables[table].time_column = column or None
    infer_structure(schema, times)
    return schema


def column_task(schema, target, **settings):
    ref = schema.find_column(target)
    return Task(target, ref.table, ColumnLabel(ref.column), **settings)


def run_case(case, schema):
    settings = {
        key: frozenset(map(schema.find_column, case.get(key, ())))
        for key in ("known", "not_known", "unread", "co_targets")
    }
    settings["prediction_time"] = case.get("prediction_time")
    if "target" in case:
        task = column_task(schema, case["target"], **settings)
    elif "forecast" in case:
        task = Task("task", case["entity"], TableLabel(("id",), "t", case["forecast"]), **settings)
    else:
        task = Task("task", case["entity"], ExpressionLabel(case["label"]), **settings)
    others = [column_task(schema, target) for target in case.get("other_targets", ())]
    return run_rules(Reach(schema, task), others)
