"""SQL for a source table's rows, with the time at which each becomes visible after the repair."""

from collections.abc import Iterable
from typing import NamedTuple

from schemalint.model.schema import ForeignKey, Schema, Table
from schemalint.repair.plan import ByParent, Moment, NextPeriod, OtherColumn, Plan
from schemalint.repair.spelling import Spelling
from schemalint.repair.timing import counts_time


class Dated(NamedTuple):
    rows: str  # follows FROM
    time: str | None


class Dating:
    def __init__(self, plan: Plan, schema: Schema, spelling: Spelling) -> None:
        self._plan, self._schema, self._spelling = plan, schema, spelling

    def rows(self, table: Table, alias: str, relation: str | None = None) -> Dated:
        rows = f"{relation or self._spelling.table(table)} {alias}"
        own = self._time(table, alias, table.time_column)
        match self._plan.clocks.get(table.name):
            case OtherColumn(name):
                return Dated(rows, self._time(table, alias, name))
            case Moment() as moment:
                return Dated(rows, self.at(moment, table, alias, own))
            case ByParent(key, moment):
                parent, other = self._schema.tables[key.references], f"{alias}_parent"
                linked = self.link(key, alias, other)
                rows += f"\nLEFT JOIN {self._spelling.table(parent)} {other} ON {linked}"
                time = self._time(parent, other, parent.time_column)
                return Dated(rows, self.at(moment, parent, other, time))
            case NextPeriod(series):
                return self._next_period(table, alias, rows, series)
        return Dated(rows, own)

    def at(self, moment: Moment, table: Table, alias: str, own: str | None) -> str | None:
        """A moment in the life of a row whose own time is `own`."""
        spell = self._spelling
        if moment.stamp is None:
            if own is None or not moment.just_after:
                return own
            return f"({own} + 1)" if counts_time(table) else spell.after(own, 1, moment.whole_days)
        column, cell = table.columns[moment.stamp], f"{alias}.{spell.name(moment.stamp)}"
        if column.kind.is_number:
            stamp = spell.year_end(cell)
        else:
            stamp = spell.after(spell.time(cell, column), 0, moment.whole_days)
        return stamp if own is None else f"CASE WHEN {own} > {stamp} THEN {own} ELSE {stamp} END"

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

    def _time(self, table: Table, alias: str, column: str | None) -> str | None:
        if column is None:
            return None
        return self._spelling.time(f"{alias}.{self._spelling.name(column)}", table.columns[column])

    def _next_period(self, table: Table, alias: str, rows: str, series: tuple[str, ...]) -> Dated:
        spell, other = self._spelling, f"{alias}_period"
        columns = (*series, table.time_column or "")
        listed = ", ".join(f"s.{spell.name(column)}" for column in columns)
        within = ", ".join(f"s.{spell.name(column)}" for column in series)
        start = self._time(table, "s", table.time_column)
        window = f"{f'PARTITION BY {within} ' if within else ''}ORDER BY {start}"
        periods = (
            f"(SELECT {listed}, LEAD({start}) OVER ({window}) AS next_start "
            f"FROM (SELECT DISTINCT {listed} FROM {spell.table(table)} s) s)"
        )
        same = self.equal(alias, other, ((column, column) for column in columns))
        return Dated(f"{rows}\nLEFT JOIN {periods} {other} ON {same}", f"{other}.next_start")
