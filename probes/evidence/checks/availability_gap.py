"""A column that is filled on old rows and not yet on the newest.

## What it finds

A warning where a column is null, zero or at its default on the newest rows of its table, or in the
query split, far more often than in every earlier stretch of the same length. Such a cell is filled
in some time after its row is written, so old rows hold what new ones cannot.

The null allows for drift and seasons: the newest rows may be filled half as often as the emptiest
earlier stretch.

## What passes

Seasonal columns, slow drift, and columns that were added part of the way through.

## Remedy

Drop the column, or recompute it as of the prediction time.
"""

import re
from collections.abc import Iterator

import numpy as np

from schemalint.engines.sql import count_if
from schemalint.model.finding import Finding, Severity
from schemalint.model.schema import ColumnRef, Table
from schemalint.probes.cells import COLUMNS_PER_QUERY, Floats, floats
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.statistics import Flags, at_most, level
from schemalint.probes.evidence.tools.tally import (
    cell,
    constant,
    percent,
    tally_predictions,
    tally_rows,
)
from schemalint.probes.evidence.tools.views import View, own_views
from schemalint.probes.timespan import timespan
from schemalint.rules.reasoning import remedies

NAME = "availability-gap"

_BINS = 1000
_STRETCHES = (200, 50, 12)  # into how many the rows are cut
_RAMP = 2  # the stretches before the newest, in which cells may still be arriving
_FEWEST_ROWS = 15
_FEWEST_STRETCHES = 5
_DRIFT = 0.5
_QUOTED = re.compile(r"'((?:[^']|'')*)'")


def check(case: Case) -> Iterator[Result]:
    suspects = {table.name: case.suspects(table, keys=True) for table in case.seen_tables}
    alpha = level(NAME, (len(_STRETCHES) + 1) * sum(map(len, suspects.values())))
    found: set[ColumnRef] = set()
    for view in own_views(case):
        for ref in suspects[view.table.name]:
            if ref not in found and (finding := _missing_in_query(case, view, ref, alpha)):
                found.add(ref)
                yield finding
    for table in case.seen_tables if case.reach.is_timed else ():
        if table.time_column is None:
            continue
        refs = [r for r in suspects[table.name] if r not in found and not case.names.is_settled(r)]
        for start in range(0, len(refs), COLUMNS_PER_QUERY):
            batch = refs[start : start + COLUMNS_PER_QUERY]
            yield from _missing_on_newest(case, table, batch, alpha)


def _is_filled(case: Case, ref: ColumnRef) -> str:
    column, value = case.schema.column(ref), cell(case, ref)
    is_text = case.cells(ref).texts is not None
    if is_text and (default := _QUOTED.match(column.default or "")):
        text = default[1].replace("''", "'")
        return f"{value} <> {constant(text)}"
    is_key = ref.column in case.schema.tables[ref.table].key_columns
    return f"{value} IS NOT NULL" if is_text or is_key or column.kind.is_time else f"{value} <> 0"


def _missing_in_query(case: Case, view: View, ref: ColumnRef, alpha: float) -> Finding | None:
    train, validation, query = (_filled_in_split(view, ref, split) for split in range(3))
    if not (len(train) and len(validation) and len(query)):
        return None
    usual = min(train.mean(), validation.mean())
    if query.mean() >= usual / 10 or at_most(query.sum(), len(query), _DRIFT * usual) >= alpha:
        return None
    if case.reach.is_timed and _longest_pause(np.append(train, validation)) >= len(query) / 2:
        return None  # it has been away before, and came back
    tally = tally_predictions(case, view.route, f"{cell(case, ref)} IS NULL")
    hits, size = tally.counts["test"]
    support = 1 - (tally.hits - hits) / (tally.rows - size)
    summary = (
        f"{ref} is filled in {percent(support)} of support rows and "
        f"{percent(1 - hits / size)} of query rows."
    )
    message = f"{ref} is there to learn from, and missing when it is time to predict."
    evidence = tally.evidence(NAME, summary)
    return case.finding(Severity.WARNING, [ref], message, remedies.drop(ref), evidence, view.route)


def _filled_in_split(view: View, ref: ColumnRef, split: int) -> Flags:
    """For each distinct row that the split's predictions see, in order of time."""
    seeds = view.case.seeds
    part = view.where(seeds.split[view.seed] == split)
    part = part.where(np.argsort(seeds.time[part.seed], kind="stable"))
    first = np.sort(np.unique(part.position, return_index=True)[1])
    return ~np.isnan(part.values(ref)[first])


def _longest_pause(filled: Flags) -> int:
    """The most empty cells in a row between two filled ones."""
    return int(np.diff(np.flatnonzero(filled)).max(initial=1)) - 1


def _missing_on_newest(
    case: Case, table: Table, refs: list[ColumnRef], alpha: float
) -> Iterator[Finding]:
    time, (first, last) = case.engine.time_of(table, "r"), timespan(case.engine, [table])
    counts = ", ".join(f"{count_if(_is_filled(case, ref))} AS c{i}" for i, ref in enumerate(refs))
    width = (last - first) // _BINS + 1
    arrays = case.engine.arrays(
        f"SELECT FLOOR(({last} - {time}) / {width}.0) AS age, COUNT(*) AS size, {counts} "
        f"FROM {case.engine.table(table.name)} AS r WHERE {time} IS NOT NULL GROUP BY 1 ORDER BY 1"
    )
    age, sizes, *filled = map(floats, arrays)
    cuts = [_stretches(sizes, parts) for parts in _STRETCHES]
    for ref, per_bin in zip(refs, filled, strict=True):
        for starts in cuts:
            rows, hits = np.add.reduceat(sizes, starts), np.add.reduceat(per_bin, starts)
            earlier = (hits / rows)[1 + _RAMP :]
            if len(earlier) < _FEWEST_STRETCHES or not earlier.min():
                continue
            # A column that has been fading all along may fade as much again.
            honest = _DRIFT * earlier.min() * min(1, 2 * earlier.min() / earlier.max())
            if hits[0] / rows[0] < _DRIFT * honest and at_most(hits[0], rows[0], honest) < alpha:
                newest = f"{time} > {last - int(age[starts[1] - 1] + 1) * width}"
                yield _report_newest(case, table, ref, newest, earlier.min())
                break


def _report_newest(case: Case, table: Table, ref: ColumnRef, newest: str, usual: float) -> Finding:
    is_empty = f"CASE WHEN {_is_filled(case, ref)} THEN 0 ELSE 1 END = 1"
    tally = tally_rows(case, table, is_empty, newest)
    summary = (
        f"{ref} is empty or at its default in {tally} newest rows, and in at most "
        f"{percent(1 - usual)} of any earlier stretch as long."
    )
    message = f"{ref} is filled in some time after its row is written."
    evidence = tally.evidence(NAME, summary)
    return case.finding(Severity.WARNING, [ref], message, remedies.drop(ref), evidence)


def _stretches(sizes: Floats, parts: int) -> list[int]:
    """Where each stretch of about equally many rows starts, newest first."""
    wanted, starts, held = max(sizes.sum() / parts, _FEWEST_ROWS), [0], 0.0
    for index, size in enumerate(sizes):
        if held >= wanted:
            starts.append(index)
            held = 0.0
        held += size
    return starts if held >= wanted or len(starts) == 1 else starts[:-1]
