"""How a config should spell a source: by a path from its own folder, and with no secret."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from schemalint.sources import is_hub_name
from schemalint.sources.given import ENVIRONMENT
from schemalint.sources.parts import STANDARD_INPUT
from schemalint.sources.spark import is_spark_source

_SPARK_FOLDER = "spark://parquet/"
_LOGIN = re.compile(r"(?<=://)[^/:]*:.*@")  # not abfss://container@account, which has no secret


class Spelling(NamedTuple):
    spec: str
    variable: str | None = None  # the environment variable that must hold what was left out


def portable_spec(spec: str, folder: Path) -> Spelling:
    """The inverse of `resolve_spec`, for a source that is named from the working directory."""
    if is_spark_source(spec):
        return _spark(spec)
    if spec == STANDARD_INPUT or spec.startswith(ENVIRONMENT) or is_hub_name(spec, Path()):
        return Spelling(spec)
    if "://" in spec:
        return _url(spec, folder)
    return Spelling(_relative(Path(spec), folder))


def _url(url: str, folder: Path) -> Spelling:
    import sqlalchemy

    from schemalint.sources.database import display_name

    if url.startswith("duckdb:///"):
        return Spelling(_relative(Path(url.removeprefix("duckdb:///").partition("?")[0]), folder))
    if url.startswith(("sqlite:", "sqlite+")):
        file = sqlalchemy.make_url(url).database or ""
        return Spelling(_relative(Path(file.removeprefix("file:")), folder))
    if display_name(url) == url:
        return Spelling(url)
    holders = sorted(name for name, value in os.environ.items() if value.strip() == url)
    # A variable that is set to another URL would have another database read.
    unset = "SCHEMALINT_DATABASE_URL" if "DATABASE_URL" in os.environ else "DATABASE_URL"
    variable = next(iter(holders), unset)
    return Spelling(ENVIRONMENT + variable, variable)


def _spark(spec: str) -> Spelling:
    place, mark, way = spec.partition("?")
    place = _LOGIN.sub("", place)
    path = place.removeprefix(_SPARK_FOLDER)
    if path != place and "://" not in path:  # a config's folder means nothing to Spark
        place = f"{_SPARK_FOLDER}{Path(path).expanduser().absolute()}"
    if way.startswith("remote=") and re.search("[;@]", way):  # what follows the host may be a token
        return Spelling(place, "SPARK_REMOTE")
    return Spelling(place + mark + _LOGIN.sub("", way))


def _relative(path: Path, folder: Path) -> str:
    whole, folder = path.absolute(), folder.resolve()
    if path.is_absolute() and whole.parts[:2] != folder.parts[:2]:
        return whole.as_posix()  # the two share nothing, so they will not move together
    relative = Path(os.path.relpath(whole, folder))
    if (folder / relative).resolve() != whole.resolve():  # ".." led out of a link
        relative = Path(os.path.relpath(whole.resolve(), folder))
    text = relative.as_posix()
    means_more = text == STANDARD_INPUT or text.startswith(("~", ENVIRONMENT))
    return whole.as_posix() if means_more else text
