"""Running the tasks of one database side by side.

A query on a small table keeps one core busy, and so does a model, and both let other threads run.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

MOST_AT_ONCE = 4  # each holds its sample and its embedding in memory

_Result = TypeVar("_Result")
Step = Callable[[str], None]


def run_together(
    jobs: Sequence[Callable[[Step], _Result]],
    on_step: Callable[[int, str], None],
    interrupt: Callable[[], None],
) -> list[_Result]:
    """The results in order, or the error of the first job in that order to have one.

    A job announces its steps, and `on_step` hears of them on the calling thread. On an error or
    a signal, `interrupt` is called until every job has ended.
    """
    news: SimpleQueue[tuple[int, str] | None] = SimpleQueue()
    is_over = False

    def step(index: int, doing: str) -> None:
        if is_over:
            raise CancelledError
        news.put((index, doing))

    # One more than the cores, as jobs wait for each other's queries.
    pool, futures, results = ThreadPoolExecutor(min(_cores() + 1, MOST_AT_ONCE)), [], []
    try:
        for index, job in enumerate(jobs):
            futures.append(pool.submit(job, partial(step, index)))
            futures[-1].add_done_callback(lambda _: news.put(None))
        for future in futures:
            while not (future.done() and news.empty()):
                if item := news.get():
                    on_step(*item)
            results.append(future.result())
    finally:
        is_over = True
        running = [future for future in futures if not (future.cancel() or future.done())]
        while wait(running, timeout=0.05).not_done:
            interrupt()
        pool.shutdown()
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
