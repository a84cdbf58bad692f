"""Copy Parquet files into each engine, as tables with no keys and no indexes."""

from contextlib import closing

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy
from sqlalchemy.dialects import mysql

from schemalint.engines.sql import literal, quote
from tests.databases import write_sqlite

_TYPES = {
    pa.types.is_boolean: sqlalchemy.Boolean(),
    pa.types.is_integer: sqlalchemy.BigInteger(),
    pa.types.is_floating: sqlalchemy.Double(),
    pa.types.is_date: sqlalchemy.Date(),
    pa.types.is_timestamp: sqlalchemy.DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql"),
}


def into_sqlite(files, folder):
    tables = {file.stem: pq.read_table(file).to_pylist() for file in files}
    write_sqlite(folder / "data.sqlite", tables)
    return str(folder / "data.sqlite")


def into_duckdb(files, folder):
    with closing(duckdb.connect(folder / "data.duckdb")) as database:
        for file in files:
            database.execute(f"CREATE TABLE {quote(file.stem)} AS FROM {literal(str(file))}")
    return str(folder / "data.duckdb")


def into_server(files, server):
    """The URL for a user who may only SELECT."""
    database = server.create()
    with server.admin(database) as connection:
        for file in files:
            rows = pq.read_table(file)
            columns = [sqlalchemy.Column(field.name, sql_type(field.type)) for field in rows.schema]
            table = sqlalchemy.Table(file.stem, sqlalchemy.MetaData(), *columns)
            table.create(connection)
            connection.exec_driver_sql("BEGIN")
            connection.execute(table.insert(), rows.to_pylist())
            connection.exec_driver_sql("COMMIT")
        if server.kind == "postgres":
            connection.exec_driver_sql("ANALYZE")
    return server.url(database)


def sql_type(arrow):
    return next((type_ for test, type_ in _TYPES.items() if test(arrow)), sqlalchemy.Text())
