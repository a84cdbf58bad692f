"""How a table's times are spaced: by the day or the instant, in rounds, or in periods."""

from statistics import median

from schemalint.engines.engine import Engine
from schemalint.engines.sql import DAY, SECOND, count_if, quote, scramble
from schemalint.model.schema import ColumnRef, Schema, Table, ValueKind
from schemalint.repair.plan import Grain, Moment, NextPeriod

_HOUR = 3600 * SECOND
_GAPS_READ = 2000
_FEWEST_DAYS = 20  # to show that all times share one hour
_SMALLEST_ROUND = 3  # rows
_SHORTEST_BREAK = _HOUR // 4  # between rounds
_LEEWAY = 0.2  # by which periods of one kind differ in length, as months do
_MOSTLY = 0.9
_STRAY = 0.01


class Rhythm:
    def __init__(self, schema: Schema, engine: Engine | None) -> None:
        self._schema, self._engine = schema, engine

    def at(self, stamp: ColumnRef) -> Moment:
        return Moment(stamp.column, grain=self.grain(stamp))

    def just_after(self, table: Table) -> Moment:
        return Moment(wait=1, grain=self.grain(ColumnRef(table.name, table.time_column or "")))

    def grain(self, ref: ColumnRef) -> Grain:
        kind, engine = self._schema.column(ref).kind, self._reader(self._schema.tables[ref.table])
        if kind == ValueKind.DATE:
            return Grain.DAYS
        if engine is None or kind.is_number:
            return Grain.MIXED if kind == ValueKind.TEXT else Grain.INSTANTS
        time = engine.micros(f"r.{quote(ref.column)}", kind)
        hour = f"(({time} % {DAY} + {DAY}) % {DAY})"
        filled, midnights, times, hours, spread = engine.row(
            f"SELECT COUNT({time}), {count_if(f'{hour} = 0')}, COUNT(DISTINCT {time}), "
            f"COUNT(DISTINCT {hour}), MAX({hour}) - MIN({hour}) FROM {engine.table(ref.table)} AS r"
        )
        # Another zone's midnights fall on one hour, or on two where it has summer time.
        is_zoned = times >= _FEWEST_DAYS and hours <= 2 and spread in (0, _HOUR, DAY - _HOUR)
        if is_zoned or 0 < midnights == filled:
            return Grain.DAYS
        return Grain.MIXED if midnights > _STRAY * filled else Grain.INSTANTS

    def comes_in_rounds(self, table: Table) -> bool:
        """Whether its rows leave time for one outcome to settle before the next row is written.

        Races do, and so does a figure for each shop and day. In a stream of payments, the row
        before is still open, also where its time is cut to the day or the hour.
        """
        engine = self._reader(table)
        if engine is None or not (gaps := _gaps(engine, table, ())):
            return False
        rows, times = _count(engine, table), _count(engine, table, ())
        are_tied, gap = rows >= _SMALLEST_ROUND * times, median(gaps)
        if table.columns[table.time_column or ""].kind.is_number:
            return are_tied
        if gap < _SHORTEST_BREAK:
            return False
        is_cut = gap <= DAY + _HOUR and _period(gaps) is not None
        if are_tied and not is_cut:
            return True
        series = tuple(column for key in table.foreign_keys for column in key.columns)
        is_one_each = _count(engine, table, series) > _MOSTLY * rows
        return is_one_each and _period(_gaps(engine, table, series)) is not None

    def falls_on_rows(self, table: Table, other: Table) -> bool:
        """Whether the table's times are those of the other's rows, and never lie between them."""
        engine = self._reader(table, other)
        if engine is None or not (table.time_column and other.time_column):
            return False
        own, theirs = engine.time_of(table, "e"), engine.time_of(other, "r")
        times = f"(SELECT DISTINCT {theirs} AS t FROM {engine.table(other.name)} AS r)"
        within, on = engine.row(
            f"SELECT COUNT(*), COUNT(s.t) FROM {engine.table(table.name)} AS e "
            f"CROSS JOIN (SELECT MIN(t) AS low, MAX(t) AS high FROM {times} AS s) AS span "
            f"LEFT JOIN {times} AS s ON s.t = {own} WHERE {own} BETWEEN span.low AND span.high"
        )
        return bool(on > _MOSTLY * within)

    def has_periods(self, table: Table, series: tuple[str, ...]) -> bool:
        """Without rows, the names that raised the finding are believed."""
        engine = self._reader(table)
        if engine is None:
            return True
        own = _gaps(engine, table, series)
        return bool(own and (_period(own) or _period(_gaps(engine, table, ()))))

    def end_of_period(self, table: Table, series: tuple[str, ...]) -> NextPeriod | Moment | None:
        """When a row's period is over. To wait for its series' next row would tell of that row."""
        engine = self._reader(table)
        if engine is None:
            return NextPeriod(series)
        own, shared = _gaps(engine, table, series), _gaps(engine, table, ())
        if not own or not shared or median(shared) >= (1 - _LEEWAY) * own[len(own) // 10]:
            return NextPeriod(())
        period = _period(own)  # each series has a calendar of its own, as subscriptions do
        return Moment(wait=-(-period // SECOND)) if period else None

    def _reader(self, *tables: Table) -> Engine | None:
        return self._engine if all(table.has_rows for table in tables) else None


def _series_times(engine: Engine, table: Table, series: tuple[str, ...]) -> str:
    """A relation of each series, as `k0` and so on, with each of its times `t`."""
    keys = [f"r.{quote(column)} AS k{place}" for place, column in enumerate(series)]
    cells = ", ".join([*keys, f"{engine.time_of(table, 'r')} AS t"])
    return f"(SELECT DISTINCT {cells} FROM {engine.table(table.name)} AS r)"


def _count(engine: Engine, table: Table, series: tuple[str, ...] | None = None) -> int:
    """The rows, or the distinct times of all series."""
    rows = engine.table(table.name) if series is None else _series_times(engine, table, series)
    return int(engine.row(f"SELECT COUNT(*) FROM {rows} AS s")[0])


def _gaps(engine: Engine, table: Table, series: tuple[str, ...]) -> list[int]:
    """A sample of the spans from one time of a series to its next, shortest first."""
    within = ", ".join(f"s.k{place}" for place in range(len(series)))
    window = f"{f'PARTITION BY {within} ' if within else ''}ORDER BY s.t"
    found = engine.rows(
        f"SELECT g.gap FROM (SELECT s.t, s.t - LAG(s.t) OVER ({window}) AS gap "
        f"FROM {_series_times(engine, table, series)} AS s) AS g "
        f"WHERE g.gap IS NOT NULL ORDER BY {scramble(0, 'g.t', 'g.gap')}, g.gap LIMIT {_GAPS_READ}"
    )
    return sorted(int(gap) for (gap,) in found)


def _period(gaps: list[int]) -> int | None:
    """The longest of the usual gaps, if most are alike."""
    usual = median(gaps) if gaps else 0
    alike = [gap for gap in gaps if abs(gap - usual) <= _LEEWAY * usual]
    return max(alike) if 2 * len(alike) > len(gaps) else None
