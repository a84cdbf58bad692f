"""The least that a program can do with a source: start, import its reader, and read it all once.

python benchmarks/floors.py READER SOURCE
python benchmarks/floors.py pandas|polars|arrow FOLDER [FUNCTION KEYWORDS_AS_JSON]

With a function, the frames go to that call of the API instead.
"""

import json
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

FRAME_READERS = {
    "pandas": ("pandas", "read_parquet"),
    "polars": ("polars", "read_parquet"),
    "arrow": ("pyarrow.parquet", "read_table"),
}


def _files(source: str, pattern: str) -> list[Path]:
    return sorted(Path(source).rglob(pattern)) or [Path(source)]


def _scan(table: str, columns: Iterable[str]) -> str:
    return f"SELECT {', '.join(f'COUNT(DISTINCT {column})' for column in columns)} FROM {table}"


def nothing(source: str) -> None:
    import click  # noqa: F401


def sql(source: str) -> None:
    import sqlglot

    for file in _files(source, "*.sql"):
        sqlglot.parse(file.read_text(), read="postgres")


def models(source: str) -> None:
    sys.path.insert(0, "")
    import_module(source.partition(":")[0])


def dbt(source: str) -> None:
    import sqlglot

    for file in _files(source, "*.json"):
        for node in json.loads(file.read_text())["nodes"].values():
            if "compiled_code" in node:
                sqlglot.parse_one(node["compiled_code"], read="postgres")


def csv(source: str) -> None:
    """As text, since DuckDB takes longer to guess a small file's form than to read it."""
    import duckdb

    for file in _files(source, "*.csv"):
        with file.open() as lines:
            columns = dict.fromkeys(next(lines).strip().split(","), "VARCHAR")
        table = f"read_csv('{file}', auto_detect = false, header = true, columns = {columns})"
        duckdb.sql(_scan(table, columns)).fetchall()


def parquet(source: str) -> None:
    import duckdb

    for file in _files(source, "*.parquet"):
        duckdb.sql(_scan(f"'{file}'", ["COLUMNS(*)"])).fetchall()


def duckdb_file(source: str) -> None:
    import duckdb

    with duckdb.connect(source, read_only=True) as database:
        for (name,) in database.sql("SHOW TABLES").fetchall():
            database.sql(_scan(name, ["COLUMNS(*)"])).fetchall()


def database(source: str) -> None:
    import sqlalchemy

    url = source if "://" in source else f"sqlite:///{source}"
    with sqlalchemy.create_engine(url).connect() as connection:
        for (_, name), columns in sqlalchemy.inspect(connection).get_multi_columns().items():
            connection.exec_driver_sql(_scan(name, [each["name"] for each in columns])).all()


def spark(source: str) -> None:
    from pyspark.sql import SparkSession

    folder, _, master = source.removeprefix("spark://parquet/").partition("?master=")
    session = SparkSession.builder.master(master).config("spark.ui.enabled", False).getOrCreate()
    for file in _files(folder, "*.parquet"):
        table = session.read.parquet(str(file))
        session.sql(_scan("{table}", table.columns), table=table).collect()


def frames(library: str, folder: str, function: str = "", keywords: str = "{}") -> None:
    module, reader = FRAME_READERS[library]
    read = getattr(import_module(module), reader)
    tables = {file.stem: read(file) for file in _files(folder, "*.parquet")}
    if function:
        import schemalint

        options = json.loads(keywords)
        as_html = options.pop("format", None)
        result = getattr(schemalint, function)(tables, **options)
        print(result.to_html() if as_html else result)
        return
    import duckdb

    for frame in tables.values():  # noqa: B007  # DuckDB finds it by its name
        duckdb.sql(_scan("frame", ["COLUMNS(*)"])).fetchall()


if __name__ == "__main__":
    reader, *arguments = sys.argv[1:]
    if reader in FRAME_READERS:
        frames(reader, *arguments)
    else:
        globals()[reader](*arguments)
    print("done")
