"""The static stage, run on the sources and the config as they were at a git commit."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from schemalint.config.file import parse_config
from schemalint.config.settings import Config
from schemalint.errors import ConfigError, SourceError
from schemalint.model.schema import Schema
from schemalint.pipeline.lint import lint_task
from schemalint.project import Project, ProjectOptions, earlier_project
from schemalint.rules import manuals, survey
from schemalint.sources import read_sources
from schemalint.triage.git import Revision
from schemalint.triage.selection import Selection
from schemalint.triage.since import State


def state_at(
    ref: str,
    project: Project,
    sources: Sequence[str],
    options: ProjectOptions,
    selection: Selection,
) -> State:
    revision = Revision(ref)
    for spec in sources or project.config.sources:
        if not (Path(spec).exists() and revision.holds(Path(spec))):
            raise ConfigError(
                "--since needs every source to be a file or folder in this git repository. For a "
                "database, a stream or Python models, record a baseline with --write-baseline."
            )
    config = _config_at(revision, project.config)
    dialect = options.get("dialect") or config.dialect or project.source.schema.dialect
    paths = [Path(spec) for spec in sources or config.sources or project.config.sources]
    with TemporaryDirectory(prefix="schemalint-") as folder:
        copies = revision.export(paths, Path(folder))
        return state_of([str(copy) for copy in copies], dialect, config, options, selection)


def state_of(
    sources: Sequence[str],
    dialect: str | None,
    config: Config,
    options: ProjectOptions,
    selection: Selection | None = None,
) -> State:
    """What the rules say of an earlier version. Of one that cannot be read they say nothing."""
    selection = selection or Selection(manuals())
    try:
        project = earlier_project(read_sources(sources, dialect), config, options)
    except (SourceError, ConfigError):
        return State(Schema())
    schema = project.source.schema
    outcomes = [lint_task(project, task, selection) for task in project.tasks]
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    if not outcomes:
        findings += survey(schema, project.vocabulary).findings
    return State(schema, [outcome.report for outcome in outcomes], findings)


def _config_at(revision: Revision, today: Config) -> Config:
    """A change to the config can expose a column too. Before there was one, today's applies."""
    if today.path and (content := revision.read(today.path)):
        with suppress(ConfigError):
            return parse_config(content, today.path) or today
    return today
