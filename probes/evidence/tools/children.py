"""Figures about each row's children, as a join."""

from collections.abc import Mapping

from schemalint.engines.engine import Engine
from schemalint.model.route import Step
from schemalint.model.schema import Schema


def join_children(
    engine: Engine,
    schema: Schema,
    step: Step,
    figures: Mapping[str, str],
    *,
    joins: str = "",
    among: str = "TRUE",
    per: str | None = None,
) -> str:
    """A JOIN that gives the row `r` the named figures `a`, if it has children `c` along the step.

    `a.id` is the row's number. With `per`, there is a match for each value of that, as `a.part`.
    """
    parent = engine.numbered(schema.tables[step.source])
    groups = {"id": f"p.{parent.row}"} | ({"part": per} if per else {})
    select = ", ".join(f"{sql} AS {name}" for name, sql in {**groups, **figures}.items())
    return (
        f"JOIN (SELECT {select} FROM {parent.relation} AS p "
        f"JOIN {engine.table(step.destination)} AS c ON {engine.link(step, 'p', 'c')} {joins} "
        f"WHERE {among} GROUP BY {', '.join(groups.values())}) AS a ON a.id = r.{parent.row}"
    )
