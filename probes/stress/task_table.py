"""A forecast's labels as a table of their own, so that each prediction has a row to leak on."""

from dataclasses import replace

from schemalint.engines.engine import Engine, Numbered
from schemalint.engines.sql import quote
from schemalint.graph import Reach
from schemalint.model.schema import Column, ForeignKey, Table, ValueKind
from schemalint.model.task import ColumnLabel
from schemalint.probes.labels import Labels
from schemalint.probes.stress.overlay import Overlay


def with_task_table(engine: Engine, reach: Reach, labels: Labels) -> tuple[Engine, Reach, Labels]:
    """The same task, predicting rows of a new child of its entity. That adds one hop."""
    task, entity = reach.task, reach.schema.tables[reach.task.entity]
    name = unused("predictions", reach.schema.tables)
    links = tuple(f"entity_{index + 1}" for index in range(len(entity.primary_key)))
    kinds = {"id": ValueKind.INTEGER, "at": ValueKind.TIMESTAMP, "label": ValueKind.DECIMAL}
    kinds |= {
        link: entity.columns[key].kind for link, key in zip(links, entity.primary_key, strict=True)
    }
    table = Table(
        name,
        {column: Column(column, kind) for column, kind in kinds.items()},
        primary_key=("id",),
        foreign_keys=[ForeignKey(name, links, entity.name, entity.primary_key)],
        time_column="at" if reach.is_timed else None,
    )
    numbered = engine.stage(
        "SELECT ROW_NUMBER() OVER (ORDER BY t, entity_row, y, split) AS id, l.* "
        f"FROM {labels.relation} AS l"
    )
    rows = engine.numbered(entity)
    keys = ", ".join(
        f"e.{quote(k)} AS {link}" for link, k in zip(links, entity.primary_key, strict=True)
    )
    relation = engine.stage(
        f'SELECT l.id, MAKE_TIMESTAMP(l.t) AS "at", l.y AS label, {keys} '
        f"FROM {numbered} AS l JOIN {rows.relation} AS e ON e.{rows.row} = l.entity_row"
    )
    schema = replace(reach.schema, tables={**reach.schema.tables, name: table})
    flat = replace(
        task,
        entity=name,
        label=ColumnLabel("label"),
        hops=task.hops + 1,
        row_filter=None,
        prediction_time=None,
        label_known_at=None,
        unread=task.unread | {table.refs[0]},
    )
    return (
        Overlay(engine, {name: Numbered(relation, '"id"')}),
        Reach(schema, flat),
        replace(labels, relation=f"(SELECT id AS entity_row, t, y, split FROM {numbered} AS l)"),
    )


def unused(name: str, taken: "dict[str, Table] | dict[str, Column]") -> str:
    folded = {other.casefold() for other in taken}
    while name.casefold() in folded:
        name += "_"
    return name
