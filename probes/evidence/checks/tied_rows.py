"""Rows dated exactly at the prediction time that hold what happened afterwards.

## What it finds

Tables are often stamped with the start of the race, season or month that they sum up.

- **Error:** a tied table restates the label or a shown leak, as a sum over shared parents or as the
  step of a running total. Its other measures come with it.
- **Warning:** once one table shows that stamp to be wrong, other tied tables that know more of the
  label than everything dated earlier; and the predicted row's own measures, if its label is a total
  of tied rows. Without such proof, a tied row must explain half of what the rows before it leave.
- **Note:** tied rows that know somewhat more. Fresh, honest information does too.

## What passes

Order lines saved with their header; columns that a key or the date alone settles.

## Remedy

Date the rows by when their contents became known, or set `ties = false`.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from schemalint.model.finding import Action, Evidence, Finding, Remedy, Severity
from schemalint.model.schema import ColumnRef, Table, list_columns
from schemalint.probes.cells import Floats
from schemalint.probes.evidence.case import Case, Result, from_rows
from schemalint.probes.evidence.tools.statistics import codes, correlation_beyond, level, minority
from schemalint.probes.evidence.tools.surplus import Surplus
from schemalint.probes.evidence.tools.twins import restated
from schemalint.probes.evidence.tools.views import own_views, route_means
from schemalint.probes.sampling import Neighbours, distinct_pairs

NAME = "tied-rows"

_TIED = 0.02  # the share of predictions from which ties are a pattern rather than chance
# Partial correlations that honest rows may have: beside a stamp shown to be wrong, and otherwise.
_BESIDE_PROOF, _ALONE = 0.05, 0.7
_NOTEWORTHY = 0.3


def check(case: Case) -> Iterator[Result]:
    tied = {
        table.name: routes for table in case.seen_tables if (routes := _tied_routes(case, table))
    }
    if not tied:
        return
    tables = [case.schema.tables[name] for name in tied]
    alpha = level(NAME, 3 * len(tables))
    proofs = _proofs(case, tables, alpha)
    surplus = Surplus(case)
    for table in tables:
        if table.name in proofs:
            yield _report(case, table, tied[table.name], Severity.ERROR, proofs[table.name])
            continue
        proven = bool(proofs) and _shares_stamp(case, tied[table.name])
        if finding := _knows_more(case, table, tied[table.name], surplus, proven, alpha):
            yield finding
    total = case.aggregates.get(case.task.target) if case.task.target else None
    if total and total[0].key.table in proofs:
        yield from _period_totals(case, surplus, total[1], alpha)


def _tied_routes(case: Case, table: Table) -> list[Neighbours]:
    if not case.reach.is_timed or table.time_column is None or table is case.entity:
        return []
    if any(f.rule == "coarse-clock" and f.route.table == table.name for f in case.findings):
        return []
    return [
        neighbours
        for neighbours in case.routes_to(table.name)
        if neighbours.route.steps[-1].to_children
        and len(np.unique(neighbours.seed[neighbours.is_tied])) >= max(10, _TIED * len(case.seeds))
    ]


def _shares_stamp(case: Case, routes: list[Neighbours]) -> bool:
    """Whether the ties are exact, rather than rows of the same day."""
    ties = routes[0].is_tied
    return bool((routes[0].time[ties] == case.seeds.time[routes[0].seed[ties]]).mean() > 0.9)


def _proofs(case: Case, tables: list[Table], alpha: float) -> dict[str, Evidence]:
    """The tables shown to hold the outcome, directly or through another such table."""
    shown = {r: f for r, f in case.shown().items() if f.remedy.action == Action.MASK}
    proofs = {ref.table: f.evidence[0] for ref, f in shown.items() if f.severity == Severity.ERROR}
    proofs = {t.name: replace(proofs[t.name], check=NAME) for t in tables if t.name in proofs}
    pending = [_measures(case, case.schema.tables[name]) for name in proofs]
    if case.reach.predicts_at_creation and case.entity.time_column:
        own = [ref for ref in shown if ref.table == case.entity.name]
        pending.insert(0, [*filter(None, [case.task.target]), *own])
    while pending:
        leaks = pending.pop(0)
        for table in (table for table in tables if leaks and table.name not in proofs):
            for ref, leak, is_running, tally in restated(case, leaks, table, alpha / len(tables)):
                verb = "grows by" if is_running else "equals"
                summary = f"{ref} {verb} {leak} of the same time and parents in {tally} cases."
                proofs[table.name] = tally.evidence(NAME, summary)
                pending.append([ref])
                break
    return proofs


def _measures(case: Case, table: Table) -> list[ColumnRef]:
    """The columns that vary among rows of one date, and among rows of one parent."""
    rows = case.glance(table)
    fixers = [rows[key.refs[0]] for key in table.foreign_keys]
    fixers += [rows[ColumnRef(table.name, table.time_column)]] if table.time_column else []
    groups = [codes(cells.values)[1] for cells in fixers]
    measures = []
    for ref in case.suspects(table):
        index = codes(rows[ref].values)[1]
        odd = minority(index) / len(index)
        varies = (
            len(distinct_pairs(group, index)[0]) - group.max() - 1
            > 0.1 * odd * min(repeats, group.max() + 1)
            for group in groups
            if (repeats := len(group) - group.max() - 1) >= 30
        )
        if odd and all(varies) and not case.names.is_settled(ref):
            measures.append(ref)
    return measures


def _figures(case: Case, ref: ColumnRef) -> Iterator[Floats]:
    """A column as numbers: itself, or its commonest categories."""
    cells = case.cells(ref)
    if cells.texts is None:
        yield cells.values
    elif len(cells.texts) <= 3:
        for code in range(len(cells.texts) - 1):
            yield np.where(np.isnan(cells.values), np.nan, cells.values == code)


def _knows_more(
    case: Case, table: Table, routes: list[Neighbours], surplus: Surplus, proven: bool, alpha: float
) -> Finding | None:
    tries = []
    for neighbours in routes:
        figures = [
            (str(r), route_means(case, neighbours, neighbours.is_tied, v))
            for r in _measures(case, table)
            for v in _figures(case, r)
        ]
        counts = np.bincount(neighbours.seed[neighbours.is_tied], minlength=len(case.seeds))
        figures.append((f"The number of rows of {table.name}", counts.astype(float)))
        # Only a series has rows "just before" to be compared with.
        is_series = (~neighbours.is_tied).mean() > 0.25
        tries += [(*surplus.of(figure), name, is_series) for name, figure in figures]
    for severity, honest in (
        (Severity.WARNING, _BESIDE_PROOF if proven else _ALONE),
        (Severity.NOTE, _NOTEWORTHY),
    ):
        for partial, rows, name, is_series in sorted(tries, reverse=True):
            may_warn = proven or is_series or severity == Severity.NOTE
            if (
                may_warn
                and partial > honest
                and correlation_beyond(partial, rows, honest) < alpha / len(tries)
            ):
                summary = (
                    f"{name}, on tied rows, correlates {partial:.2f} with what "
                    f"earlier rows leave unexplained of the label, over {rows:,} predictions"
                    f"{'; another table with this stamp holds the outcome' if proven else ''}."
                )
                return _report(case, table, routes, severity, from_rows(NAME, summary))
    return None


def _report(
    case: Case, table: Table, routes: list[Neighbours], severity: Severity, evidence: Evidence
) -> Finding:
    links = dict.fromkeys(ref for n in routes for ref in n.route.steps[-1].key.refs)
    refs = [*_measures(case, table), *(ref for ref in links if ref in case.names.suspects)]
    remedy = Remedy(
        Action.REDATE,
        f"Date the rows of {table.name} by when they were complete.",
        covers_period=True,
    )
    claim = "hold what happened after it"
    if severity == Severity.NOTE:
        claim = "know more than earlier rows"
        remedy = Remedy(
            Action.REVIEW, f"Find out whether rows of {table.name} are complete at their time."
        )
    message = f"Rows of {table.name} dated at the prediction time {claim}."
    return case.finding(severity, refs, message, remedy, evidence, routes[0].route)


def _period_totals(
    case: Case, surplus: Surplus, proof: Evidence, alpha: float
) -> Iterator[Finding]:
    """Where the label sums up the period that starts at its row's time, so may its neighbours."""
    view, shown = next(own_views(case)), case.shown()
    if len(np.unique(case.seeds.time)) > len(case.seeds) / 4:
        return  # each row has a time of its own, as an order does, and stands for no period
    measures = [ref for ref in _measures(case, case.entity) if ref not in shown]
    refs = [
        ref
        for ref in measures
        if ref in case.aggregates
        or any(
            correlation_beyond(*surplus.of(values[view.position]), 0) < alpha / len(measures)
            for values in _figures(case, ref)
        )
    ]
    if refs:
        summary = (
            f"{proof.summary} These columns of the same row change from period to period, and are "
            "totals of tied rows too or know more of the label than earlier rows do."
        )
        yield case.finding(
            Severity.WARNING,
            refs,
            f"Each row of {case.entity.name} sums up the period that starts at its time.",
            Remedy(
                Action.MASK,
                f"Mask {list_columns(refs)} on the predicted row and on every row tied with it.",
            ),
            replace(proof, check=NAME, summary=summary),
        )
