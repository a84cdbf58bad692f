"""A column that is the label in another form, shown on the rows.

## What it finds

On the predicted row, its parents, and children that are tied with it or undated:

- **Errors:** a copy, a one-to-one map, a null pattern or a word that is the label, and the parts of
  an exact sum or difference.
- **Warnings:** a column that settles the label or that the label settles, by a map or thresholds;
  a rare value on whose rows the label is always the same minority class; a key whose order
  separates the classes.

A relation must remove 99% of a blind guess's errors, and be too exact for an honest predictor
that removes 75% (50% for a copy). A pure value must be purer than odds raised fifty-fold would
make it.

## What passes

Columns that are merely strong, such as distance for air time; the same column on earlier rows.

## Remedy

Mask the column on the predicted row and its ties, or drop it from a parent.
"""

from collections.abc import Iterator

import numpy as np

from schemalint.engines.sql import SECOND
from schemalint.model.finding import Action, Evidence, Finding, Remedy, Severity
from schemalint.model.schema import ColumnRef, list_columns
from schemalint.model.task import TableLabel
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.forms import (
    MOST_LEVELS,
    Side,
    forms,
    linear_terms,
    linear_tolerance,
)
from schemalint.probes.evidence.tools.statistics import at_least, best_cut, codes, level, minority
from schemalint.probes.evidence.tools.tally import cell, constant, percent, tally_predictions
from schemalint.probes.evidence.tools.views import View, own_key, own_views, unordered_children
from schemalint.rules.reasoning import remedies

NAME = "target-form"

_FORMS_PER_COLUMN = 4  # at most, of those that can apply to one pair of types
_CONFIRMED = 0.98  # on all labelled rows
_HONEST_ODDS = 50
_LINEAR_ROWS = 1000


def check(case: Case) -> Iterator[Result]:
    views = [view.independent() for view in (*own_views(case), *unordered_children(case))]
    columns = [(view, ref) for view in views for ref in _columns(case, view)]
    alpha = level(NAME, 2 * _FORMS_PER_COLUMN * len(columns))
    found = set()
    for view, ref in columns:
        if ref not in found and (finding := _exact(case, view, ref, alpha)):
            found.add(ref)
            yield finding
    if not case.labels.classes:
        yield from _sum(case, views[0], found)
    elif not isinstance(case.task.label, TableLabel):
        yield from _pure_values(case, views[0], found)


def _columns(case: Case, view: View) -> list[ColumnRef]:
    if view.route.hops:
        return case.suspects(view.table)
    return [*case.suspects(view.table, keys=True), *own_key(case)]


def _side(case: Case, view: View, ref: ColumnRef) -> Side:
    cells, values, sql = case.cells(ref), view.values(ref), cell(case, ref)
    if cells.kind.is_time and case.reach.is_timed:
        values, sql = values - case.seeds.time[view.seed] / SECOND, f"({sql} - l.t / {SECOND}.0)"
    return Side(values, sql, cells.texts, cells.texts is None)


def _exact(case: Case, view: View, ref: ColumnRef, alpha: float) -> Finding | None:
    side = _side(case, view, ref)
    filled = ~np.isnan(side.values)
    tries = [(view, side, str(ref))]
    if not filled.all():
        part = view.where(filled, f"{side.sql} IS NOT NULL")
        tries = [(view, side.null_pattern(), f"Whether {ref} is null"), *tries]
        tries.append((part, _side(case, part, ref), f"Where filled, {ref}"))
    tries += [(view, word, f"One word in {ref}") for word in side.words()]
    for rows, column, subject in tries:
        label = Side(rows.y, "l.y", is_ordered=not case.labels.classes)
        for form in forms(column, label):
            if not form.is_exact(alpha / len(tries)) or _is_drift(case, rows):
                continue
            tally = tally_predictions(case, rows.route, form.holds, rows.among)
            if tally.share >= _CONFIRMED:
                evidence = tally.evidence(NAME, f"{subject} {form.claim} in {tally} rows.")
                severity = Severity.ERROR if form.is_identity else Severity.WARNING
                return _report(case, view, [ref], severity, evidence)
    return None


def _is_drift(case: Case, view: View) -> bool:
    """Whether time alone separates two classes, so that whatever tracks time does too."""
    flags = view.y == view.y[0]
    if not case.reach.is_timed or case.labels.classes != 2:
        return False
    return best_cut(case.seeds.time[view.seed].astype(float), flags)[2] < minority(flags) / 10


