"""What the probes measured. Every score is higher-is-better."""

from collections.abc import Mapping
from dataclasses import dataclass

from schemalint.model.schema import ColumnRef


@dataclass(frozen=True)
class Change:
    """A difference in score, with its paired 95% interval over the query rows."""

    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Effect:
    """What some columns do to a model, against the same model with every flagged column absent."""

    inflation: Change  # matched minus clean: how much a benchmark overstates
    production: Change  # support-only minus clean: what happens once the columns are missing
    predictions_changed: float  # the share of query rows, support-only against clean

    @property
    def size(self) -> float:
        """The harm done: the score that a benchmark gains, or that production loses."""
        return max(self.inflation.value, -self.production.value, 0.0)


@dataclass(frozen=True)
class LabelCounts:
    split_method: str  # a phrase that follows "split", such as "by time, at ... and ..."
    labelled: Mapping[str, int]  # per split
    null: int  # left out: no label
    immature: int  # left out: the label was not yet known when the data ends
    undated: int  # left out: no prediction time
    unmatched: int  # left out: names an entity that is not in its table


@dataclass(frozen=True)
class RemovalStep:
    """One finding removed from support and query, on top of the steps before it."""

    columns: tuple[ColumnRef, ...]
    score: float
    cost: float  # the matched score that this step gave up
    recovery: float  # |matched - clean| - |score - clean|


@dataclass(frozen=True)
class ModelResult:
    encoder: str
    head: str
    metric: str  # "macro_f1", or "mae_skill": 1 - MAE / the MAE of predicting the median
    support_rows: int
    query_rows: int
    scores: Mapping[str, float]  # clean, support_only, matched, after_removal
    auroc: Mapping[str, float]  # the same arms; empty for regression
    effect: Effect | None  # of all flagged columns together; None where none is flagged
    rankings: Mapping[str, tuple[ColumnRef, ...]]  # ridge-ig, mi, loco
    removal: tuple[RemovalStep, ...]  # the fewest findings found whose removal closes the gap
    ranking_after_removal: tuple[ColumnRef, ...]  # Ridge-IG, fitted afresh

    @property
    def removed(self) -> tuple[ColumnRef, ...]:
        return tuple(column for step in self.removal for column in step.columns)
