"""Recognise what kind of source each argument is, and read them all as one."""

import re
from collections.abc import Sequence
from pathlib import Path

from schemalint.errors import SourceError
from schemalint.model.schema import Schema, Skipped, TableKind, match_name
from schemalint.sources.source import Source

_HUB_NAME = re.compile(r"rel-[\w-]+|[\w-]+/[\w-]+(/[\w-]+)*")
_SQLITE_HEADER = b"SQLite format 3\0"


def read_sources(specs: Sequence[str], dialect: str | None) -> Source:
    """DDL and data files can be mixed; a database or a RelBench data set stands alone."""
    if not specs:
        raise SourceError("No source was given. Name one, or set sources in schemalint.toml.")
    try:
        for spec in specs:
            if (whole := _read_whole(spec, alone=len(specs) == 1)) is not None:
                return whole
        return _read_paths([Path(spec) for spec in specs], dialect)
    except OSError as error:
        raise SourceError(f"{error.filename} could not be read: {error.strerror}.") from error


def _read_whole(spec: str, *, alone: bool) -> Source | None:
    """Read a source that is a whole database; None for DDL and data files."""
    path = Path(spec)
    is_url = "://" in spec
    is_hub = not is_url and not path.exists() and is_hub_name(spec, Path())
    is_dataset = not is_url and (path / "manifest.yaml").is_file()
    if not (is_url or is_hub or is_dataset or _is_sqlite(path)):
        return None
    if not alone:
        raise SourceError(
            "A database or a RelBench data set must be the only source. Give it alone."
        )
    if is_hub or is_dataset:
        from schemalint.sources import relbench

        return relbench.read_hub_dataset(spec) if is_hub else relbench.read_dataset(path)
    from schemalint.sources.live import read_database

    return read_database(spec if is_url else path)


def is_hub_name(spec: str, folder: Path) -> bool:
    # A missing file in a folder that is here is a typo, and no reason to use the network.
    return bool(_HUB_NAME.fullmatch(spec)) and not (folder / spec.partition("/")[0]).exists()


def _is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _read_paths(paths: Sequence[Path], dialect: str | None) -> Source:
    from schemalint.sources.files import find_tables, read_files

    scripts: list[Path] = []
    tables: dict[str, list[Path]] = {}
    for path in paths:
        if not path.exists():
            raise SourceError(f"There is no file or folder {path}. Check the path.")
        found_scripts = sorted(path.glob("*.sql")) if path.is_dir() else [path]
        found_scripts = [script for script in found_scripts if script.suffix.lower() == ".sql"]
        found_tables = find_tables(path)
        if not found_scripts and not found_tables:
            raise SourceError(
                f"{path} is no source that can be read. Give .sql, CSV or Parquet files or their "
                "folder, a SQLite file, a database URL or a RelBench data set."
            )
        scripts += found_scripts
        for name, files in found_tables:
            if twin := match_name(name, tables):
                raise SourceError(
                    f"Both {tables[twin][0]} and {files[0]} would be the table {name}."
                )
            tables[name] = files

    names = [str(path) for path in paths]
    declared = None
    if scripts:
        from schemalint.sources.ddl import read_ddl

        declared = read_ddl(scripts, dialect)
        if not tables:
            return Source(names, declared)
        tables = {declared.match_table(name) or name: files for name, files in tables.items()}
    found, engine = read_files(tables)
    return Source(names, _with_rows(declared, found) if declared else found, [], lambda: engine)


def _with_rows(declared: Schema, found: Schema) -> Schema:
    """The declared schema, with the value kinds and any further columns that its files have."""
    declared.skipped += found.skipped
    for name, file in found.tables.items():
        table = declared.tables.setdefault(name, file)
        for column in file.columns.values():
            own = table.columns.setdefault(
                match_name(column.name, table.columns) or column.name, column
            )
            own.kind = column.kind
        if missing := [own for own in table.columns if not match_name(own, file.columns)]:
            raise SourceError(
                f"The file of table {name} lacks the declared columns {', '.join(missing)}. "
                "Export them, or give the files without the DDL."
            )
    for name, table in list(declared.tables.items()):
        if name not in found.tables:
            table.has_rows = False
            if table.kind == TableKind.TABLE:
                declared.skipped.append(Skipped(f"the rows of {name}", "no file holds them"))
    return declared