def _sum(case: Case, view: View, found: set[ColumnRef]) -> Iterator[Finding]:
    refs = [ref for ref in case.suspects(view.table) if ref not in found]
    refs += [ref for ref in case.task.known if ref in case.tables[view.table.name].columns]
    sides = {ref: _side(case, view, ref) for ref in sorted(refs)}
    sides = {r: s for r, s in sides.items() if s.texts is None and np.isnan(s.values).mean() < 0.05}
    if not sides:
        return
    table = np.column_stack([side.values for side in sides.values()])
    rows = np.flatnonzero(~np.isnan(table).any(1))[:_LINEAR_ROWS]
    if (fit := linear_terms(table[rows], view.y[rows])) is None:
        return
    parts, (*weights, intercept) = [list(sides)[index] for index in fit[0]], fit[1].tolist()
    terms = [f"{constant(w)} * {sides[ref].sql}" for ref, w in zip(parts, weights, strict=True)]
    formula = " + ".join([*terms, constant(intercept)])
    close = f"ABS({formula} - l.y) <= {constant(linear_tolerance(view.y[rows]))}"
    tally = tally_predictions(case, view.route, close, f"{formula} IS NOT NULL")
    # Of "actual minus planned", only the actual is at fault.
    open_ = [r for r in parts if r not in case.task.known and not case.names.is_settled(r)]
    blamed = [ref for ref in open_ if ref in case.shown()] or open_
    if blamed and tally.share >= 0.85:
        summary = f"The label equals {_written(parts, weights, intercept)} in {tally} rows."
        evidence = tally.evidence(NAME, summary)
        yield _report(case, view, blamed, Severity.ERROR, evidence)


def _written(parts: list[ColumnRef], weights: list[float], intercept: float) -> str:
    """A formula as a person writes it: a + b - 2 x c + 5."""
    terms = [(w, ref.column) for ref, w in zip(parts, weights, strict=True)]
    text = ""
    for weight, name in sorted(terms, key=lambda term: term[0] < 0):
        size = "" if round(abs(weight), 6) == 1 else f"{abs(weight):.4g} x "
        text += f" {'-' if weight < 0 else '+'} {size}{name}"
    if abs(intercept) > 1e-6:
        text += f" {'-' if intercept < 0 else '+'} {abs(intercept):.4g}"
    return text.removeprefix(" + ").strip()


def _pure_values(case: Case, view: View, found: set[ColumnRef]) -> Iterator[Finding]:
    y = view.y.astype(np.int64)
    prior, candidates, tests = np.bincount(y) / len(y), [], 0
    for ref in case.suspects(view.table, keys=True):
        side = _side(case, view, ref)
        for column in (side, side.null_pattern()) if np.isnan(side.values).any() else (side,):
            values, index = codes(column.values)
            sizes = np.bincount(index)
            for code in np.argsort(-sizes, kind="stable")[:MOST_LEVELS]:
                if sizes[code] < 3:
                    break
                tests += 1
                classes = np.bincount(y[index == code])
                if classes.max() >= 0.95 * sizes[code] and prior[classes.argmax()] < 0.5:
                    candidates.append(
                        (sizes[code], ref, column.equals(values[code]), int(classes.argmax()))
                    )
    scale = sum(case.labels.counts.labelled.values()) / len(y)
    for size, ref, among, label in sorted(candidates, reverse=True):
        odds = _HONEST_ODDS * prior[label] / (1 - prior[label])
        honest, alpha = odds / (1 + odds), level(NAME, 2 * tests)
        if ref in found or honest ** (3 * size * scale) > alpha or _is_drift(case, view):
            continue  # too rare to pass, even if the sample has a third of its rows
        tally = tally_predictions(case, view.route, f"l.y = {label}", among)
        if tally.share >= _CONFIRMED and at_least(tally.hits, tally.rows, honest) < alpha:
            found.add(ref)
            summary = (
                f"With one value of {ref}, the label is the same class in {tally} rows; "
                f"that class has {percent(prior[label])} of all rows."
            )
            yield _report(case, view, [ref], Severity.WARNING, tally.evidence(NAME, summary))


def _report(
    case: Case, view: View, refs: list[ColumnRef], severity: Severity, evidence: Evidence
) -> Finding:
    names, table = list_columns(refs), view.table
    if refs[0].column in table.primary_key and view.route.hops == 0:
        remedy = Remedy(Action.RENUMBER, f"Renumber {names} at random, or drop it.")
    elif "l.t" in view.among or (view.route.hops == 0 and case.reach.predicts_at_creation):
        remedy = Remedy(
            Action.MASK, f"Mask {names} on the predicted row and on every row tied with it."
        )
    else:
        remedy = remedies.drop(refs[0])
    message = f"{names} {'give' if len(refs) > 1 else 'gives'} the label away."
    return case.finding(severity, refs, message, remedy, evidence, view.route)
