"""Running a label query: the prediction times of each split, and the data that it may see."""

from dataclasses import dataclass
from datetime import timedelta

from schemalint.engines.engine import Engine
from schemalint.engines.sql import DAY, quote, to_micros
from schemalint.errors import DataError
from schemalint.graph import Reach
from schemalint.model.task import TableLabel
from schemalint.probes.timespan import timespan

_MOST_STATED_WINDOWS = 1_000_000
_MOST_WINDOWS = 24  # where the task states no split; more would only repeat the same entities


@dataclass(frozen=True)
class Window:
    times: list[int]  # prediction times
    cut: int | None = None  # rows dated after it are hidden from the query
    keeps_undated: bool = False  # whether rows with no time survive the cut
    uncut: frozenset[str] = frozenset()  # tables that the cut leaves whole


def horizon_micros(label: TableLabel) -> int:
    return (label.horizon or timedelta()) // timedelta(microseconds=1)


def query_windows(engine: Engine, reach: Reach, label: TableLabel) -> list[Window]:
    """A window for each split. Every label in them has matured by the end of the data."""
    task, step = reach.task, horizon_micros(label)
    first, last = timespan(engine, reach.schema.tables.values())
    last = to_micros(task.as_of) if task.as_of else last
    if task.split_times:  # as RelBench lays them out
        validation, test = map(to_micros, task.split_times)
        if (last - first) // step > _MOST_STATED_WINDOWS:
            raise DataError(
                f"The horizon of task {task.name} gives more than {_MOST_STATED_WINDOWS:,} "
                "prediction times. Lengthen it, or store the labels."
            )
        more = step * (label.evaluation_windows - 1)
        return [
            Window(list(range(validation - step, first - 1, -step)), test),
            Window(list(range(validation, min(validation + more, test - step) + 1, step)), test),
            Window(list(range(test, min(test + more, last - step) + 1, step))),
        ]
    end = last - last % DAY if step >= DAY else last
    times = range(end - step, first, -step)
    if len(times) < 3:
        raise DataError(
            f"The data spans too few horizons of task {task.name} to split it. "
            "Shorten the horizon, or give at least four horizons of data."
        )
    chosen = sorted(times[:: -(-len(times) // _MOST_WINDOWS)])
    held = max(1, len(chosen) // 5)
    return [Window(chosen[: -2 * held]), Window(chosen[-2 * held : -held]), Window(chosen[-held:])]


def label_query(engine: Engine, reach: Reach, label: TableLabel, window: Window) -> str:
    """The query's result for a window, as a relation."""
    times = engine.values({"t": window.times})
    bindings = [f'timestamps AS (SELECT MAKE_TIMESTAMP(t) AS "timestamp" FROM {times} AS times)']
    sql = label.query or ""
    if window.cut is not None:
        bindings += [
            f"{quote(table.name)} AS (SELECT * FROM {engine.table(table.name)} AS r "
            f"WHERE COALESCE({time} <= {window.cut}, {str(window.keeps_undated).upper()}))"
            for table in reach.schema.tables.values()
            if table.name not in window.uncut
            if table.name.casefold() in sql.casefold() and (time := engine.time_of(table, "r"))
        ]
    query = engine.user_query(sql, reach.task.dialect)
    return f"(WITH {', '.join(bindings)} SELECT * FROM {query} AS labels)"
