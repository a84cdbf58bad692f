"""An engine that answers each query once, for all the tasks and checks that ask it.

The rows do not change during a run, so a query's text settles its answer. A probe shares its work
by keeping whatever belongs to the task out of its SQL.
"""

import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from hashlib import sha256
from threading import Condition, Lock
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np

from schemalint.engines.engine import Engine, OutOfMemoryError
from schemalint.engines.forwarding import Forwarding

MOST_BYTES = 128 * 2**20

_Answer = TypeVar("_Answer")
_Key = tuple[str, bytes]


class Sharing(Forwarding):
    """Beyond `most_bytes`, the answers that have gone unasked longest are forgotten."""

    def __init__(self, engine: Engine, most_bytes: int = MOST_BYTES) -> None:
        super().__init__(engine)
        self._free = most_bytes
        self._answers: OrderedDict[_Key, tuple[object, int]] = OrderedDict()
        self._turns: WeakValueDictionary[_Key, Lock] = WeakValueDictionary()
        self._lock = Lock()
        self._entrance, self._exit = Lock(), Condition()
        self._running = 0
        self._is_interrupted = False

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return list(self._once(self._engine.rows, sql, _rows_bytes))

    def arrays(self, sql: str) -> list[np.ma.MaskedArray[Any, Any]]:
        return [array.copy() for array in self._once(self._engine.arrays, sql, _arrays_bytes)]

    def stage(self, sql: str) -> str:
        return self._once(self._engine.stage, sql, sys.getsizeof)

    def stage_costly(self, sql: str) -> str:
        return self._once(self._engine.stage_costly, sql, sys.getsizeof)

    def interrupt(self) -> None:
        """Later queries fail too."""
        self._is_interrupted = True
        super().interrupt()

    def _once(
        self, ask: Callable[[str], _Answer], sql: str, measure: Callable[[_Answer], int]
    ) -> _Answer:
        key = ask.__name__, sha256(sql.encode(errors="surrogatepass")).digest()
        with self._lock:
            turn = self._turns.setdefault(key, Lock())
        with turn:  # a thread that asks what another is asking waits for that answer
            with self._lock:
                if key in self._answers:
                    self._answers.move_to_end(key)
                    return cast(_Answer, self._answers[key][0])
            answer = self._ask(ask, sql)
            self._keep(key, answer, measure(answer))
            return answer

    def _ask(self, ask: Callable[[str], _Answer], sql: str) -> _Answer:
        """Other tasks must not make a query fail, so one that lacks memory is tried again alone."""
        with self._entrance, self._exit:
            self._running += 1
        try:
            with suppress(OutOfMemoryError):
                return self._unless_interrupted(ask, sql)
        finally:
            with self._exit:
                self._running -= 1
                self._exit.notify_all()
        with self._entrance:
            with self._exit:
                self._exit.wait_for(lambda: not self._running)
            return self._unless_interrupted(ask, sql)

    def _unless_interrupted(self, ask: Callable[[str], _Answer], sql: str) -> _Answer:
        if self._is_interrupted:
            raise CancelledError
        return ask(sql)

    def _keep(self, key: _Key, answer: object, size: int) -> None:
        with self._lock:
            self._answers[key] = answer, size
            self._free -= size
            while self._free < 0:
                _, (_, freed) = self._answers.popitem(last=False)
                self._free += freed


def _rows_bytes(rows: list[tuple[Any, ...]]) -> int:
    return sys.getsizeof(rows) + sum(_objects_bytes([row, *row]) for row in rows)


def _arrays_bytes(arrays: list[np.ma.MaskedArray[Any, Any]]) -> int:
    return sum(
        array.nbytes + array.size + (_objects_bytes(array.data) if array.dtype == object else 0)
        for array in arrays
    )


def _objects_bytes(objects: Iterable[object]) -> int:
    return sum(map(sys.getsizeof, objects))
