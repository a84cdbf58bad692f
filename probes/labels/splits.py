"""How labelled rows are divided: as the task says, else by time, else at random."""

from collections.abc import Iterator
from dataclasses import dataclass

from schemalint.engines.engine import Engine
from schemalint.engines.sql import scramble, time_text, to_micros
from schemalint.graph import Reach
from schemalint.model.task import SPLITS, TableLabel

MIN_SPLIT_ROWS = 3
_SHARES = (0.6, 0.75)  # the ends of train and of validation
_QUANTILE_ROWS = 5000


@dataclass(frozen=True)
class Split:
    method: str
    sql: str  # the index of a row's split


def choose_split(engine: Engine, reach: Reach, relation: str, seed: int) -> Split:
    """The first way that leaves rows in every split."""
    refused = ""
    for split, fault in _by_task_or_time(engine, reach, relation, seed):
        sizes = engine.rows(
            f"SELECT COUNT(*) FROM (SELECT {split.sql} AS part FROM {relation} AS u) AS parts "
            "GROUP BY part"
        )
        if len(sizes) == len(SPLITS) and min(sizes)[0] >= MIN_SPLIT_ROWS:
            return Split(split.method + refused, split.sql)
        refused = f" ({fault})"
    # An entity stays in one split, so that none is predicted from its own label.
    draw = scramble(seed, "entity_row")
    ends = _quantiles(engine, relation, draw, seed)
    reason = refused or " (there is no time to split by)"
    return Split(f"at random, with seed {seed}{reason}", _cut(draw, *ends))


def _by_task_or_time(
    engine: Engine, reach: Reach, relation: str, seed: int
) -> Iterator[tuple[Split, str]]:
    task, fault = reach.task, "the task's own split leaves a part with too few labels"
    if isinstance(task.label, TableLabel):
        method = "as the task's labels are stored"
        if reach.is_timed:
            starts = engine.rows(
                f"SELECT MIN(t) FROM {relation} AS u WHERE split > 0 GROUP BY split"
            )
            method = "by time, from " + " and ".join(time_text(t) for (t,) in sorted(starts))
        yield Split(method, "split"), fault
    elif task.split_times and reach.is_timed:
        yield _by_time(*map(to_micros, task.split_times)), fault
    if reach.is_timed:
        yield (
            _by_time(*_quantiles(engine, relation, "t", seed)),
            "the times are too few to split by",
        )


def _by_time(train_end: int, validation_end: int) -> Split:
    method = f"by time, at {time_text(train_end)} and {time_text(validation_end)}"
    return Split(method, _cut("t", train_end, validation_end))


def _cut(value: str, first: int, second: int) -> str:
    return f"CASE WHEN {value} <= {first} THEN 0 WHEN {value} <= {second} THEN 1 ELSE 2 END"


def _quantiles(engine: Engine, relation: str, value: str, seed: int) -> tuple[int, int]:
    order = f"{scramble(seed + 2, 'entity_row', 't')}, entity_row, t"
    sampled = engine.rows(
        f"SELECT {value} FROM {relation} AS u ORDER BY {order} LIMIT {_QUANTILE_ROWS}"
    )
    values = sorted(number for (number,) in sampled)
    first, second = (values[int(share * len(values)) - 1] for share in _SHARES)
    return first, second
