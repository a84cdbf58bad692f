"""The type of a task, and its labels as numbers."""

from dataclasses import dataclass
from decimal import Decimal

from schemalint.disclosure import CELL_MARK
from schemalint.engines.engine import Engine
from schemalint.engines.sql import literal
from schemalint.errors import DataError
from schemalint.graph import Reach
from schemalint.model.task import TaskType

MOST_CLASSES = 100  # rarer classes share the last index
_MOST_INFERRED_CLASSES = 10  # whole numbers with more values than this are taken as amounts


@dataclass(frozen=True)
class Coding:
    type: TaskType
    classes: int
    sql: str  # over the column `label`


def code_labels(engine: Engine, reach: Reach, relation: str, rows: int) -> Coding:
    task = reach.task
    commonest = engine.rows(
        f"SELECT label, CAST(label AS TEXT) AS spelling, COUNT(*) AS n FROM {relation} AS u "
        f"GROUP BY label ORDER BY n DESC, label LIMIT {MOST_CLASSES + 1}"
    )
    values = [value for value, *_ in commonest]
    if task.type in (TaskType.MULTILABEL, TaskType.RECOMMENDATION):
        return Coding(task.type, 0, "CAST(label AS DOUBLE)")
    if len(values) == 1:
        raise DataError(
            f"The label of task {task.name} has one class: it is the same on all {rows:,} labelled "
            "rows, so nothing can be measured. Check the label and the filter."
        )
    numeric = all(isinstance(value, int | float | Decimal) for value in values)
    type_ = task.type or _infer_type(reach, values, numeric)
    if type_ == TaskType.REGRESSION:
        if not numeric:
            raise DataError(f"Task {task.name} is a regression, but its label is not a number.")
        return Coding(type_, 0, "CAST(label AS DOUBLE)")
    if type_ == TaskType.BINARY and len(values) > 2:
        raise DataError(f"Task {task.name} is binary, but its label has more than two values.")
    if commonest[0][2] < 3:
        raise DataError(
            f"The label of task {task.name} hardly ever repeats, so it has no classes to predict. "
            "Choose another target, or make it a number with a label expression."
        )
    named = commonest[: MOST_CLASSES - 1] if len(commonest) > MOST_CLASSES else commonest
    spellings = sorted(spelling for _, spelling, _ in named)
    cases = " ".join(f"WHEN {literal(text)} THEN {index}" for index, text in enumerate(spellings))
    cases += "" if numeric else f" {CELL_MARK}"
    sql = f"CAST(CASE CAST(label AS TEXT) {cases} ELSE {len(spellings)} END AS DOUBLE)"
    return Coding(type_, min(len(commonest), MOST_CLASSES), sql)


def _infer_type(reach: Reach, values: list[float], numeric: bool) -> TaskType:
    if len(values) == 2:
        return TaskType.BINARY
    target = reach.task.target
    is_key = target and target.column in reach.schema.tables[target.table].key_columns
    if not numeric or is_key:
        return TaskType.MULTICLASS
    few = len(values) <= _MOST_INFERRED_CLASSES and all(value % 1 == 0 for value in values)
    return TaskType.MULTICLASS if few else TaskType.REGRESSION
