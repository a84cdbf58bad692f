"""The car hire database, written as each kind of source.

Each writer takes a size and an empty folder, and gives the source's name.
"""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import sqlalchemy
import yaml
from rentals import STRUCTURE, TARGET, generate

from tests.engines.loading import into_duckdb, into_server, into_sqlite, sql_type

frames = cache(generate)
_AMERICAN = "%m/%d/%Y %H:%M:%S"


class Declared(NamedTuple):
    name: str
    columns: dict[str, sqlalchemy.types.TypeEngine]
    keys: dict[str, str]


def _declared(tables: int) -> Iterator[Declared]:
    """The ten tables, then a copy for each franchise. All share the branches and the members."""
    schemas = {name: pa.Schema.from_pandas(frame) for name, frame in frames(2000).items()}
    for franchise in range(tables // len(schemas)):
        prefix = f"franchise{franchise}_" if franchise else ""
        for name, schema in schemas.items():
            keys = {
                key: parent if parent in ("branches", "members") else prefix + parent
                for key, parent in STRUCTURE[name][1].items()
            }
            yield Declared(prefix + name, {f.name: sql_type(f.type) for f in schema}, keys)


def _statements(table: Declared) -> list[str]:
    dialect = sqlalchemy.make_url("postgresql://").get_dialect()()
    columns = "".join(f"  {c} {type_.compile(dialect)},\n" for c, type_ in table.columns.items())
    statements = [f"CREATE TABLE {table.name} (\n{columns}  PRIMARY KEY (id)\n);\n"]
    for key, parent in table.keys.items():
        statements += [
            f"ALTER TABLE {table.name} ADD FOREIGN KEY ({key}) REFERENCES {parent} (id);\n",
            f"CREATE INDEX {table.name}_{key} ON {table.name} ({key});\n",
        ]
    return statements


def ddl(tables: int, folder: Path) -> str:
    script = (statement for table in _declared(tables) for statement in _statements(table))
    (folder / "schema.sql").write_text("".join(script))
    return "schema.sql"


def migrations(tables: int, folder: Path) -> str:
    (folder / "migrations").mkdir()
    script = (statement for table in _declared(tables) for statement in _statements(table))
    for version, statement in enumerate(script, start=1):
        (folder / "migrations" / f"V{version}__change.sql").write_text(statement)
    return "migrations"


def models(tables: int, folder: Path) -> str:
    lines = ["from sqlalchemy import *", "from sqlalchemy.orm import *"]
    lines += ["class Base(DeclarativeBase): pass"]
    for table in _declared(tables):
        lines += [f"class {table.name.title()}(Base):", f"    __tablename__ = {table.name!r}"]
        for column, type_ in table.columns.items():
            role = ", primary_key=True" if column == "id" else ""
            role += f", ForeignKey('{table.keys[column]}.id')" if column in table.keys else ""
            lines.append(f"    {column} = mapped_column({type(type_).__name__}{role})")
    (folder / "models.py").write_text("\n".join(lines))
    return "models:Base"


def dbt(tables: int, folder: Path) -> str:
    """The parts of a manifest and a catalog that describe models and their tests."""
    nodes, built = {}, {}
    for name, columns, keys in _declared(tables):
        model = f"model.hire.{name}"
        sql = f"with source as (select * from raw.{name})\nselect {', '.join(columns)} from source"
        nodes[model] = {"resource_type": "model", "name": name, "schema": "analytics"}
        nodes[model] |= {"raw_code": sql, "compiled_code": sql}
        built[model] = {
            "columns": {
                column: {"name": column, "type": str(type_), "index": place}
                for place, (column, type_) in enumerate(columns.items())
            }
        }
        tests = [(test, {"column_name": "id"}) for test in ("unique", "not_null")]
        for key, parent in keys.items():
            tests += [
                ("relationships", {"column_name": key, "to": f"ref('{parent}')", "field": "id"})
            ]
        for test, arguments in tests:
            nodes[f"test.hire.{test}_{name}_{arguments['column_name']}"] = {
                "resource_type": "test",
                "attached_node": model,
                "test_metadata": {"name": test, "kwargs": arguments},
            }
    (folder / "target").mkdir()
    for kind, content in {"manifest": nodes, "catalog": built}.items():
        metadata = {"dbt_schema_version": f"https://schemas.getdbt.com/dbt/{kind}/v1.json"}
        text = json.dumps({"metadata": metadata, "nodes": content})
        (folder / "target" / f"{kind}.json").write_text(text)
    return "target"


def csv(rows: int, folder: Path, date_format: str | None = None) -> str:
    (folder / "db").mkdir()
    for name, frame in frames(rows).items():
        frame.to_csv(folder / "db" / f"{name}.csv", index=False, date_format=date_format)
    return "db"


def american_csv(rows: int, folder: Path) -> str:
    return csv(rows, folder, _AMERICAN)


def _parquet_files(rows: int, folder: Path, date_format: str | None = None) -> list[Path]:
    (folder / "db").mkdir()
    for name, frame in frames(rows).items():
        times = frame.select_dtypes("datetime") if date_format else ()
        frame = frame.assign(**{time: frame[time].dt.strftime(date_format) for time in times})
        frame.to_parquet(folder / "db" / f"{name}.parquet", row_group_size=2**17)
    return sorted((folder / "db").iterdir())


def parquet(rows: int, folder: Path, date_format: str | None = None) -> str:
    _parquet_files(rows, folder, date_format)
    return "db"


def american_parquet(rows: int, folder: Path) -> str:
    return parquet(rows, folder, _AMERICAN)


def relbench(rows: int, folder: Path) -> str:
    (home := folder / "hire").mkdir()
    _parquet_files(rows, home)
    tables = {
        name: {"pkey": "id", "time_col": time, "fkeys": keys}
        for name, (time, keys) in STRUCTURE.items()
    }
    manifest = {"name": "hire", "manifest_version": 1, "tables": tables}
    manifest |= {"val_timestamp": "2024-01-01", "test_timestamp": "2024-05-01"}
    (home / "manifest.yaml").write_text(yaml.safe_dump(manifest))
    entity, label = TARGET.split(".")
    task = {"name": "late", "kind": "autocomplete", "task_type": "binary_classification"}
    task |= {"entity_table": entity, "target_col": label, "manifest_version": 1}
    (home / "tasks" / "late").mkdir(parents=True)
    (home / "tasks" / "late" / "manifest.yaml").write_text(yaml.safe_dump(task))
    return "hire"


def _indexes() -> list[str]:
    return [
        f"CREATE {'UNIQUE' * (key == 'id')} INDEX {name}_{key} ON {name} ({key})"
        for name, (_, keys) in STRUCTURE.items()
        for key in ("id", *keys)
    ]


def duckdb(rows: int, folder: Path) -> str:
    return into_duckdb(_parquet_files(rows, folder), folder)


def sqlite(rows: int, folder: Path) -> str:
    path = into_sqlite(_parquet_files(rows, folder), folder)
    with sqlalchemy.create_engine(f"sqlite:///{path}").begin() as connection:
        for index in _indexes():
            connection.exec_driver_sql(index)
    return path


def on_server(rows: int, folder: Path, server) -> str:
    url = into_server(_parquet_files(rows, folder), server)
    server.run(*_indexes(), database=sqlalchemy.make_url(url).database)
    return url


def spark(rows: int, folder: Path) -> str:
    return f"spark://parquet/{folder / parquet(rows, folder)}?master=local[2]"
