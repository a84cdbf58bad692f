"""Whether something is present on just the rows that have a stamp."""

from itertools import takewhile

from schemalint.engines.engine import Engine
from schemalint.engines.sql import count_if

FEWEST_ROWS = 5  # to show a pattern
MOSTLY = 0.9
STRAY = 0.01
_NEWEST = 30
_CHANCE = 0.001


class Crosstab:
    def __init__(self, engine: Engine, rows: str, stamp: str, is_present: str) -> None:
        """`rows` follows FROM, and the other two are SQL over them."""
        self._engine, self._rows, self._stamp, self._is_present = engine, rows, stamp, is_present
        sides = (f"{stamp} IS NOT NULL", f"{stamp} IS NULL")
        tests = [test for side in sides for test in (side, f"{side} AND {is_present}")]
        counts = map(int, engine.row(f"SELECT {', '.join(map(count_if, tests))} FROM {rows}"))
        self._stamped, self._stamped_present, self._waiting, self._waiting_present = counts

    @property
    def is_always_present(self) -> bool:
        return self._stamped_present == self._stamped

    @property
    def mostly_stamped(self) -> bool:
        """Whether the rows on which it is present have the stamp, with few exceptions."""
        return self._waiting_present < (1 - MOSTLY) * self._stamped_present

    def go_together(self) -> bool:
        return (
            min(self._stamped, self._waiting) >= FEWEST_ROWS
            and self._stamped_present > MOSTLY * self._stamped
            and self._waiting_present <= STRAY * self._stamped_present
            and (self.is_always_present or not self._lags())
        )

    def _lags(self) -> bool:
        """What follows its stamp after a while is missing on the newest stamps."""
        newest = self._engine.rows(
            f"SELECT CASE WHEN {self._is_present} THEN 0 ELSE 1 END FROM {self._rows} "
            f"WHERE {self._stamp} IS NOT NULL ORDER BY {self._stamp} DESC, 1 LIMIT {_NEWEST}"
        )
        missing = [bool(flag) for (flag,) in newest]
        usual, run = 1 - self._stamped_present / self._stamped, len(list(takewhile(bool, missing)))
        return usual**run < _CHANCE or 3 * sum(missing) >= _NEWEST
