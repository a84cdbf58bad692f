"""SQL for a source table's rows, with the time at which each becomes visible after the repair."""

from collections.abc import Iterable
from typing import NamedTuple

from schemalint.model.schema import Column, ForeignKey, Schema, Table
from schemalint.repair.plan import ByParent, Formula, Grain, Moment, NextPeriod, Plan
from schemalint.repair.sql.spelling import Spelling


class Dated(NamedTuple):
    rows: str  # follows FROM
    time: str | None


class Dating:
    def __init__(self, plan: Plan, schema: Schema, spelling: Spelling) -> None:
        self._plan, self._schema, self._spelling = plan, schema, spelling

    def counts_time(self, table: Table) -> bool:
        return self._plan.counts_time(table, self._schema)

    def rows(self, table: Table, alias: str, relation: str | None = None) -> Dated:
        joins, time = self._joined(table, alias)
        return Dated(f"{relation or self._spelling.table(table)} {alias}{joins}", time)

    def at(self, moment: Moment, table: Table, alias: str, own: str | None) -> str | None:
        """A moment in the life of a row whose own time is `own`."""
        spell, counts = self._spelling, self.counts_time(table)
        if own:
            is_exact = moment.stamp or self._is_held_back(table, moment)
            grain = Grain.INSTANTS if is_exact else moment.grain
            counted = f"({own} + {moment.wait})" if moment.wait else own
            own = counted if counts else spell.after(own, moment.wait, grain)
        if moment.stamp is None:
            return own
        if isinstance(moment.stamp, Formula):
            column, cell = Column(""), spell.formula(moment.stamp, table, alias)
        else:
            column, cell = table.columns[moment.stamp], f"{alias}.{spell.name(moment.stamp)}"
        if counts:
            stamp = cell
        elif column.kind.is_number:
            stamp = spell.year_end(cell)
        else:
            stamp = spell.after(spell.time(cell, column), 0, moment.grain)
        return _later(own, stamp)

    def link(self, key: ForeignKey, child: str, parent: str) -> str:
        pairs = zip(key.columns, key.referenced_columns, strict=True)
        return " AND ".join([self.equal(child, parent, pairs), *self.of_kind(key, child)])

    def of_kind(self, key: ForeignKey, child: str) -> list[str]:
        """The condition under which a polymorphic key holds."""
        if key.discriminator is None:
            return []
        name, value = key.discriminator
        kind = self._schema.tables[key.table].columns[name].kind
        return [f"{child}.{self._spelling.name(name)} = {self._spelling.constant(value, kind)}"]

    def equal(self, left: str, right: str, pairs: Iterable[tuple[str, str]]) -> str:
        name = self._spelling.name
        return " AND ".join(f"{left}.{name(a)} = {right}.{name(b)}" for a, b in pairs)

    def _is_held_back(self, table: Table, moment: Moment) -> bool:
        """Whether a new clock has already moved the table's days to their ends."""
        clock = self._plan.clocks.get(table.name)
        return isinstance(clock, Moment) and clock is not moment and clock.grain == moment.grain

    def _joined(self, table: Table, alias: str) -> Dated:
        """As `rows`, with only the joins that follow the table."""
        own = self._time(table, alias, self._plan.clock_column(table))
        match self._plan.clocks.get(table.name):
            case Moment() as moment:
                return Dated("", self.at(moment, table, alias, own))
            case ByParent(key, moment):
                parent, other = self._schema.tables[key.references], f"{alias}_parent"
                joins, time = self._joined(parent, other)  # which may be re-dated itself
                linked = self.link(key, alias, other)
                joins = f"\nLEFT JOIN {self._spelling.table(parent)} {other} ON {linked}{joins}"
                time = self.at(moment, parent, other, time)
                return Dated(joins, time and _later(own, time))
            case NextPeriod(series):
                return self._next_period(table, alias, series)
        return Dated("", own)

    def _time(self, table: Table, alias: str, column: str | None) -> str | None:
        if column is None:
            return None
        return self._spelling.time(f"{alias}.{self._spelling.name(column)}", table.columns[column])

    def _next_period(self, table: Table, alias: str, series: tuple[str, ...]) -> Dated:
        """Series that share a start share its end, so that the end says nothing of any one."""
        spell, other = self._spelling, f"{alias}_period"
        keys = [f"s.{spell.name(column)} AS key_{place}" for place, column in enumerate(series)]
        listed = ", ".join([*keys, f"{self._time(table, 's', table.time_column)} AS own_start"])
        within = ", ".join(f"s.key_{place}" for place in range(len(series)))
        window = f"{f'PARTITION BY {within} ' if within else ''}ORDER BY s.own_start"
        periods = (
            "(SELECT s.own_start, MIN(s.next_start) AS next_start FROM "
            f"(SELECT s.own_start, LEAD(s.own_start) OVER ({window}) AS next_start "
            f"FROM (SELECT DISTINCT {listed} FROM {spell.table(table)} s) s) s "
            "GROUP BY s.own_start)"
        )
        same = f"{other}.own_start = {self._time(table, alias, table.time_column)}"
        return Dated(f"\nLEFT JOIN {periods} {other} ON {same}", f"{other}.next_start")


def _later(floor: str | None, time: str) -> str:
    """Null where `time` is, unlike GREATEST in most dialects."""
    return time if floor is None else f"CASE WHEN {floor} > {time} THEN {floor} ELSE {time} END"
