"""SQL for new keys, and for the columns that hold them."""

from typing import NamedTuple

from schemalint.model.schema import ColumnRef, Table
from schemalint.repair.layout import Form, Layout
from schemalint.repair.sql.dating import Dating
from schemalint.repair.sql.spelling import Spelling


class NewKey(NamedTuple):
    value: str
    joins: str  # that the value reads


class Numbering:
    def __init__(self, layout: Layout, spelling: Spelling, seed: int) -> None:
        self._layout, self._spelling, self._seed = layout, spelling, seed
        self._dating = Dating(layout.plan, layout.source, spelling)

    def new_key(self, ref: ColumnRef, cell: str, alias: str) -> NewKey | None:
        """For a `cell` of the row `r` that holds the values of `ref`, if those are renumbered."""
        value, joins = cell, ""
        for place, (origin, key) in enumerate(self._layout.renumbered_origins(ref)):
            own, numbers = (
                f"{alias}_{place}",
                self._numbers(self._layout.source.tables[origin.table]),
            )
            joins += f"\nLEFT JOIN {numbers} {own} ON {own}.old_key = {cell}"
            kind, new = self._dating.of_kind(key, "r") if key else [], f"{own}.new_key"
            value = f"CASE WHEN {kind[0]} THEN {new} ELSE {value} END" if kind else new
        return NewKey(value, joins) if joins else None

    def _numbers(self, table: Table) -> str:
        """A relation of each `old_key` and its `new_key`, which counts from 0 in order of time."""
        dated, key = self._dating.rows(table, "r"), f"r.{self._spelling.name(table.primary_key[0])}"
        order, plan = ["n.place"], self._layout.plan
        if table.name in plan.renumbered:
            order.insert(0, self._spelling.shuffled("n.place", self._seed))
        if dated.time:
            order[:0] = ["CASE WHEN n.row_time IS NULL THEN 1 ELSE 0 END", "n.row_time"]
        keeps_all = self._layout.form != Form.DATASET or table.name not in plan.clocks
        # Grouped, since a key that a file holds twice must not double the rows that are joined.
        return (
            f"(\n  SELECT n.old_key,\n"
            f"    ROW_NUMBER() OVER (ORDER BY {', '.join(order)}) - 1 AS new_key\n"
            f"  FROM (SELECT {key} AS old_key, MIN({dated.time or 0}) AS row_time, "
            f"ROW_NUMBER() OVER (ORDER BY {key}) AS place FROM {dated.rows} GROUP BY {key}) n"
            f"{'' if keeps_all else ' WHERE n.row_time IS NOT NULL'}\n)"
        )
