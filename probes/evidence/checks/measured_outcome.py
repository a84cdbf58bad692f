"""A column of the predicted row whose name hints at an outcome, and whose values bear that out.

## What it finds

A warning where neither the name nor the rows would be enough alone:

- a length of time (`duration`, `elapsed`) that was measured rather than chosen, having many values
  and no liking for round ones, and that tells more of the label than any other column;
- a state (`status`, `stage`) that largely settles the label, or whether there is one.

## What passes

The term of a loan, which takes a few round values; a marital status that is only mildly predictive.

## Remedy

Mask the column on the predicted row and its ties, or declare it known.
"""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from schemalint.model.finding import Severity
from schemalint.model.schema import ColumnRef
from schemalint.probes.evidence.case import Case, Result, from_rows
from schemalint.probes.evidence.tools.statistics import correlation_beyond, explained, level
from schemalint.probes.evidence.tools.strength import strengths
from schemalint.probes.evidence.tools.tally import percent
from schemalint.probes.evidence.tools.views import groups, own_views
from schemalint.rules.reasoning import remedies
from schemalint.vocabulary import Meaning

NAME = "measured-outcome"

_HONEST_LENGTH, _HONEST_STATE = 0.05, 0.5  # shares of variance that such columns honestly explain


def check(case: Case) -> Iterator[Result]:
    if not case.reach.predicts_at_creation:
        return
    refs = [ref for ref in case.suspects(case.entity, keys=True) if not case.names.is_settled(ref)]
    hinted = [r for r in refs if case.names.column_name(r).has(Meaning.ELAPSED, Meaning.STATE)]
    alpha = level(NAME, 2 * len(hinted))
    for ref in hinted:
        is_state = case.names.column_name(ref).has(Meaning.STATE)
        if summary := (_state if is_state else _length)(case, ref, alpha):
            message = f"{ref} likely records how the predicted event went."
            yield case.finding(
                Severity.WARNING, [ref], message, remedies.mask(ref), from_rows(NAME, summary)
            )


def _exceeds(share: float, rows: int, honest: float, alpha: float) -> bool:
    return share > honest and correlation_beyond(sqrt(share), rows, sqrt(honest)) < alpha


def _length(case: Case, ref: ColumnRef, alpha: float) -> str | None:
    values = next(own_views(case)).values(ref)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if (
        case.cells(ref).texts is not None
        or len(distinct) < 50
        or np.sort(counts)[-10:].sum() > counts.sum() / 2
    ):
        return None
    flagged, shares = case.flagged(), strengths(case)
    rivals = [share for other, share in shares.items() if other != ref and other not in flagged]
    if shares[ref] < 0.9 * max(rivals, default=0) or not _exceeds(
        shares[ref], len(values), _HONEST_LENGTH, alpha
    ):
        return None
    return (
        f"{ref} names a length of time, has {len(distinct):,} distinct values as measurements do, "
        f"and explains {percent(shares[ref])} of the label's variance, as much as any column."
    )


def _state(case: Case, ref: ColumnRef, alpha: float) -> str | None:
    if _exceeds(share := strengths(case)[ref], len(case.seeds), _HONEST_STATE, alpha):
        return f"{ref} names a state, and explains {percent(share)} of the label's variance."
    if case.task.target and case.labels.counts.null:
        rows = case.glance(case.entity)
        missing = np.isnan(rows[case.task.target].values).astype(float)
        share = explained(groups(rows[ref], rows[ref].values, is_name=True), missing)
        if _exceeds(share, len(missing), _HONEST_STATE, alpha):
            return (
                f"{ref} names a state, and explains {percent(share)} of whether there is a label."
            )
    return None
