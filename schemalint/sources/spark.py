"""Spark's catalog tables, or a Parquet folder that Spark reads, as a source with rows.

spark://catalog/DATABASE?remote=sc://host:15002
spark://parquet/FOLDER?master=local[4]
"""

import os
import re
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from schemalint.errors import QueryError, SourceError, needs_extra
from schemalint.model.schema import Column, Schema, Skipped, Table, TableKind, match_name
from schemalint.sources.source import Source
from schemalint.sources.value_kinds import value_kind

if TYPE_CHECKING:
    from schemalint.engines.spark import SparkEngine

_SCHEME = "spark://"
_SPEC = re.compile(
    r"spark://(?P<kind>catalog|parquet)/(?P<place>[^?]+)(\?(?P<way>remote|master)=(?P<to>.+))?"
)
_USER = re.compile(r"(?<=://)[^/]*@")
_GLOB = re.compile(r"[\\*?\[\]{}]")


class _Address(NamedTuple):
    kind: str
    place: str
    remote: str | None
    master: str | None

    @property
    def shown(self) -> str:
        """Without what follows Spark Connect's host, where its token is."""
        way = f"?master={self.master}" if self.master else ""
        if self.remote:
            way = f"?remote={self.remote.partition(';')[0]}"
        return _USER.sub("", f"{_SCHEME}{self.kind}/{self.place}{way}")

    @property
    def secrets(self) -> list[str]:
        values = [part.split("=", 1)[-1] for part in (self.remote or "").split(";")[1:]]
        values += _USER.findall(f"{self.place} {self.remote} {self.master}")
        return [form for value in values if value for form in (value, unquote(value))]


def is_spark_source(spec: str) -> bool:
    return spec.startswith(_SCHEME)


def read_spark(spec: str) -> Source:
    address = _parse(spec)
    with needs_extra("spark", "Reading through Spark"):
        from schemalint.engines.spark import SparkEngine

    schema, engine = Schema(dialect="spark"), None
    try:
        engine = SparkEngine(address.remote, address.master, address.secrets)
        with engine.running():
            read = _read_catalog if address.kind == "catalog" else _read_parquet
            read(engine, address.place, schema)
        if not schema.tables:
            raise QueryError("It holds no tables. Check the name.")
    except QueryError as error:
        if engine is not None:
            engine.close()
        raise SourceError(f"{address.shown} could not be read. {error}") from None
    return Source([address.shown], schema, [], lambda: engine)


def _parse(spec: str) -> _Address:
    match = _SPEC.fullmatch(spec)
    if match is None or ";token=" in f"{match['place']}{match['way'] == 'master' and match['to']}":
        raise SourceError(  # the spec is not repeated, since it may hold a token
            "A Spark source is spark://catalog/DATABASE or spark://parquet/FOLDER, followed by "
            "?remote=sc://HOST:PORT for Spark Connect or by ?master=MASTER."
        )
    way, to, place = match["way"], match["to"], match["place"]
    if way is None:
        way, to = "remote", os.environ.get("SPARK_REMOTE")
    if not to or (way == "remote") != to.startswith("sc://"):
        raise SourceError(
            "Say which Spark to use: end the source with ?remote=sc://HOST:PORT or with "
            "?master=MASTER, such as ?master=local[4], or set SPARK_REMOTE to sc://HOST:PORT."
        )
    if match["kind"] == "parquet" and "://" not in place:
        place = os.path.abspath(Path(place).expanduser())  # noqa: PTH100  Spark keeps links
    return _Address(match["kind"], place, *((to, None) if way == "remote" else (None, to)))


def _read_catalog(engine: "SparkEngine", database: str, schema: Schema) -> None:
    from schemalint.engines.spark import backticks

    prefix = ".".join(map(backticks, database.split(".")))
    for listed in engine.session.catalog.listTables(prefix):
        if listed.isTemporary:
            continue
        try:
            with engine.running():
                frame = engine.session.table(f"{prefix}.{backticks(listed.name)}")
                table = _table(listed.name, engine.add_table(listed.name, frame))
        except QueryError as error:
            schema.skipped.append(Skipped(f"the table {listed.name}", str(error)))
            continue
        table.kind = TableKind.VIEW if listed.tableType == "VIEW" else TableKind.TABLE
        table.comment = listed.description or ""
        schema.tables[table.name] = table


def _read_parquet(engine: "SparkEngine", folder: str, schema: Schema) -> None:
    """Each file in the folder is a table, and so is each folder of parts."""
    folder = folder.rstrip("/")
    root = urlsplit(folder).path if "://" in folder else folder
    # Spark lists the files, since only it may be able to reach them.
    options = {"recursiveFileLookup": "true", "pathGlobFilter": "*.{parquet,pq}"}
    listing = engine.session.read.load(_unglobbed(folder), "binaryFile", **options)
    paths = (PurePosixPath(unquote(urlsplit(file).path)) for file in listing.inputFiles())
    entries = {part for path in paths for part in path.relative_to(root or "/").parts[:1]}
    for entry in sorted(entries):
        name = re.sub(r"\.(parquet|pq)$", "", entry)
        if match_name(name, schema.tables):
            raise QueryError(f"Two of its entries would be the table {name}. Rename one.")
        frame = engine.session.read.parquet(_unglobbed(f"{folder}/{entry}"), mergeSchema=True)
        schema.tables[name] = _table(name, engine.add_table(name, frame))


def _unglobbed(path: str) -> str:
    return _GLOB.sub(r"\\\g<0>", path)


def _table(name: str, fields: list[tuple[str, str, str]]) -> Table:
    columns = (Column(n, value_kind(type_), type_, comment=note) for n, type_, note in fields)
    return Table(name, {column.name: column for column in columns})
