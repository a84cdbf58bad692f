"""A repaired table's rows as a file holds them: the spelling of each cell, and their order."""

from dataclasses import replace

from schemalint.engines.engine import ROW, Engine
from schemalint.engines.sql import literal, quote, scramble
from schemalint.model.schema import Column, Schema, Table, ValueKind, match_name
from schemalint.repair.layout import Form, Layout, Shape
from schemalint.repair.plan import History
from schemalint.repair.sql.queries import Queries, Select
from schemalint.repair.sql.spelling import Spelling
from schemalint.sources.files import as_stored
from schemalint.sources.files.settings import CsvSettings
from schemalint.sources.files.typed import ZONED

_ROWS_COMPARED = 100_000


class FileSpelling(Spelling):
    """A file's table has the name that it is shown by, whatever schema its DDL puts it in."""

    def __init__(self, zone: str | None = None) -> None:
        super().__init__("duckdb")
        self._zone = zone

    def time(self, cell: str, column: Column) -> str:
        """A day begins and ends in the files' own zone."""
        time = super().time(cell, column)
        is_local = self._zone and column.kind == ValueKind.DATE
        return f"timezone({literal(self._zone or '')}, {time})" if is_local else time

    def table(self, table: Table) -> str:
        return quote(table.name)


class FileRows:
    def __init__(self, engine: Engine, stored: Schema, seed: int) -> None:
        self._engine, self._stored, self._seed = engine, stored, seed

    def are_unchanged(self, shape: Shape, layout: Layout) -> bool:
        select = self._select(shape, layout)
        is_whole = set(select.cells) == set(select.copied) == set(shape.origin.columns)
        return is_whole and not shape.addition and not self._order_leaks(shape, layout)

    def sql(self, shape: Shape, layout: Layout, csv: CsvSettings | None, mark: str = ".") -> str:
        """`mark` is the decimal mark of the numbers that are computed."""
        select, stored = self._select(shape, layout, csv), self._stored.tables[shape.origin.name]
        cells, rows = {}, select.rows
        for name, cell in select.cells.items():
            if name in select.copied:
                cells[name] = f"x.{quote(shape.cells[name])}"
            elif name == shape.table.time_column and shape.table.columns[name].kind.is_time:
                cells[name] = f"CAST({cell} AS {self._clock_type(layout, csv)})"
            elif name in shape.table.key_columns or not isinstance(shape.addition, History):
                cells[name] = cell
            else:
                cells[name] = _figure(cell, shape.table.columns[name], mark)
        if not isinstance(shape.addition, History):
            rows += f" JOIN {self._numbered(as_stored(stored.name))} x ON x.{ROW} = r.{ROW}"
        if shape.addition is None:  # in the file's order and letter case, which DDL may not share
            cells = {match_name(name, stored.columns) or name: cell for name, cell in cells.items()}
            cells = {name: cells[name] for name in stored.columns if name in cells} | cells
        sql = replace(select, cells=cells, rows=rows).sql(FileSpelling())
        return f"{sql} ORDER BY {', '.join(self._order(select, shape, layout))}"

    def _select(self, shape: Shape, layout: Layout, csv: CsvSettings | None = None) -> Select:
        queries = Queries(layout, FileSpelling(csv.time_zone if csv else None), self._seed)
        return queries.select(shape, self._numbered(shape.origin.name))

    def _numbered(self, table: str) -> str:
        return self._engine.numbered(Table(table)).relation

    def _order(self, select: Select, shape: Shape, layout: Layout) -> list[str]:
        """As in the source, unless that order is a leak or no longer the order of time."""
        table, place = shape.table, f"r.{ROW}"
        time = [select.cells[table.time_column]] if table.time_column else []
        if isinstance(shape.addition, History):
            return [*time, *select.cells.values()]
        if new_key := [select.cells[key] for key in table.primary_key if key not in select.copied]:
            return new_key
        if shape.origin.name in layout.plan.renumbered or self._order_leaks(shape, layout):
            return [*time, scramble(self._seed, place), place]
        return [*time, place] if shape.addition or table.name in layout.plan.clocks else [place]

    def _order_leaks(self, shape: Shape, layout: Layout) -> bool:
        """Whether the file is sorted by a leak, so that a row's place would stand in for it."""
        table = shape.origin
        if layout.form == Form.DATASET and shape.table.primary_key:
            return False  # there the place is the key
        hidden = {ref for own in layout.plan.tasks.values() for ref in own.hidden}
        for ref in (r for r in table.refs if r in hidden):
            if table.columns[ref.column].kind == ValueKind.OTHER:
                continue
            cell = f"r.{quote(ref.column)}"
            rises, falls, is_one_run = self._engine.row(
                "SELECT BOOL_OR(cell > last), BOOL_OR(cell < last), "
                "2 * COUNT(cell = last) >= COUNT(cell) FROM "
                f"(SELECT {cell} AS cell, LAG({cell}) OVER (ORDER BY r.{ROW}) AS last "
                f"FROM (FROM {self._numbered(table.name)} LIMIT {_ROWS_COMPARED}) AS r)"
            )
            if is_one_run and rises != falls:
                return True
        return False

    def _clock_type(self, layout: Layout, csv: CsvSettings | None) -> str:
        tables = self._stored.tables.values()
        types = {column.declared_type for table in tables for column in table.columns.values()}
        if ZONED in types or (csv and csv.time_zone):
            return "TIMESTAMPTZ"
        # RelBench's graph builder takes every time for nanoseconds.
        return "TIMESTAMP_NS" if layout.form == Form.DATASET else "TIMESTAMP"


def _figure(cell: str, column: Column, mark: str) -> str:
    """A recomputed value in the type of the column that it replaces."""
    if column.kind == ValueKind.BOOLEAN:
        return f"CAST({cell} AS BOOLEAN)"
    if column.kind == ValueKind.INTEGER:
        return f"CAST({cell} AS BIGINT)"
    if column.kind != ValueKind.DECIMAL:
        return cell
    number = f"CAST({cell} AS DOUBLE)"
    return f"REPLACE(CAST({number} AS TEXT), '.', ',')" if mark == "," else number
