"""Write a repair as views over the user's own tables."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace

from schemalint.config.toml_text import visible
from schemalint.model.schema import Schema, TableKind
from schemalint.repair.layout import Layout
from schemalint.repair.sql.queries import Queries
from schemalint.repair.sql.spelling import Spelling

FILE_NAME = "views.sql"
_HEADER = """\
-- Point-in-time views. For a prediction at time t, give the model only these views, and of each
-- only the rows whose time is at or before t.
"""


def view_queries(layout: Layout, seed: int) -> dict[str, str]:
    spelling = Spelling.of(layout.source)
    queries = Queries(layout, spelling, seed)
    new = (shape for name, shape in layout.shapes.items() if name not in layout.source.tables)
    return {shape.table.name: queries.select(shape).sql(spelling) for shape in new}


def views_script(layout: Layout, queries: Mapping[str, str]) -> str:
    spelling = Spelling.of(layout.source)
    end = "\nGO" if spelling.dialect in ("tsql", "fabric") else ""  # a view must start its batch
    return _HEADER + "".join(
        "\n"
        + "".join(f"-- {visible(line)}\n" for line in _remarks(name, layout))
        + f"CREATE VIEW {spelling.name(name)} AS\n{sql};{end}\n"
        for name, sql in queries.items()
    )


def with_views(layout: Layout) -> Schema:
    """The schema as it will be once the views are created."""
    schema = deepcopy(layout.source)
    for name, shape in layout.shapes.items():
        schema.tables[name] = replace(
            deepcopy(shape.table), kind=TableKind.VIEW, has_rows=shape.origin.has_rows
        )
    return schema


def _remarks(name: str, layout: Layout) -> Iterator[str]:
    clock = layout.shapes[name].table.time_column
    yield f"Time: {clock}." if clock else "Every row may be read at any time."
    for task in layout.tasks:
        unread = [ref.column for ref in layout.unread(task) if ref.table == name]
        if task.target and layout.names.get(task.entity) == name:
            unread.insert(0, task.target.column)
        if name in layout.unread_tables(task):
            yield f"Not for the model of {task.name}."
        elif unread:
            yield f"Not for the model of {task.name}: {', '.join(dict.fromkeys(unread))}."
