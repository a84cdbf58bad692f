"""The calls that need only the schema."""

from contextlib import closing
from typing import Unpack, cast

from schemalint.api.arguments import checked, spelled_out
from schemalint.api.provenance import recorded_options
from schemalint.api.results import Report, Schema
from schemalint.api.views import as_result
from schemalint.pipeline.fingerprint import take_fingerprint
from schemalint.pipeline.lint import lint_task
from schemalint.pipeline.triage import Options, Triage
from schemalint.project import Project, ProjectOptions, SourceOptions, load_project
from schemalint.sources.given import Sources


@spelled_out
def check(sources: Sources = (), **options: Unpack[Options]) -> Report:
    """Find leaks from the schema alone, or list likely targets where there is no task.

    `sources` is a path, a URL, a frame or a dict of frames, a SQLAlchemy Engine, MetaData or
    declarative base, a RelBench data set or task, or a list such as `["schema.sql", frames]`.
    `target="table.column"` or `task="name"` says what is predicted. `config` is a file, or a dict
    in the file's shape. The other keywords are the command line's options.
    """
    checked(options, Options)
    project = load_project(sources, options)
    with closing(project.source):
        return check_project(project, options)


def check_project(project: Project, options: Options) -> Report:
    triage = Triage(project, options)
    outcomes = [lint_task(project, task, triage.selection) for task in project.tasks]
    return as_result(
        Report,
        triage.report("check", outcomes),
        fingerprint=take_fingerprint(project.source, None),
        options=recorded_options(project, options),
    )


@spelled_out
def read_schema(sources: Sources = (), **options: Unpack[SourceOptions]) -> Schema:
    """What was read, with declared and inferred keys and time columns. Sources are `check`'s."""
    checked(options, SourceOptions)
    with closing(load_project(sources, cast(ProjectOptions, options)).source) as source:
        return as_result(Schema, source.schema, sources=tuple(source.names))
