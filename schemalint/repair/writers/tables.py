"""Write tables as CSV or Parquet files, with every cell that stays spelled as it was."""

import glob
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from schemalint.engines.engine import ROW
from schemalint.engines.sql import literal, quote, scramble
from schemalint.model.schema import Schema, Table, ValueKind, match_name
from schemalint.repair.layout import Form, Layout, Shape
from schemalint.repair.plan import History
from schemalint.repair.queries import Queries, Select
from schemalint.repair.spelling import Spelling
from schemalint.sources.files import as_stored, read_files, table_name
from schemalint.sources.files.layout import encoding_of, find_layout
from schemalint.sources.files.settings import CsvSettings, FileSettings


class FileSpelling(Spelling):
    """A file's table has the name that it is shown by, whatever schema its DDL puts it in."""

    def __init__(self) -> None:
        super().__init__("duckdb")

    def table(self, table: Table) -> str:
        return quote(table.name)


class TableWriter:
    """It can write only inside `folder`. Asked again for the same file, it does nothing."""

    def __init__(
        self,
        files: Mapping[str, list[Path]],
        settings: FileSettings | None,
        folder: Path,
        seed: int,
    ) -> None:
        self._files, self._settings, self._seed = files, settings, seed
        self._stored, self.engine = read_files(files, settings, copy_to=folder)
        self._written: dict[Path, str] = {}
        self.spelling = FileSpelling()

    def write(self, shape: Shape, layout: Layout, folder: Path) -> tuple[Path, CsvSettings | None]:
        """The file, and the settings that read it."""
        origin, files = shape.origin, self._files[shape.origin.name]
        settings = self._settings.of(origin.name) if self._settings else None
        suffix = files[0].name.removeprefix(table_name(files[0]) or "")
        path = folder / f"{shape.table.name}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = self.engine.numbered(replace(origin, primary_key=())).relation
        select = Queries(layout, self.spelling, self._seed).select(shape, rows)
        is_same = not shape.addition and set(select.cells) == set(select.copied) == set(
            origin.columns
        )
        is_whole_file = len(files) == 1 and "=" not in files[0].parent.name
        if is_same and is_whole_file and origin.name not in layout.plan.shuffled:
            self.copy(files[0], path)
            return path, settings
        sql = self._as_stored(select, shape, layout, settings)
        if suffix.lower() in (".parquet", ".pq"):
            self.save(sql, path, self.parquet_options(files[0]))
        else:
            self.save(sql, path, _csv_options(files[0], settings or CsvSettings()))
        return path, settings and _rewritten(settings, shape)

    def copy(self, source: Path, path: Path) -> None:
        if self._written.get(path) != str(source) or not path.exists():
            shutil.copyfile(source, path)
            self._written[path] = str(source)

    def save(self, sql: str, path: Path, options: str) -> None:
        statement = f"COPY ({sql}) TO {literal(str(path))} ({options})"
        if self._written.get(path) != statement or not path.exists():
            self.engine.rows(statement)
            self._written[path] = statement

    def parquet_options(self, like: Path) -> str:
        """pandas needs its own note to read a key with gaps back as integers."""
        notes = (
            self.engine.rows(
                f"SELECT DECODE(value) FROM parquet_kv_metadata({literal(str(like.absolute()))}) "
                "WHERE key = 'pandas'"
            )
            if glob.escape(str(like.absolute())) == str(like.absolute())
            else []
        )
        kept = "".join(f", KV_METADATA {{pandas: {literal(note)}}}" for (note,) in notes[:1])
        return f"FORMAT parquet, COMPRESSION zstd{kept}"

    def _as_stored(
        self, select: Select, shape: Shape, layout: Layout, settings: CsvSettings | None
    ) -> str:
        table, stored = shape.table, self._stored.tables[shape.origin.name]
        is_csv = self._files[stored.name][0].suffix.lower() not in (".parquet", ".pq")
        cells = {}
        for name, cell in select.cells.items():
            if name in select.copied:
                cell = f"x.{quote(shape.cells[name])}"
            elif name == table.time_column and table.columns[name].kind.is_time:
                cell = f"CAST({cell} AS {_clock_type(self._stored, layout.form, settings)})"
            elif table.columns[name].kind == ValueKind.INTEGER or name in table.key_columns:
                cell = cell if name in table.key_columns else f"CAST({cell} AS BIGINT)"
            elif table.columns[name].kind == ValueKind.DECIMAL:
                cell = f"CAST({cell} AS DOUBLE)"
                if is_csv and settings and settings.decimal == ",":
                    cell = f"REPLACE(CAST({cell} AS TEXT), '.', ',')"
            cells[name] = cell
        rows = select.rows
        if not isinstance(shape.addition, History):
            raw = self.engine.numbered(Table(as_stored(stored.name))).relation
            rows += f" JOIN {raw} x ON x.{ROW} = r.{ROW}"
        if shape.addition is None:  # in the file's order and letter case, which DDL may not share
            own = {name: match_name(name, stored.columns) or name for name in cells}
            places = {name: place for place, name in enumerate(stored.columns)}
            order = sorted(cells, key=lambda name: places.get(own[name], len(places)))
            cells = {own[name]: cells[name] for name in order}
        sql = replace(select, cells=cells, rows=rows).sql(self.spelling)
        return f"{sql} ORDER BY {', '.join(self._order(select, shape, layout))}"

    def _order(self, select: Select, shape: Shape, layout: Layout) -> list[str]:
        """As in the source, unless that order is a leak or no longer the order of time."""
        table, name = shape.table, shape.origin.name
        time = [select.cells[table.time_column]] if table.time_column else []
        if isinstance(shape.addition, History):
            return [*time, *select.cells.values()]
        if renumbered := [
            select.cells[key] for key in table.primary_key if key not in select.copied
        ]:
            return renumbered
        if name in layout.plan.shuffled | layout.plan.renumbered:
            if layout.form == Form.DATASET and table.primary_key:
                return [f"r.{ROW}"]
            return [*time, scramble(self._seed, f"r.{ROW}"), f"r.{ROW}"]
        return [*(time if shape.addition or name in layout.plan.clocks else ()), f"r.{ROW}"]


def _clock_type(schema: Schema, form: Form, settings: CsvSettings | None) -> str:
    types = {c.declared_type for table in schema.tables.values() for c in table.columns.values()}
    if "TIMESTAMP WITH TIME ZONE" in types or (settings and settings.time_zone):
        return "TIMESTAMPTZ"
    return "TIMESTAMP_NS" if form == Form.DATASET else "TIMESTAMP"  # RelBench assumes nanoseconds


def _csv_options(like: Path, settings: CsvSettings) -> str:
    separator = find_layout(like, encoding_of(like, settings), settings).separator
    packing = "gzip" if like.suffix.lower() == ".gz" else "none"
    return f"FORMAT csv, HEADER, DELIMITER {literal(separator)}, COMPRESSION {packing}"


def _rewritten(settings: CsvSettings, shape: Shape) -> CsvSettings:
    def carried(names: tuple[str, ...]) -> tuple[str, ...]:
        if isinstance(shape.addition, History):
            return ()
        return tuple(own for own, cell in shape.cells.items() if match_name(cell, names))

    text, serial_dates = carried(settings.text), carried(settings.serial_dates)
    return replace(
        settings, encoding=None, skip=None, quoted=True, text=text, serial_dates=serial_dates
    )
