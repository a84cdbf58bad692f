"""What a stress study found: effects on each model, and how each detector did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from schemalint.model.fingerprint import Fingerprint
from schemalint.model.measurement import Change, Effect
from schemalint.model.schema import ColumnRef, Skipped
from schemalint.model.task import Task, TaskType

Columns = tuple[ColumnRef, ...]

MATCHED_HOPS = {"0-hop": 0, "1-hop": 1, "2-hop": 2}
FULL = "full"
EACH = "each"  # stands for one condition for each leaker, named each:DESIGN
NOTHING = "none"
NATIVE = "native"  # the schema's other targets, in place of planted leakers
DEFAULT_CONDITIONS = (*MATCHED_HOPS, FULL, NOTHING)
CONDITIONS = (*DEFAULT_CONDITIONS, EACH, NATIVE)

OURS = "ours"
SEES_QUERY = "ours-sees-query"  # the only ranking and cut that is not blind
TOP_K = (1, 3, 5, 10)


@dataclass(frozen=True)
class Leaker:
    """A planted column. Its exposure is that of the first support sample."""

    column: ColumnRef
    design: str
    description: str
    hops: int
    fidelity: str
    route: str
    reached: float
    sampled: float
    agreement: float


@dataclass(frozen=True)
class Screening:
    """What the detectors say of one support sample."""

    rankings: Mapping[str, Columns]
    cuts: Mapping[str, Columns]


@dataclass(frozen=True)
class Run:
    """One model on one support sample."""

    scores: Mapping[str, float]  # clean, support_only, matched
    auroc: Mapping[str, float]
    effect: Effect
    after: Mapping[str, float]  # by cut: the support-only score once its columns are removed
    margins: Mapping[str, Change]  # by arm: this model minus the baseline; empty for the baseline


@dataclass(frozen=True)
class RankingQuality:
    auprc: float
    hit: Mapping[int, float]  # by k: whether the top k hold a leaker
    recall: Mapping[int, float]  # by k: the share of the leakers that they hold


@dataclass(frozen=True)
class Removals:
    true: float
    false: float
    left: float


@dataclass(frozen=True)
class Recovery:
    score: float
    gain: float  # |support-only - clean| - |score - clean|
    closed: float | None  # the gain as a share of that gap, where the gap exceeds its interval


@dataclass(frozen=True)
class Reversal:
    """A model that beats the baseline when clean and loses under leakage, or the other way."""

    clean: Change
    leaky: Change

    @property
    def survives(self) -> bool:
        return self.clean.is_clear and self.leaky.is_clear


@dataclass(frozen=True)
class ModelOutcome:
    """One model in one condition, averaged over the repeats."""

    scores: Mapping[str, float]
    auroc: Mapping[str, float]
    effect: Effect
    recovery: Mapping[str, Recovery]  # by cut
    is_compared: bool  # with the baseline: neither margin is a tie
    reversal: Reversal | None
    runs: tuple[Run, ...]


@dataclass(frozen=True)
class ConditionResult:
    leakers: Columns
    quality: Mapping[str, RankingQuality]  # by ranking; empty where there is no leaker
    removals: Mapping[str, Removals]  # by cut
    models: Mapping[str, ModelOutcome]  # the baseline first
    screenings: tuple[Screening, ...]

    @property
    def baseline(self) -> ModelOutcome:
        return next(iter(self.models.values()))


@dataclass(frozen=True)
class TaskStudy:
    task: Task
    type: TaskType
    metric: str
    known_leaks: Columns  # removed before anything was planted
    leakers: tuple[Leaker, ...]
    conditions: Mapping[str, ConditionResult]


@dataclass(frozen=True)
class Summary:
    """One model in one condition, over the tasks that share a metric."""

    metric: str
    model: str
    condition: str
    tasks: int
    median_change: float  # support-only minus clean
    median_absolute_change: float
    comparisons: int
    reversals: int
    surviving: int


@dataclass(frozen=True)
class Study:
    sources: tuple[str, ...]
    seed: int
    repeats: int
    models: tuple[str, ...]  # the baseline first
    tasks: tuple[TaskStudy, ...]
    summaries: tuple[Summary, ...]
    skipped: tuple[Skipped, ...]
    fingerprint: Fingerprint | None = None
    options: Mapping[str, object] = field(default_factory=dict)  # as given; no passwords
