"""The SELECT that gives each table of a repair. Copies and views are made by the same SQL."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from schemalint.model.schema import ColumnRef, ForeignKey, Table
from schemalint.repair.dating import Dated, Dating
from schemalint.repair.history import history_rows
from schemalint.repair.layout import Form, Layout, Shape
from schemalint.repair.plan import History, Part
from schemalint.repair.spelling import Spelling


@dataclass(frozen=True)
class Select:
    cells: dict[str, str]  # the SQL for each column
    copied: Collection[str]  # the columns that are as in the source's row `r`
    rows: str
    condition: str = ""

    def sql(self, spelling: Spelling) -> str:
        listed = ",\n  ".join(
            cell if cell.endswith(f".{name}") else f"{cell} AS {name}"
            for name, cell in ((spelling.name(name), cell) for name, cell in self.cells.items())
        )
        where = f"\nWHERE {self.condition}" if self.condition else ""
        return f"SELECT\n  {listed}\nFROM {self.rows}{where}"


class Queries:
    def __init__(self, layout: Layout, spelling: Spelling, seed: int) -> None:
        self._layout, self._plan, self._schema = layout, layout.plan, layout.source
        self._spelling, self._seed = spelling, seed
        self._dating = Dating(layout.plan, layout.source, spelling)
        self.renumbered = set(layout.plan.renumbered)
        if layout.form == Form.DATASET:  # whose keys must count up in the order of time
            keyed = (name for name in layout.plan.clocks if self._schema.tables[name].primary_key)
            self.renumbered.update(keyed)

    def select(self, shape: Shape, relation: str | None = None) -> Select:
        """`relation` stands in for the source's table."""
        rows, time = self._rows(shape, relation)
        cells = {own: f"r.{self._spelling.name(cell)}" for own, cell in shape.cells.items()}
        copied = set(cells)
        if isinstance(shape.addition, History):
            cells[shape.addition.column.column] = "r.figure"
            copied = set()
        for place, (own, cell) in enumerate(shape.cells.items()):
            ref = ColumnRef(shape.origin.name, cell)
            if renumbered := self.new_key(ref, cells[own], f"k{place}"):
                cells[own], rows = renumbered[0], rows + renumbered[1]
                copied.discard(own)
        clock = shape.table.time_column
        if time is None or clock is None or clock in cells:
            return Select(cells, copied, rows)
        select = Select(cells | {clock: time}, copied, rows)
        stamp = shape.addition.moment.stamp if isinstance(shape.addition, Part) else None
        if self._layout.form == Form.DATASET:  # which reads a missing time as the earliest of all
            return replace(select, condition=f"{time} IS NOT NULL")
        return replace(
            select, condition=f"r.{self._spelling.name(stamp)} IS NOT NULL" if stamp else ""
        )

    def new_key(self, ref: ColumnRef, cell: str, alias: str) -> tuple[str, str] | None:
        """For a column that holds renumbered keys: its new value, and the joins that give it."""
        value, joins = cell, ""
        for place, (parent, key) in enumerate(self._renumbered_parents(ref)):
            own = f"{alias}_{place}"
            joins += f"\nLEFT JOIN {self.numbers(parent)} {own} ON {own}.old_key = {cell}"
            kind = self._dating.of_kind(key, "r") if key else []
            new = f"{own}.new_key"
            value = f"CASE WHEN {kind[0]} THEN {new} ELSE {value} END" if kind else new
        return (value, joins) if joins else None

    def numbers(self, table: Table) -> str:
        """A relation of each `old_key` and its `new_key`, which counts from 0 in order of time."""
        dated, key = self._dating.rows(table, "r"), f"r.{self._spelling.name(table.primary_key[0])}"
        order = ["n.place"]
        if table.name in self._plan.renumbered:
            order.insert(0, self._spelling.shuffled("n.place", self._seed))
        if dated.time:
            order[:0] = ["CASE WHEN n.row_time IS NULL THEN 1 ELSE 0 END", "n.row_time"]
        keeps_all = self._layout.form != Form.DATASET or table.name not in self._plan.clocks
        return (
            f"(\n  SELECT n.old_key,\n"
            f"    ROW_NUMBER() OVER (ORDER BY {', '.join(order)}) - 1 AS new_key\n"
            f"  FROM (SELECT {key} AS old_key, {dated.time or 0} AS row_time, "
            f"ROW_NUMBER() OVER (ORDER BY {key}) AS place FROM {dated.rows}) n"
            f"{'' if keeps_all else ' WHERE n.row_time IS NOT NULL'}\n)"
        )

    def _renumbered_parents(
        self, ref: ColumnRef, seen: frozenset[ColumnRef] = frozenset()
    ) -> list[tuple[Table, ForeignKey | None]]:
        table = self._schema.tables[ref.table]
        if table.name in self.renumbered and table.primary_key == (ref.column,):
            return [(table, None)]
        found: list[tuple[Table, ForeignKey | None]] = []
        for key in table.foreign_keys:
            if ref.column in key.columns and ref not in seen:
                target = ColumnRef(
                    key.references, key.referenced_columns[key.columns.index(ref.column)]
                )
                found += [
                    (parent, key) for parent, _ in self._renumbered_parents(target, seen | {ref})
                ]
        return found

    def _rows(self, shape: Shape, relation: str | None) -> Dated:
        match shape.addition:
            case History() as history:
                rows = history_rows(history, self._schema, self._dating, self._spelling)
                return Dated(f"{rows} r", "r.changed_at")
            case Part(_, moment):
                rows, own = self._dating.rows(shape.origin, "r", relation)
                return Dated(rows, self._dating.at(moment, shape.origin, "r", own))
        return self._dating.rows(shape.origin, "r", relation)
