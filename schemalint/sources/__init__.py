"""Recognise what kind of source each argument is, and read them all as one."""

import re
from collections.abc import Sequence
from pathlib import Path

from schemalint.errors import SourceError
from schemalint.model.schema import Schema, Skipped, TableKind, match_name
from schemalint.sources.dbt import find_artifacts
from schemalint.sources.files.settings import FileSettings
from schemalint.sources.source import Source
from schemalint.sources.spark import is_spark_source, read_spark

_HUB_NAME = re.compile(r"rel-[\w-]+|[\w-]+/[\w-]+(/[\w-]+)*")
_MODELS = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_ENVIRONMENT = "env:"
STANDARD_INPUT = "-"


def read_sources(
    specs: Sequence[str], dialect: str | None, files: FileSettings | None = None
) -> Source:
    """A schema can come with data files; a database or a RelBench data set stands alone."""
    if not specs:
        raise SourceError("No source was given. Name one, or set sources in schemalint.toml.")
    try:
        for spec in specs:
            if (whole := _read_whole(spec, alone=len(specs) == 1)) is not None:
                return whole
        return _read_parts(specs, dialect, files or FileSettings())
    except OSError as error:
        raise SourceError(f"{error.filename} could not be read: {error.strerror}.") from error


def resolve_spec(spec: str, folder: Path) -> str:
    """A source that is written relative to `folder`, as the working directory sees it."""
    if spec.startswith(_ENVIRONMENT) or is_spark_source(spec):
        return spec
    scheme, is_url, rest = spec.partition("://")
    if is_url:
        names_a_file = scheme.partition("+")[0] in ("sqlite", "duckdb") and rest.startswith("/")
        return f"{scheme}:///{folder / rest[1:]}" if names_a_file else spec
    if spec == STANDARD_INPUT or is_hub_name(spec, folder):
        return spec
    return str(folder / Path(spec).expanduser())  # for models, the folder to import from


def names_models(spec: str) -> bool:
    """Whether the source is `module:Base` or `folder/module:Base`, so that reading it runs code."""
    path = Path(spec)
    if spec.startswith(_ENVIRONMENT) or is_spark_source(spec):
        return False
    return "://" not in spec and bool(_MODELS.fullmatch(path.name)) and not path.exists()


def _read_whole(spec: str, *, alone: bool) -> Source | None:
    """Read a source that is a whole database; None for the kinds that can be mixed."""
    path = Path(spec)
    is_spark = is_spark_source(spec)
    is_url = is_spark or "://" in spec or spec.startswith(_ENVIRONMENT)
    is_hub = not is_url and not path.exists() and is_hub_name(spec, Path())
    is_dataset = not is_url and (path / "manifest.yaml").is_file()
    if not (is_url or is_hub or is_dataset or _is_database_file(path)):
        return None
    if not alone:
        raise SourceError(
            "A database or a RelBench data set must be the only source. Give it alone."
        )
    if is_spark:
        return read_spark(spec)
    if is_hub or is_dataset:
        from schemalint.sources import relbench

        return relbench.read_hub_dataset(spec) if is_hub else relbench.read_dataset(path)
    from schemalint.sources.live import read_database, url_from_environment

    return read_database((url_from_environment(spec) or spec) if is_url else path)


def is_hub_name(spec: str, folder: Path) -> bool:
    # A missing file in a folder that is here is a typo, and no reason to use the network.
    return bool(_HUB_NAME.fullmatch(spec)) and not (folder / spec.partition("/")[0]).exists()


def _is_database_file(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() == ".sql":
        return False
    from schemalint.sources.live import is_database_file

    return is_database_file(path)


def _read_parts(specs: Sequence[str], dialect: str | None, settings: FileSettings) -> Source:
    from schemalint.sources.files import find_tables, read_files

    models = [spec for spec in specs if names_models(spec)]
    scripts: list[Path] = []
    artifacts: list[Path] = []
    tables: dict[str, list[Path]] = {}
    for path in (Path(spec) for spec in dict.fromkeys(specs) if spec not in models):
        if str(path) == STANDARD_INPUT:
            scripts.append(path)
            continue
        if not path.exists():
            raise SourceError(f"There is no file or folder {path}. Check the path.")
        if found_artifacts := find_artifacts(path):
            artifacts += found_artifacts
            continue
        found_scripts, found_tables = _find_scripts(path), find_tables(path)
        if not found_scripts and not found_tables:
            raise SourceError(
                f"{path} is no source that can be read. Give .sql, CSV or Parquet files or their "
                "folder, a SQLite or DuckDB file, a database URL, SQLAlchemy models as "
                "module:Base, dbt's target folder or a RelBench data set."
            )
        scripts += found_scripts
        for name, files in found_tables:
            if twin := match_name(name, tables):
                raise SourceError(
                    f"Both {tables[twin][0]} and {files[0]} would be the table {name}."
                )
            tables[name] = files

    names = [str(Path(spec)) for spec in specs]
    if declared := _read_declared(scripts, models, artifacts, dialect):
        if not tables:
            return Source(names, declared)
        tables = {declared.match_table(name) or name: files for name, files in tables.items()}
    found, engine = read_files(tables, settings)
    if declared:
        return Source(names, _with_rows(declared, found), [], lambda: engine, files=tables)
    return Source(names, found, [], lambda: engine, undeclared_rows=engine, files=tables)


def _find_scripts(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".sql" else []
    from schemalint.sources.ddl import migration_files

    return migration_files(path)


def _read_declared(
    scripts: list[Path], models: list[str], artifacts: list[Path], dialect: str | None
) -> Schema | None:
    if sum(map(bool, (scripts, models, artifacts))) > 1:
        raise SourceError(
            "SQL files, SQLAlchemy models and dbt artifacts each declare a whole schema. "
            "Give only one of these kinds."
        )
    if scripts:
        from schemalint.sources.ddl import read_ddl

        return read_ddl(scripts, dialect)
    if models:
        from schemalint.sources.orm import read_models

        return read_models(models, dialect)
    if artifacts:
        from schemalint.sources.dbt.reader import read_dbt

        return read_dbt(artifacts, dialect)
    return None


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
