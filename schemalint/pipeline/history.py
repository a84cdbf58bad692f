"""The static stage, run on the sources and the config as they were at a git commit."""

from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from schemalint.config.file import parse_config
from schemalint.config.settings import Config
from schemalint.errors import ConfigError, SourceError
from schemalint.model.schema import Schema
from schemalint.pipeline.lint import lint_task
from schemalint.project import Project, ProjectOptions, earlier_project
from schemalint.rules import survey
from schemalint.sources import read_sources
from schemalint.sources.source import Source
from schemalint.triage.git import Revision
from schemalint.triage.selection import Selection
from schemalint.triage.since import State


def state_at(ref: str, project: Project, options: ProjectOptions, selection: Selection) -> State:
    revision, sources = Revision(ref), project.inputs.specs
    today = map(Path, sources or project.config.sources)
    if project.inputs.has_objects or not all(p.exists() and revision.holds(p) for p in today):
        raise ConfigError(
            "--since needs every source to be a file or folder in this git repository. For a "
            "database, a stream or Python objects, record a baseline with --write-baseline."
        )
    config = _config_at(revision, project.config)
    dialect = options.get("dialect") or config.dialect or project.source.schema.dialect
    paths = [Path(spec) for spec in sources or config.sources or project.config.sources]
    with TemporaryDirectory(prefix="schemalint-") as folder:
        copies = revision.export(paths, Path(folder))
        try:
            source = read_sources([str(copy) for copy in copies], dialect, config.files)
            with closing(source):
                return state_of(source, config, options, selection)
        except (SourceError, ConfigError):
            return State(Schema())  # nothing could be checked then, so every finding is new


def state_of(
    source: Source, config: Config, options: ProjectOptions, selection: Selection
) -> State:
    """What the rules say of an earlier version, which may lack names that the config has."""
    project = earlier_project(source, config, options)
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
