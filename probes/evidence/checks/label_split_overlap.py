"""Stored labels whose window reaches into a later split.

## What it finds

An error for labels whose prediction time plus the horizon lies after the first prediction time of
a later split. The model then learns from the period that it is scored on.

## What passes

A window that ends exactly where the next split begins. Labels that come from a query are spaced by
the horizon, so they never overlap.

## Remedy

Leave one horizon between the splits.
"""

from collections.abc import Iterator

from schemalint.model.finding import Action, Remedy
from schemalint.model.task import SPLITS, TableLabel
from schemalint.probes.evidence.case import Case, Result
from schemalint.probes.evidence.tools.label_rows import label_fault, tally_labels
from schemalint.probes.labels.candidates import from_label_table
from schemalint.probes.labels.query import horizon_micros

NAME = "label-split-overlap"


def check(case: Case) -> Iterator[Result]:
    engine, label = case.engine, case.task.label
    if not (isinstance(label, TableLabel) and label.stored and label.horizon and label.time_column):
        return
    stored = " UNION ALL ".join(
        from_label_table(
            engine, case.task, case.entity, label, engine.table(name), SPLITS.index(split)
        )
        for split, name in label.stored.items()
    )
    starts = dict(
        engine.rows(f"SELECT split, MIN(t) FROM ({stored}) AS l WHERE t IS NOT NULL GROUP BY split")
    )
    crossings = [
        f"(l.split < {split} AND l.t + {horizon_micros(label)} > {start})"
        for split, start in sorted(starts.items())
    ]
    tally = tally_labels(case, f"({stored})", " OR ".join(crossings) or "FALSE")
    if tally.hits:
        summary = f"{tally.hits:,} of {tally.rows:,} label windows end after a later split begins."
        yield label_fault(
            case,
            NAME,
            "Label windows reach into the next split, so the model learns what it is scored on.",
            Remedy(Action.FIX_LABEL, "Leave one horizon between the splits."),
            tally.evidence(NAME, summary),
        )
