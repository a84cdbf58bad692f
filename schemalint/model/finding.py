"""One leak, or one thing worth a look: where it is, how it is known, and what to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

from schemalint.model.aggregate import Aggregate
from schemalint.model.measurement import Effect
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef, ForeignKey, Location


class Severity(IntEnum):
    NOTE = 0  # worth a look; does not fail a run
    WARNING = 1  # likely: structure, names or a calibrated statistic say so
    ERROR = 2  # shown: declared, derived through lineage, or established from the rows

    def __str__(self) -> str:
        return self.name.lower()


class Action(StrEnum):
    MASK = "mask"  # on the predicted row and on every row tied with it
    DROP = "drop"
    REDATE = "re-date"
    RECOMPUTE = "recompute"
    RENUMBER = "renumber"
    FIX_LABEL = "fix-label"
    REVIEW = "review"  # for notes, where nothing is known to be wrong


@dataclass(frozen=True)
class Remedy:
    action: Action
    text: str  # one imperative sentence
    # Where the rows show how to repair the column and keep its signal:
    aggregate: Aggregate | None = None  # what it is, to be recomputed as of a time
    key: ForeignKey | None = None  # the parent that dates its table, or within which it is ordered
    clock: str | None = None  # the column that should date its table
    is_for_rows: bool = False  # whether the table's very rows leak, rather than some cells
    covers_period: bool = False  # whether the rows to re-date sum up a span from their time on


class Basis(StrEnum):
    """What a piece of evidence rests on."""

    DECLARATION = "declaration"
    LINEAGE = "lineage"
    STRUCTURE = "structure"
    NAME = "name"
    ROWS = "rows"
    MODEL = "model"


@dataclass(frozen=True)
class Evidence:
    check: str  # the rule or probe that gave it
    basis: Basis
    summary: str  # one sentence that a maintainer can check
    counts: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # split -> (hit, of)
    example: str | None = None  # the key of one offending row
    sql: str | None = None  # reproduces the counts
    shows_overwrite: bool = False  # one value replaced another, not just a blank or default


@dataclass(frozen=True)
class Finding:
    task: str | None  # None for a note on a schema that has no task
    rule: str
    severity: Severity
    columns: tuple[ColumnRef, ...]
    route: Route
    message: str  # the problem, in one sentence that names the columns
    remedy: Remedy
    evidence: tuple[Evidence, ...] = ()
    location: Location | None = None
    effect: Effect | None = None
    is_cleared: bool = False  # a suspicion that the rows have answered

    @property
    def is_leak(self) -> bool:
        return self.severity >= Severity.WARNING

    @property
    def is_guess(self) -> bool:
        """Whether nothing but names and structure speak for it."""
        return all(item.basis in (Basis.NAME, Basis.STRUCTURE) for item in self.evidence)


@dataclass(frozen=True)
class Clearance:
    """What the rows say in a column's favour. It answers a guess, never a proof."""

    column: ColumnRef
    evidence: Evidence
