"""The sources that can be mixed: a declared schema, and the files or frames with its rows."""

from pathlib import Path

from schemalint.errors import SourceError
from schemalint.model.schema import Schema, Skipped, TableKind, match_name
from schemalint.sources.dbt import find_artifacts
from schemalint.sources.files.settings import FileSettings
from schemalint.sources.given import Inputs
from schemalint.sources.source import Source

STANDARD_INPUT = "-"


def read_parts(
    inputs: Inputs, models: list[str], dialect: str | None, settings: FileSettings
) -> Source:
    """`models` are those of the specs that name SQLAlchemy models."""
    from schemalint.sources.files import find_tables, read_files
    from schemalint.sources.frames import arrow_tables

    scripts: list[Path] = []
    artifacts: list[Path] = []
    tables: dict[str, list[Path]] = {}
    for path in (Path(spec) for spec in dict.fromkeys(inputs.specs) if spec not in models):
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
            if match_name(name, inputs.frames):
                raise SourceError(f"Both a frame and {files[0]} would be the table {name}.")
            tables[name] = files

    names = [str(Path(spec)) for spec in inputs.specs]
    names += ["<MetaData>"] * bool(inputs.metadata) + ["<frames>"] * bool(inputs.frames)
    skipped: list[Skipped] = []
    frames = arrow_tables(dict(sorted(inputs.frames.items())), skipped)  # as a folder is
    if declared := _read_declared(scripts, models, inputs, artifacts, dialect):
        if not (tables or frames):
            return Source(names, declared)
        tables = {declared.match_table(name) or name: files for name, files in tables.items()}
        frames = {declared.match_table(name) or name: frame for name, frame in frames.items()}
    found, engine = read_files(tables, settings, frames)
    found.skipped += skipped
    source = Source(names, found, [], lambda: engine, files=tables, frames=frames, opened=engine)
    if not declared:
        source.undeclared_rows = engine
        return source
    with source.closed_on_error():
        source.schema = _with_rows(declared, source)
    return source


def _find_scripts(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".sql" else []
    from schemalint.sources.ddl import migration_files

    return migration_files(path)


def _read_declared(
    scripts: list[Path],
    models: list[str],
    inputs: Inputs,
    artifacts: list[Path],
    dialect: str | None,
) -> Schema | None:
    if sum(map(bool, (scripts, models or inputs.metadata, artifacts))) > 1:
        raise SourceError(
            "SQL files, SQLAlchemy models and dbt artifacts each declare a whole schema. "
            "Give only one of these kinds."
        )
    if scripts:
        from schemalint.sources.ddl import read_ddl

        return read_ddl(scripts, dialect)
    if models or inputs.metadata:
        from schemalint.sources.orm import read_models

        return read_models(models, dialect, inputs.metadata)
    if artifacts:
        from schemalint.sources.dbt.reader import read_dbt

        return read_dbt(artifacts, dialect)
    return None


def _with_rows(declared: Schema, rows: Source) -> Schema:
    """The declared schema, with the value kinds and any further columns that its rows have."""
    found = rows.schema
    declared.skipped += found.skipped
    for name, file in found.tables.items():
        table = declared.tables.setdefault(name, file)
        for column in file.columns.values():
            own = table.columns.setdefault(
                match_name(column.name, table.columns) or column.name, column
            )
            own.kind = column.kind
        if missing := [own for own in table.columns if not match_name(own, file.columns)]:
            holder = "frame" if name in rows.frames else "file"
            raise SourceError(
                f"The {holder} of table {name} lacks the declared columns {', '.join(missing)}. "
                f"Add them, or give the {holder}s without the schema."
            )
    for name, table in list(declared.tables.items()):
        if name not in found.tables:
            table.has_rows = False
            if table.kind == TableKind.TABLE:
                why = f"no {'frame' if rows.frames else 'file'} holds them"
                declared.skipped.append(Skipped(f"the rows of {name}", why))
    return declared
