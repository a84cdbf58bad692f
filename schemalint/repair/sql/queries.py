"""The SELECT that gives each table of a repair. Copies and views are made by the same SQL."""

from collections.abc import Collection
from dataclasses import dataclass

from schemalint.model.schema import ColumnRef
from schemalint.repair.layout import Form, Layout, Shape
from schemalint.repair.plan import History, Part
from schemalint.repair.sql.dating import Dated, Dating
from schemalint.repair.sql.history import history_rows
from schemalint.repair.sql.numbering import Numbering
from schemalint.repair.sql.spelling import Spelling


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
        self._spelling = spelling
        self._dating = Dating(layout.plan, layout.source, spelling)
        self._numbering = Numbering(layout, spelling, seed)

    def select(self, shape: Shape, relation: str | None = None) -> Select:
        """`relation` stands in for the source's table."""
        rows, time = self._rows(shape, relation)
        cells = {own: self._cell(shape, column) for own, column in shape.cells.items()}
        copied = set() if isinstance(shape.addition, History) else set(cells)
        for place, (own, column) in enumerate(shape.cells.items()):
            ref = ColumnRef(shape.origin.name, column)
            if new := self._numbering.new_key(ref, cells[own], f"k{place}"):
                cells[own], rows = new.value, rows + new.joins
                copied.discard(own)
        if time and shape.table.time_column:
            cells.setdefault(shape.table.time_column, time)
        return Select(cells, copied, rows, self._condition(shape, time))

    def _cell(self, shape: Shape, column: str) -> str:
        if not isinstance(shape.addition, History):
            return f"r.{self._spelling.name(column)}"
        link = shape.addition.aggregate.key.referenced_columns
        return f"r.key_{link.index(column)}" if column in link else "r.figure"

    def _condition(self, shape: Shape, time: str | None) -> str:
        """An added row exists only once it has a time. RelBench would always show any without."""
        is_redated = shape.origin.name in self._plan.clocks and self._layout.form == Form.DATASET
        if not (isinstance(shape.addition, Part) or (is_redated and not shape.addition)):
            return ""
        stamp = shape.addition.moment.stamp if shape.addition else None
        if isinstance(stamp, str) and self._layout.form != Form.DATASET:
            return f"r.{self._spelling.name(stamp)} IS NOT NULL"
        return f"{time} IS NOT NULL" if stamp or self._layout.form == Form.DATASET else ""

    def _rows(self, shape: Shape, relation: str | None) -> Dated:
        match shape.addition:
            case History() as history:
                rows = history_rows(history, self._schema, self._dating, self._spelling)
                return Dated(f"{rows} r", "r.changed_at")
            case Part(_, moment):
                rows, own = self._dating.rows(shape.origin, "r", relation)
                return Dated(rows, self._dating.at(moment, shape.origin, "r", own))
        return self._dating.rows(shape.origin, "r", relation)
