"""An optional key that points to a row created after its own.

## What it finds

- **Error:** the rows it points to are later, and their table refers back to this one, as the
  winning bid of an auction does.
- **Warning:** the rows it points to are often later, but not always.
- **Note:** they are always later, as when a booking names a coming event.

## What passes

Keys that point back in time, required keys, and keys named as plans.

## Remedy

Drop the key, both as a value and as an edge.
"""

from collections.abc import Iterator

import numpy as np

from schemalint.engines.sql import DAY
from schemalint.model.finding import Action, Remedy, Severity
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.tally import parent_join, tally_rows
from schemalint.probes.sampling import are_dates
from schemalint.rules.reasoning import remedies

NAME = "late-key"

_OPTIONAL = 0.02  # the share of empty keys from which a key counts as optional
_OFTEN, _ALWAYS = 0.2, 0.95  # merged and migrated rows put a few children before their parent
_FEWEST = 5


def check(case: Case) -> Iterator[Result]:
    engine = case.engine
    for table in case.seen_tables if case.reach.is_timed else ():
        own, suspects = engine.time_of(table, "r"), case.suspects(table, keys=True)
        for key in table.foreign_keys:
            ref, parent = key.refs[0], case.schema.tables[key.references]
            theirs = engine.time_of(parent, "p")
            if not (own and theirs and parent.has_rows) or ref not in suspects:
                continue
            if np.isnan(case.cells(ref).values).mean() < _OPTIONAL or case.names.is_settled(ref):
                continue
            slack = DAY - 1 if are_dates(case.routes_to(table.name)[-1].time) else 0
            join = parent_join(case, key)
            tally = tally_rows(case, table, f"{theirs} > {own} + {slack}", joins=join)
            if tally.hits < _FEWEST or tally.share < _OFTEN:
                continue
            refers_back = any(back.references == table.name for back in parent.foreign_keys)
            severity = Severity.WARNING if tally.share < _ALWAYS else Severity.NOTE
            remedy = Remedy(Action.DROP, f"Drop the key {ref}, both as a value and as an edge.")
            summary = (
                f"{ref} points to a row of {parent.name} dated after its own in {tally} links."
            )
            yield case.finding(
                Severity.ERROR if refers_back else severity,
                key.refs,
                f"{ref} points to rows that did not exist when its own was written.",
                remedy if refers_back or severity else remedies.review(ref),
                tally.evidence(NAME, summary),
            )
