"""A parent's column that is filled for exactly those who were still active at a later date.

## What it finds

A warning where one date splits a table's rows by whether a column is null, going by each row's
*last* child, and going by its first child does not. A field that was introduced later and filled in
for everyone still around tells earlier predictions who lasts.

## What passes

A field that only newer rows have: their first child explains that just as well.

## Remedy

Drop the column.
"""

from collections.abc import Iterator

import numpy as np

from schemalint.engines.sql import quote, scramble, time_text
from schemalint.model.finding import Severity
from schemalint.model.route import Step
from schemalint.model.schema import ColumnRef, ForeignKey, Table
from schemalint.probes.cells import COLUMNS_PER_QUERY, floats
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.children import join_children
from schemalint.probes.evidence.tools.statistics import at_most, best_cut, level, minority
from schemalint.probes.evidence.tools.tally import tally_rows
from schemalint.rules.reasoning import remedies

NAME = "survivor-fill"

_PARENTS = 5000
_HONEST = 0.5  # the share of errors that knowing the last child may remove from an honest column
_EXACT = 0.15  # the share that may remain


def check(case: Case) -> Iterator[Result]:
    if not case.reach.is_timed:
        return
    partial = {table.name: _partly_filled(case, table) for table in case.seen_tables}
    keys = [
        key
        for child in case.schema.tables.values()
        for key in child.foreign_keys
        if child.has_rows and child.time_column and partial.get(key.references)
    ]
    alpha = level(NAME, sum(len(partial[key.references]) for key in keys))
    for key in keys:
        flagged = case.shown()
        if refs := [ref for ref in partial[key.references] if ref not in flagged]:
            yield from _along(case, key, refs[:COLUMNS_PER_QUERY], alpha)


def _partly_filled(case: Case, table: Table) -> list[ColumnRef]:
    if table is case.entity and case.reach.predicts_at_creation:
        return []  # its children come after it, and other checks compare it with them
    nulls = {ref: np.isnan(case.cells(ref).values) for ref in case.suspects(table)}
    return [ref for ref, is_null in nulls.items() if minority(is_null) >= 5]


def _along(case: Case, key: ForeignKey, refs: list[ColumnRef], alpha: float) -> Iterator[Result]:
    engine, table, child = (
        case.engine,
        case.schema.tables[key.references],
        case.schema.tables[key.table],
    )
    rows, time = engine.numbered(table), engine.time_of(child, "c")
    span = {"first_seen": f"MIN({time})", "last_seen": f"MAX({time})"}
    join = join_children(engine, case.schema, Step(key, True), span, among=f"{time} IS NOT NULL")
    fills = [f"CASE WHEN r.{quote(ref.column)} IS NULL THEN 0 ELSE 1 END" for ref in refs]
    cells = ", ".join(f"{fill} AS c{index}" for index, fill in enumerate(fills))
    first, last, *filled = map(
        floats,
        engine.arrays(
            f"SELECT a.first_seen, a.last_seen, {cells} FROM {rows.relation} AS r {join} "
            f"ORDER BY {scramble(0, 'a.id')}, a.id LIMIT {_PARENTS}"
        ),
    )
    seen = case.exposure(table.name)
    for ref, fill, values in zip(refs, fills, filled, strict=True):
        cut, above, errors = best_cut(last, values > 0)
        blind = min(best_cut(first, values > 0)[2], minority(values > 0))
        is_seen_early = (seen.now < cut).mean() > 0.01
        if errors > _EXACT * blind or not is_seen_early or at_most(errors, blind, _HONEST) >= alpha:
            continue
        lasts = f"CASE WHEN a.last_seen > {int(cut)} THEN {int(above)} ELSE {int(not above)} END"
        tally = tally_rows(case, table, f"{fill} = {lasts}", joins=join)
        summary = (
            f"{ref} is {'filled' if above else 'null'} exactly where {child.name} has a row after "
            f"{time_text(int(cut))[:10]}, in {tally} rows; its first row leaves {blind:,} open."
        )
        message = f"Whether {ref} is filled tells earlier predictions who lasts."
        yield case.finding(
            Severity.WARNING, [ref], message, remedies.drop(ref), tally.evidence(NAME, summary)
        )
