"""A column that was written together with a leak that the rows have shown.

## What it finds

A warning for a column that:

- is null on the same rows as a shown leak, or null only where the label is;
- is a shown leak in other units: a linear function of it, its distance from the row's own time, or
  a one-to-one map;
- is an aggregate of a shown leak, and tells something of the label;
- lies in a table that the model reaches only through a key that leaks.

## What passes

Columns that are null together because of the kind of row, because they were added at the same
date, or because whole rows are blank.

## Remedy

That of the leak it came with.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from schemalint.engines.sql import quote
from schemalint.model.finding import Action, Evidence, Finding, Severity
from schemalint.model.schema import ColumnRef, Table
from schemalint.probes.cells import Cells, Floats
from schemalint.probes.evidence.case import Case, Result, from_rows
from schemalint.probes.evidence.tools.forms import MOST_LEVELS, Side, forms
from schemalint.probes.evidence.tools.statistics import (
    Flags,
    at_most,
    best_cut,
    codes,
    correlation,
    level,
    mapping,
    minority,
)
from schemalint.probes.evidence.tools.strength import strengths
from schemalint.probes.evidence.tools.tally import cell, tally_rows
from schemalint.rules.reasoning import remedies

NAME = "company"

_APART = 0.1  # of the rarer side of a null pattern, the share on which two columns may differ
_HONEST = 0.5
_TELLING = 0.01  # of the label's variance
_KINDS_OF_ROW = 12
_MOST_LEAKS = 50  # of one table


def check(case: Case) -> Iterator[Result]:
    alpha = level(NAME, 3 * _MOST_LEAKS * sum(len(table.columns) for table in case.seen_tables))
    tried: set[ColumnRef] = set()
    cleared = {clearance.column for clearance in case.clearances}
    for _ in range(2):  # a companion can have companions of its own
        shown = case.shown()
        leaks = [ref for ref in shown if ref not in tried and ref.table in case.tables]
        if not tried and case.task.target and case.labels.counts.null:
            leaks.append(case.task.target)
        tried.update(leaks)
        for table in case.seen_tables:
            own = [ref for ref in leaks if ref.table == table.name][:_MOST_LEAKS]
            for ref in case.suspects(table, keys=True) if own else ():
                if ref not in shown and ref not in cleared and not case.names.is_settled(ref):
                    found = (_beside(case, table, leak, ref, alpha) for leak in own)
                    yield from filter(None, [next(filter(None, found), None)])
        yield from _aggregates(case)
    yield from _behind_keys(case)


def _beside(
    case: Case, table: Table, leak: ColumnRef, ref: ColumnRef, alpha: float
) -> Finding | None:
    evidence = _null_together(case, table, leak, ref, alpha)
    if evidence is None and leak != case.task.target:
        evidence = _same_in_other_units(case, table, leak, ref, alpha)
    if evidence is None:
        return None
    return _report(case, leak, ref, f"{ref} was written together with {leak}.", evidence)


def _report(
    case: Case, leak: ColumnRef, ref: ColumnRef, message: str, evidence: Evidence
) -> Finding:
    source = case.shown().get(leak)
    is_dated = case.schema.tables[leak.table].time_column is not None
    action = source.remedy.action if source else None
    on_ties = action == Action.MASK or (action == Action.REDATE and is_dated)
    remedy = remedies.mask(ref) if on_ties else remedies.drop(ref)
    return case.finding(Severity.WARNING, [ref], message, remedy, evidence)


def _null_together(
    case: Case, table: Table, leak: ColumnRef, ref: ColumnRef, alpha: float
) -> Evidence | None:
    rows = case.glance(table)
    theirs, own = np.isnan(rows[leak].values), np.isnan(rows[ref].values)
    apart, rarer = int((theirs != own).sum()), minority(theirs)
    null, leak_null = (f"r.{quote(one.column)} IS NULL" for one in (ref, leak))
    if leak == case.task.target and ref.column not in table.key_columns:
        # A label can go missing at any step, and a column only up to its own.
        apart, rarer = int((own & ~theirs).sum()), int(own.sum())
        if apart > _APART / 5 * rarer or rarer < theirs.sum() / 2 or theirs.mean() > 0.5:
            return None
    if not rarer or apart > _APART * rarer or at_most(apart, rarer, _HONEST) >= alpha:
        return None
    if _has_another_cause(case, table, theirs, (leak, ref)):
        return None
    if leak == case.task.target:
        tally = tally_rows(case, table, leak_null, null)
        return tally.evidence(NAME, f"Where {ref} is null, the label is null too in {tally} rows.")
    tally = tally_rows(case, table, f"({null}) = ({leak_null})")
    return tally.evidence(NAME, f"{ref} and {leak} are null or filled together in {tally} rows.")


def _has_another_cause(case: Case, table: Table, nulls: Flags, pair: tuple[ColumnRef, ...]) -> bool:
    """Whether the date, the kind of row or wholly blank rows explain a null pattern."""
    rows, flagged, few = case.glance(table), case.flagged(), _APART * minority(nulls)
    others = {
        r: cells for r, cells in rows.items() if r not in pair and r.column not in table.key_columns
    }
    blank = [np.isnan(cells.values[nulls]).mean() > 0.9 for cells in others.values()]
    if len(blank) >= 4 and np.mean(blank) > 0.7:
        return True
    for ref, cells in others.items():
        if ref in flagged or np.isnan(cells.values).any():
            continue
        if ref.column == table.time_column and best_cut(cells.values, nulls)[2] <= 3 * few:
            return True
        distinct, index = codes(cells.values)
        if len(distinct) <= _KINDS_OF_ROW and mapping(index, nulls.astype(np.int64))[1] <= few:
            return True
    return False


def _same_in_other_units(
    case: Case, table: Table, leak: ColumnRef, ref: ColumnRef, alpha: float
) -> Evidence | None:
    rows = case.glance(table)
    if {leak.column, ref.column} & table.key_columns:
        return None
    theirs, own = _amount(table, rows, leak), _amount(table, rows, ref)
    both = ~(np.isnan(theirs) | np.isnan(own))
    if both.sum() < 30:
        return None
    levels = [len(np.unique(values[both])) for values in (theirs, own)]
    if rows[leak].texts is None and rows[ref].texts is None and min(levels) >= 20:
        if abs(correlation(theirs, own)) < 0.9999:
            return None
        since = ", taken from its row's time," if rows[leak].kind.is_time else ""
        return from_rows(
            NAME, f"{leak}{since} and {ref} are proportional on {both.sum():,} sampled rows."
        )
    if max(levels) > MOST_LEVELS or max(levels) > 1.5 * min(levels):
        return None
    a, b = (Side(rows[r].values[both], cell(case, r), rows[r].texts, False) for r in (ref, leak))
    for form in forms(a, b):
        if form.is_identity and form.is_exact(alpha):
            tally = tally_rows(
                case, table, form.holds, f"{a.sql} IS NOT NULL AND {b.sql} IS NOT NULL"
            )
            return tally.evidence(NAME, f"{ref} maps one-to-one to {leak} in {tally} rows.")
    return None


def _amount(table: Table, rows: dict[ColumnRef, Cells], ref: ColumnRef) -> Floats:
    if rows[ref].kind.is_time and table.time_column:
        return rows[ref].values - rows[ColumnRef(table.name, table.time_column)].values
    return rows[ref].values


def _aggregates(case: Case) -> Iterator[Finding]:
    shown = case.shown()
    for ref, (aggregate, evidence) in case.aggregates.items():
        key = aggregate.key
        source = ColumnRef(key.table, aggregate.column) if aggregate.column else key.refs[0]
        # A total can be fixed while its parts are not, as the number of winners is.
        tells = strengths(case).get(ref, 0) > _TELLING
        if ref not in shown and source in shown and tells:
            message = f"{ref} is computed from {source}, which leaks."
            yield _report(case, source, ref, message, replace(evidence, check=NAME))


def _behind_keys(case: Case) -> Iterator[Finding]:
    shown = case.shown()
    for table in case.seen_tables:
        last = [n.route.steps[-1] for n in case.routes_to(table.name) if n.route.steps]
        keys = [step.key.refs[0] for step in last if not step.to_children]
        refs = [ref for ref in case.suspects(table) if ref not in shown]
        is_shut = len(keys) == len(last) and all(key in shown for key in keys)
        if refs and keys and is_shut and table is not case.entity and table.time_column is None:
            summary = f"Every row of {table.name} that the model sees is chosen by {keys[0]}."
            message = f"{table.name} spells out {keys[0]}, which leaks."
            remedy = replace(shown[keys[0]].remedy, key=None)
            yield case.finding(Severity.WARNING, refs, message, remedy, from_rows(NAME, summary))
