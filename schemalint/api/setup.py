"""Write a first config."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from schemalint.config.csv import check_file_names
from schemalint.config.file import config_from_values, parse_config
from schemalint.config.locations import portable_spec
from schemalint.config.toml_text import Value
from schemalint.errors import ConfigError, SourceError
from schemalint.model.schema import Schema
from schemalint.pipeline.setup import place
from schemalint.pipeline.setup.draft import Draft, Interviewer
from schemalint.pipeline.setup.drafting import draft_config
from schemalint.pipeline.setup.text import MARK, config_text
from schemalint.project import FilePath, several
from schemalint.sources import names_models, read_sources
from schemalint.sources.files.settings import FileSettings
from schemalint.sources.given import sort_sources
from schemalint.sources.source import Source


@dataclass(frozen=True)
class Setup:
    text: str
    path: Path | None  # None where nothing was written
    schema: Schema
    tasks: tuple[str, ...]
    doubts: int  # the comments that ask for a person's eye
    variables: tuple[str, ...]  # that must be set, since the config holds no secret
    next_commands: tuple[str, ...]


def init(
    sources: FilePath | Sequence[FilePath] = (),
    *,
    output: FilePath | None = None,
    write: bool = True,
    targets: str | Sequence[str] = (),
    dialect: str | None = None,
    csv: Mapping[str, Value] | None = None,
    ask: Interviewer | None = None,
) -> Setup:
    """Write a commented config for the sources to `output`, by default ./schemalint.toml.

    No file is ever replaced. `csv` holds the config's [csv] settings, for files that need them.
    """
    path = Path(output or place.OWN_FILE)
    if write:
        place.check_room(path, was_named=output is not None)
    specs = _specs(sources, ask)
    files = config_from_values({"csv": dict(csv or {})}).files
    with closing(_read(specs, dialect, files)) as source:
        check_file_names(files, source)
        draft = draft_config(source, several(targets), ask)
    draft.sources = [portable_spec(spec, path.parent) for spec in dict.fromkeys(specs)]
    draft.csv = csv or {}
    draft.dialect = source.schema.dialect if dialect or source.schema.dialect_inferred else None
    text = config_text(draft)
    parse_config(text.encode(), path)  # a path that is not Unicode has no spelling in TOML
    if write:
        place.create(path, text.encode())
    return Setup(
        text,
        path if write else None,
        draft.schema,
        (*draft.shipped_tasks, *draft.tasks),
        text.count(f"# {MARK}"),
        tuple(each.variable for each in draft.sources if each.variable),
        _next_commands(draft, source, path, runs_code=any(map(names_models, specs))),
    )


def _specs(sources: FilePath | Sequence[FilePath], ask: Interviewer | None) -> Sequence[str]:
    inputs = sort_sources(sources)
    if inputs.has_objects:
        raise ConfigError("A config can name only paths and URLs, not objects in memory.")
    if inputs.specs:
        return inputs.specs
    found = place.usual_sources()
    if specs := ask.sources(found) if ask else found:
        return specs
    raise ConfigError(
        "No source was given, and none is in a usual place. Name a .sql file, a migrations "
        "folder, a database, data files or a RelBench dataset: schemalint init SOURCE"
    )


def _read(specs: Sequence[str], dialect: str | None, files: FileSettings) -> Source:
    try:
        return read_sources(specs, dialect, files)
    except SourceError as error:
        if "[csv]" not in str(error):
            raise
        raise SourceError(f"{error}\nGive init a [csv] setting as --csv KEY=VALUE.") from error


def _next_commands(draft: Draft, source: Source, path: Path, *, runs_code: bool) -> tuple[str, ...]:
    is_found = path.absolute() == Path(place.OWN_FILE).absolute() and not runs_code
    options = [] if is_found else ["--config", str(path)]
    can_audit = source.connect and (draft.tasks or draft.shipped_tasks)
    commands = ["check", "audit"] if can_audit else ["check"]
    return tuple(shlex.join(["schemalint", command, *options]) for command in commands)
