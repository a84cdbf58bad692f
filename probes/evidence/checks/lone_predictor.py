"""One column that knows the label, where nothing else in the database comes close.

## What it finds

- **Warning:** a column that explains significantly more than 98% of the label's variance, while no
  other unflagged column explains half as much. It is a copy with a little noise, or else the task
  is trivial.
- **Note:** such a column that explains at least half.

## What passes

A crowd of strong columns, which is an easy task. Strength alone is never more than a note.

## Remedy

Find out when the column is written, and declare it known or not known.
"""

from collections.abc import Iterator
from math import sqrt

from schemalint.model.finding import Severity
from schemalint.probes.evidence.case import Case, Result, from_rows
from schemalint.probes.evidence.tools.statistics import correlation_beyond, level
from schemalint.probes.evidence.tools.strength import strengths
from schemalint.probes.evidence.tools.tally import percent
from schemalint.rules.reasoning import remedies

NAME = "lone-predictor"

_STRONG, _HONEST = 0.5, 0.98  # shares of the label's variance


def check(case: Case) -> Iterator[Result]:
    flagged = case.flagged()
    shares = {ref: share for ref, share in strengths(case).items() if ref not in flagged}
    if not shares:
        return
    ref = max(shares, key=lambda ref: shares[ref])
    share = shares[ref]
    rival = max((theirs for other, theirs in shares.items() if other != ref), default=0.0)
    if share < _STRONG or rival > share / 2:
        return
    chance = correlation_beyond(sqrt(share), len(case.seeds), sqrt(_HONEST))
    is_too_strong = share > _HONEST and chance < level(NAME, len(shares))
    is_copy = is_too_strong and not case.names.is_settled(ref)
    summary = (
        f"{ref} explains {percent(share)} of the label's variance, and no other unflagged column "
        f"more than {percent(rival)}."
    )
    yield case.finding(
        Severity.WARNING if is_copy else Severity.NOTE,
        [ref],
        f"{ref} {'is nearly a copy of' if is_copy else 'alone knows much of'} the label.",
        remedies.drop(ref) if is_copy else remedies.review(ref),
        from_rows(NAME, summary),
    )
