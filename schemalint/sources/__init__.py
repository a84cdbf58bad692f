"""Recognise what kind of source each argument is, and read them all as one."""

import re
from pathlib import Path

from schemalint.errors import SourceError
from schemalint.sources.files.settings import FileSettings
from schemalint.sources.given import ENVIRONMENT, Inputs, Sources, sort_sources
from schemalint.sources.parts import STANDARD_INPUT as STANDARD_INPUT
from schemalint.sources.parts import read_parts
from schemalint.sources.source import Source
from schemalint.sources.spark import is_spark_source, read_spark

_HUB_NAME = re.compile(r"rel-[\w-]+|[\w-]+/[\w-]+(/[\w-]+)*")
_MODELS = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def read_sources(
    sources: Sources, dialect: str | None, files: FileSettings | None = None
) -> Source:
    """A schema can come with files or frames; a database or a RelBench data set stands alone."""
    if not (inputs := sort_sources(sources)):
        raise SourceError("No source was given. Name one, or set sources in schemalint.toml.")
    try:
        whole = [spec for spec in inputs.specs if _is_whole(spec)]
        if not (whole or inputs.engines or inputs.relbench):
            models = list(filter(names_models, inputs.specs))
            return read_parts(inputs, models, dialect, files or FileSettings())
        if len(inputs) > 1:
            raise SourceError(
                "A database or a RelBench data set must be the only source. Give it alone."
            )
        return _read_whole(whole[0]) if whole else _read_object(inputs)
    except OSError as error:
        raise SourceError(f"{error.filename} could not be read: {error.strerror}.") from error


def resolve_spec(spec: str, folder: Path) -> str:
    """A source that is written relative to `folder`, as the working directory sees it."""
    if spec.startswith(ENVIRONMENT) or is_spark_source(spec):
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
    if spec.startswith(ENVIRONMENT) or is_spark_source(spec):
        return False
    return "://" not in spec and bool(_MODELS.fullmatch(path.name)) and not path.exists()


def _is_url(spec: str) -> bool:
    return is_spark_source(spec) or "://" in spec or spec.startswith(ENVIRONMENT)


def _is_whole(spec: str) -> bool:
    """Whether the source is a whole database, rather than of a kind that can be mixed."""
    return _is_url(spec) or _is_dataset(spec) or _is_database_file(Path(spec))


def _is_dataset(spec: str) -> bool:
    path = Path(spec)
    return (path / "manifest.yaml").is_file() if path.exists() else is_hub_name(spec, Path())


def _read_whole(spec: str) -> Source:
    path = Path(spec)
    if is_spark_source(spec):
        return read_spark(spec)
    if not _is_url(spec) and _is_dataset(spec):
        from schemalint.sources import relbench

        return relbench.read_dataset(path) if path.exists() else relbench.read_hub_dataset(spec)
    from schemalint.sources.live import read_database, url_from_environment

    return read_database((url_from_environment(spec) or spec) if _is_url(spec) else path)


def _read_object(inputs: Inputs) -> Source:
    if inputs.engines:
        from schemalint.sources.live import read_engine

        return read_engine(inputs.engines[0])
    from schemalint.sources.relbench_objects import read_object

    return read_object(inputs.relbench[0])


def is_hub_name(spec: str, folder: Path) -> bool:
    # A missing file in a folder that is here is a typo, and no reason to use the network.
    return bool(_HUB_NAME.fullmatch(spec)) and not (folder / spec.partition("/")[0]).exists()


def _is_database_file(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() == ".sql":
        return False
    from schemalint.sources.live import is_database_file

    return is_database_file(path)
