"""From a task to its labelled rows, split into train, validation and test."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from schemalint.disclosure import CELL_MARK
from schemalint.engines.engine import Engine
from schemalint.engines.sql import count_if, scramble, to_micros
from schemalint.errors import DataError, QueryError
from schemalint.graph import Reach
from schemalint.model.measurement import LabelCounts
from schemalint.model.task import SPLITS, TableLabel, TaskType
from schemalint.probes.labels.candidates import candidate_rows
from schemalint.probes.labels.coding import code_labels
from schemalint.probes.labels.splits import MIN_SPLIT_ROWS, choose_split
from schemalint.probes.timespan import timespan

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MIN_ROWS = 30
_SEEDS_PER_SPLIT = (3000, 750, 1250)


@dataclass(frozen=True)
class Seeds:
    """A bounded sample of the labelled rows, in order of split."""

    row: "NDArray[np.int64]"  # of the entity table
    time: "NDArray[np.int64]"
    y: "NDArray[np.float64]"
    split: "NDArray[np.int64]"  # index into SPLITS

    def __len__(self) -> int:
        return len(self.row)

    @property
    def support(self) -> int:
        """How many come before the query rows."""
        return int((self.split < 2).sum())

    @property
    def train(self) -> int:
        return int((self.split == 0).sum())


@dataclass(frozen=True)
class Labels:
    relation: str  # entity_row, t (0 where the task has no time), y, split
    type: TaskType
    classes: int  # y is a class's index; 0 where y is the value itself
    counts: LabelCounts
    starts: tuple[int, int] | None  # of validation and of test, where the split is by time
    repeat: bool  # whether one entity has labels at several times
    names_classes: bool  # whether the SQL behind the relation holds values of cells

    def sample(self, engine: Engine, seed: int) -> Seeds:
        import numpy as np

        order = f"{scramble(seed + 1, 'entity_row', 't')}, entity_row, t, y"
        parts = [
            engine.arrays(
                f"SELECT entity_row, t, y, split FROM {self.relation} AS labels "
                f"WHERE split = {split} ORDER BY {order} LIMIT {limit}"
            )
            for split, limit in enumerate(_SEEDS_PER_SPLIT)
        ]
        row, time, y, split = (
            np.concatenate([p.data for p in c]) for c in zip(*parts, strict=True)
        )
        return Seeds(
            row.astype("int64"), time.astype("int64"), y.astype("float64"), split.astype("int64")
        )


def build_labels(engine: Engine, reach: Reach, seed: int) -> Labels:
    task = reach.task
    stage = engine.stage_costly if isinstance(task.label, TableLabel) else engine.stage
    try:
        candidates = stage(candidate_rows(engine, reach))
        outcome = _outcome(engine, reach)
        counted = ", ".join(count_if(f"outcome = {code}") for code in range(5))
        kept, immature, null, undated, unmatched = engine.row(
            f"SELECT {counted} FROM (SELECT {outcome} AS outcome FROM {candidates} AS c) AS o"
        )
    except QueryError as error:
        raise DataError(f"The labels of task {task.name} could not be computed: {error}") from error
    if kept < MIN_ROWS:
        reasons = {"no label": null, "an immature label": immature, "no prediction time": undated}
        reasons[f"no row in {task.entity}"] = unmatched
        raise DataError(_too_few(reach, kept, reasons))

    usable = f"(SELECT * FROM {candidates} AS c WHERE {outcome} = 0)"
    coding = code_labels(engine, reach, usable, kept)
    split = choose_split(engine, reach, usable, seed)
    relation = stage(
        f"SELECT entity_row, t, {coding.sql} AS y, {split.sql} AS split FROM {usable} AS u"
    )
    parts = engine.rows(
        f"SELECT split, COUNT(*), MIN(t), MAX(t) FROM {relation} AS l GROUP BY split ORDER BY split"
    )
    sizes = {index: size for index, size, *_ in parts}
    labelled = {name: sizes.get(index, 0) for index, name in enumerate(SPLITS)}
    if min(labelled.values()) < MIN_SPLIT_ROWS:
        raise DataError(_too_few(reach, kept, {}))
    counts = LabelCounts(split.method, labelled, null, immature, undated, unmatched)
    in_order = all(before[3] < after[2] for before, after in pairwise(parts))
    starts = (parts[1][2], parts[2][2]) if in_order else None
    return Labels(
        relation,
        coding.type,
        coding.classes,
        counts,
        starts,
        isinstance(task.label, TableLabel),
        CELL_MARK in coding.sql,
    )


def _outcome(engine: Engine, reach: Reach) -> str:
    """SQL for why a candidate is left out; 0 where it is kept."""
    task, immature = reach.task, "FALSE"
    if task.label_known_at:
        tables = reach.schema.tables.values()
        end = to_micros(task.as_of) if task.as_of else timespan(engine, tables)[1]
        immature = f"known > {end} OR (known IS NULL AND label IS NOT NULL)"
    return (
        f"CASE WHEN entity_row IS NULL THEN 4 WHEN t IS NULL THEN 3 WHEN {immature} THEN 1 "
        "WHEN label IS NULL THEN 2 ELSE 0 END"
    )


def _too_few(reach: Reach, kept: int, left_out: dict[str, int]) -> str:
    task = reach.task
    reasons = [f"{count:,} have {reason}" for reason, count in left_out.items() if count]
    if kept == 0 and not reasons:
        cause = "no row passes its filter" if task.row_filter else f"{task.entity} gives no rows"
        return f"Task {task.name} is empty: {cause}. Give it rows, or run check, which needs none."
    return (
        f"Task {task.name} has too few labelled rows: {kept}{''.join(f'; {r}' for r in reasons)}. "
        f"An audit needs at least {MIN_ROWS}, and {MIN_SPLIT_ROWS} in each split. "
        "Give it more rows, or run check, which needs none."
    )
