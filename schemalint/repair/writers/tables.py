"""Write tables as CSV or Parquet files, with every cell that stays spelled as it was."""

import glob
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from schemalint.engines.sql import literal, quote
from schemalint.errors import QueryError
from schemalint.model.schema import Table, match_name
from schemalint.repair.layout import Layout, Shape
from schemalint.repair.plan import ByParent, History
from schemalint.repair.writers.rows import FileRows
from schemalint.sources.files import as_stored, is_parquet, read_files, table_name
from schemalint.sources.files.csv import misfits_of
from schemalint.sources.files.layout import encoding_of, find_layout
from schemalint.sources.files.settings import CsvSettings, FileSettings


class TableWriter:
    """It can write only inside `folder`. Asked again for the same file, it does nothing."""

    def __init__(
        self,
        files: Mapping[str, list[Path]],
        settings: FileSettings | None,
        folder: Path,
        seed: int,
    ) -> None:
        self._files, self._settings, self._folder, self._seed = files, settings, folder, seed
        self._written: dict[Path, str] = {}
        self.set_aside: dict[Path, Path] = {}  # for a rewritten file, the lines that it lacks
        self._open(set())

    def read(self, tables: Iterable[str]) -> None:
        """Make these tables available. Parsing a CSV file takes long, so no others are read."""
        if missing := set(tables) - self._read:
            self.engine.close()
            self._open(self._read | missing)

    def _open(self, tables: set[str]) -> None:
        files = {name: paths for name, paths in self._files.items() if name in tables}
        stored, self.engine = read_files(files, self._settings, copy_to=self._folder)
        self._read, self._rows = tables, FileRows(self.engine, stored, self._seed)

    def needed(self, layout: Layout) -> Iterator[str]:
        """The tables whose rows are read to write the layout."""
        plan = layout.plan
        yield from (name for name, paths in self._files.items() if _is_in_parts(paths))
        yield from plan.clocks
        yield from (c.key.references for c in plan.clocks.values() if isinstance(c, ByParent))
        yield from (ref.table for own in plan.tasks.values() for ref in own.hidden)
        for shape in layout.shapes.values():
            if isinstance(shape.addition, History):
                yield shape.addition.aggregate.key.table
            if any(map(layout.renumbered_origins, shape.origin.refs)):
                yield shape.origin.name
        yield from plan.renumbered

    def write(self, shape: Shape, layout: Layout, folder: Path) -> tuple[Path, CsvSettings | None]:
        """The file, and the settings that read it."""
        first, *_ = paths = self._files[shape.origin.name]
        settings = self._settings.of(shape.origin.name) if self._settings else None
        path = folder / (shape.table.name + first.name.removeprefix(table_name(first) or ""))
        folder.mkdir(parents=True, exist_ok=True)
        if not _is_in_parts(paths) and self._rows.are_unchanged(shape, layout):
            self.copy(first, path)
            return path, settings
        if is_parquet(first):
            self.save(self._rows.sql(shape, layout, settings), path, self._parquet_options(first))
        else:
            assert settings  # only a data set has none, and it holds Parquet
            rows = self._rows.sql(shape, layout, settings, settings.decimal or ".")
            self.save(rows, path, _csv_options(first, settings))
            if shape.addition is None:
                self._set_aside_misfits(shape.origin, path)
        return path, settings and _rewritten(settings, shape)

    def copy(self, source: Path, path: Path) -> None:
        if self._is_due(path, str(source)):
            shutil.copyfile(source, path)

    def save(self, sql: str, path: Path, options: str) -> None:
        statement = f"COPY ({sql}) TO {literal(str(path))} ({options})"
        if self._is_due(path, statement):
            try:
                self.engine.rows(statement)
            except QueryError as error:
                if str(error).startswith("IO Error"):  # such as a full disk
                    raise OSError(str(error).rpartition(": ")[2]) from error
                raise

    def _is_due(self, path: Path, recipe: str) -> bool:
        is_done = self._written.get(path) == recipe and path.exists()
        self._written[path] = recipe
        return not is_done

    def _parquet_options(self, like: Path) -> str:
        """pandas needs its own note to read a key with gaps back as integers."""
        options, name = "FORMAT parquet, COMPRESSION zstd", str(like.absolute())
        if glob.escape(name) != name:
            return options  # a confined engine cannot find such a file again
        notes = self.engine.rows(
            f"SELECT DECODE(value) FROM parquet_kv_metadata({literal(name)}) WHERE key = 'pandas'"
        )
        return f"{options}, KV_METADATA {{pandas: {literal(notes[0][0])}}}" if notes else options

    def _set_aside_misfits(self, origin: Table, path: Path) -> None:
        """No one can tell which cell of a ragged line is the leak, and no line may be lost."""
        misfits = quote(misfits_of(as_stored(origin.name)))
        if lines := self.engine.rows(f"SELECT DISTINCT line, csv_line FROM {misfits} ORDER BY 1"):
            self.set_aside[path] = path.with_name(f"{origin.name}.unread.txt")
            text = "".join(line.strip("\r\n") + "\n" for _, line in lines)
            self.set_aside[path].write_text(text, encoding="utf-8")


def _is_in_parts(paths: list[Path]) -> bool:
    """A partition's folder holds a column, so even a single one cannot just be copied."""
    return len(paths) > 1 or (is_parquet(paths[0]) and "=" in paths[0].parent.name)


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
