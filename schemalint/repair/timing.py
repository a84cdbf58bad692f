"""When was a late cell, or an undated row, written? Where nothing says so, the answer is None."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from schemalint.engines.engine import Engine
from schemalint.engines.sql import DAY, count_if, equal_on, quote
from schemalint.model.schema import ColumnRef, ForeignKey, Table, ValueKind
from schemalint.repair.plan import Moment
from schemalint.rules.catalogue import overwritten_state, post_timestamp
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Meaning

_FEWEST_ROWS = 5  # with a stamp and without, to show that something goes with it
_SHORTEST_SERIES = 4
_MOSTLY = 0.9
_STRAY = 0.01
_OVERWRITTEN = (Meaning.UPDATE, Meaning.CURRENT, Meaning.EXTREME)


class _Crosstab(NamedTuple):
    """Rows with a stamp and without, and those of each on which something else is present."""

    stamped: int
    stamped_present: int
    waiting: int
    waiting_present: int

    @property
    def go_together(self) -> bool:
        return (
            min(self.stamped, self.waiting) >= _FEWEST_ROWS
            and self.stamped_present > _MOSTLY * self.stamped
            and self.waiting_present <= _STRAY * self.stamped_present
        )


class Timing:
    def __init__(self, reading: Reading, engine: Engine | None) -> None:
        self._reading, self._engine, self._schema = reading, engine, reading.schema
        self.is_stamp = cache(self._is_stamp)

    def at(self, stamp: ColumnRef) -> Moment:
        return Moment(stamp.column, whole_days=self._holds_dates(stamp))

    def just_after(self, table: Table) -> Moment:
        clock = ColumnRef(table.name, table.time_column or "")
        return Moment(just_after=True, whole_days=self._holds_dates(clock))

    def is_suspect(self, ref: ColumnRef) -> bool:
        """Whether the schema suggests a late cell, also beyond the reach of any task."""
        return any(rule.suspect(self._reading, ref) for rule in (post_timestamp, overwritten_state))

    def _is_stamp(self, ref: ColumnRef, holds_years: bool = False) -> bool:
        """Whether the column holds the time of something that happens once.

        A last login is no stamp: shown at its own time, it says that no other will follow.
        """
        table, name = self._schema.tables[ref.table], self._reading.column_name(ref)
        if not (holds_years or self._schema.column(ref).kind.is_time) or counts_time(table):
            return False
        if ref.column == table.time_column or name.is_settled or self._is_overwritten(ref):
            return False
        names_one = name.has(Meaning.OUTCOME, Meaning.CLOSING, Meaning.FIRST)
        return names_one and not self._follows_activity(ref)

    def is_outcome(self, ref: ColumnRef) -> bool:
        return self._reading.column_name(ref).has(Meaning.OUTCOME)

    def stamps(self, table: Table) -> list[str]:
        return [ref.column for ref in table.refs if self.is_stamp(ref)]

    def stamp_of(self, ref: ColumnRef, stamps: Iterable[str]) -> str | None:
        """The stamp that a cell is written with: it is blank, or at its default, until then."""
        engine, table = self._engine, self._schema.tables[ref.table]
        if engine is None or not table.has_rows or self._is_overwritten(ref):
            return None
        rows, text = f"{engine.table(table.name)} AS r", f"CAST(r.{quote(ref.column)} AS TEXT)"
        for stamp in stamps:
            is_set = f"r.{quote(stamp)} IS NOT NULL"
            default = f"(SELECT MIN({text}) AS idle FROM {rows} WHERE NOT ({is_set})) AS d"
            is_written = f"{text} IS NOT NULL AND (d.idle IS NULL OR {text} <> d.idle)"
            if not _crosstab(
                engine, f"{rows} CROSS JOIN {default}", is_set, is_written
            ).go_together:
                continue
            [values] = engine.row(f"SELECT COUNT(DISTINCT {text}) FROM {rows} WHERE {is_set}")
            # A flag says no more than its stamp. A richer cell may be set again at a later step.
            moves_on = self._reading.column_name(ref).has(Meaning.STATE, Meaning.AGGREGATE)
            is_time = self._schema.column(ref).kind.is_time
            if values == 1 or not (moves_on or is_time or self._is_followed(engine, table, stamp)):
                return stamp
        return None

    def stamp_of_rows(self, key: ForeignKey) -> str | None:
        """The parent's stamp that is filled just where it has children."""
        return self._parent_stamp(key, lambda counts: counts.go_together)

    def end_of_process(self, key: ForeignKey) -> str | None:
        """For the records of a stay or a repair, the stamp that closes it."""
        if not self._reading.table_name(key.references).ends_with(Meaning.PROCESS):
            return None
        return self._parent_stamp(
            key, lambda counts: counts.waiting_present < (1 - _MOSTLY) * counts.stamped_present
        )

    def falls_on_rows(self, entity: Table, table: Table) -> bool:
        """Whether the entity's times are those of the table's rows, and never lie between them."""
        engine = self._engine
        if engine is None or entity.time_column is None:
            return False
        own, theirs = engine.time_of(entity, "e"), engine.time_of(table, "r")
        times = f"(SELECT DISTINCT {theirs} AS t FROM {engine.table(table.name)} AS r)"
        within, on = engine.row(
            f"SELECT COUNT(*), COUNT(s.t) FROM {engine.table(entity.name)} AS e "
            f"CROSS JOIN (SELECT MIN(t) AS low, MAX(t) AS high FROM {times} AS s) AS span "
            f"LEFT JOIN {times} AS s ON s.t = {own} WHERE {own} BETWEEN span.low AND span.high"
        )
        return bool(on > _MOSTLY * within)

    def _holds_dates(self, ref: ColumnRef) -> bool:
        """Whether more of its times fall on midnight than chance explains."""
        engine, kind = self._engine, self._schema.column(ref).kind
        if engine is None or kind.is_number or not self._schema.tables[ref.table].has_rows:
            return kind == ValueKind.DATE
        time = engine.micros(f"r.{quote(ref.column)}", kind)
        filled, midnights = engine.row(
            f"SELECT COUNT({time}), {count_if(f'{time} % {DAY} = 0')} "
            f"FROM {engine.table(ref.table)} AS r"
        )
        return kind == ValueKind.DATE or midnights > _STRAY * filled

    def _is_overwritten(self, ref: ColumnRef) -> bool:
        return bool(self._reading.column_name(ref).saying(*_OVERWRITTEN, but_not=[Meaning.FIRST]))

    def _follows_activity(self, ref: ColumnRef) -> bool:
        """Whether it is set even on rows whose series of children runs on as the data ends.

        What happens once is yet to happen to most of those. A stay or a repair is different: an
        export often holds only those that have ended.
        """
        engine, table = self._engine, self._schema.tables[ref.table]
        if engine is None or self._reading.table_name(table.name).ends_with(Meaning.PROCESS):
            return False
        children = [c for c in self._reading.children.get(table.name, ()) if c.time_column]
        keys = [
            k for c in children if c.has_rows for k in c.foreign_keys if k.references == ref.table
        ]
        for key in keys if table.has_rows else ():
            time = engine.time_of(self._schema.tables[key.table], "c")
            rows, names = f"{engine.table(key.table)} AS c", ", ".join(map(quote, key.columns))
            linked = equal_on("p", "s", zip(key.referenced_columns, key.columns, strict=True))
            active, filled = engine.row(
                f"SELECT COUNT(*), COUNT(p.{quote(ref.column)}) "
                f"FROM {engine.table(ref.table)} AS p "
                f"JOIN (SELECT {names}, MAX({time}) AS __last FROM {rows} GROUP BY {names} "
                f"HAVING COUNT(DISTINCT {time}) >= {_SHORTEST_SERIES}) AS s ON {linked} "
                f"CROSS JOIN (SELECT MIN({time}) AS low, MAX({time}) AS high FROM {rows}) AS span "
                f"WHERE s.__last >= span.high - (span.high - span.low) * {_STRAY}"
            )
            if active >= _FEWEST_ROWS and filled > _MOSTLY * active:
                return True
        return False

    def _is_followed(self, engine: Engine, table: Table, stamp: str) -> bool:
        """Whether another of the table's stamps tends to come later."""
        if not table.columns[stamp].kind.is_time:
            return False  # a year, which hides its row until the next
        own = engine.micros(f"r.{quote(stamp)}")
        for other in (name for name in self.stamps(table) if name != stamp):
            theirs = engine.micros(f"r.{quote(other)}")
            both, later = engine.row(
                f"SELECT COUNT({theirs} - {own}), {count_if(f'{theirs} > {own}')} "
                f"FROM {engine.table(table.name)} AS r"
            )
            if later > (1 - _MOSTLY) * both:
                return True
        return False

    def _parent_stamp(self, key: ForeignKey, fits: Callable[[_Crosstab], bool]) -> str | None:
        engine, parent = self._engine, self._schema.tables[key.references]
        if engine is None or not (parent.has_rows and self._schema.tables[key.table].has_rows):
            return None
        keys = ", ".join(map(quote, key.columns))
        linked = equal_on("p", "c", zip(key.referenced_columns, key.columns, strict=True))
        rows = (
            f"{engine.table(parent.name)} AS p LEFT JOIN "
            f"(SELECT DISTINCT {keys} FROM {engine.table(key.table)} AS c) AS c ON {linked}"
        )
        has_children = f"c.{quote(key.columns[0])} IS NOT NULL"
        for stamp in self.stamps(parent):
            counts = _crosstab(engine, rows, f"p.{quote(stamp)} IS NOT NULL", has_children)
            if fits(counts) and not self._is_followed(engine, parent, stamp):
                return stamp
        return None


def counts_time(table: Table) -> bool:
    """Whether the table's clock is a plain number, which cannot be compared with a date."""
    return table.time_column is not None and table.columns[table.time_column].kind.is_number


def _crosstab(engine: Engine, rows: str, is_set: str, is_present: str) -> _Crosstab:
    sides = (is_set, f"NOT ({is_set})")
    tests = [test for side in sides for test in (side, f"{side} AND {is_present}")]
    return _Crosstab(*engine.row(f"SELECT {', '.join(map(count_if, tests))} FROM {rows}"))
