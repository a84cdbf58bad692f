"""A stress study, from the sources to its result."""

from contextlib import ExitStack, closing
from typing import Unpack

from schemalint.api.arguments import (
    Progress,
    checked,
    checked_seed,
    no_progress,
    rows_and_task,
    spelled_out,
)
from schemalint.api.provenance import reached_tables, recorded_options
from schemalint.api.study import Study
from schemalint.api.views import as_result
from schemalint.errors import ConfigError, needs_extra, suggestion
from schemalint.model.predictor import ModelSpec
from schemalint.model.study import CONDITIONS, DEFAULT_CONDITIONS
from schemalint.pipeline.fingerprint import take_fingerprint
from schemalint.project import Names, ProjectOptions, load_project, several
from schemalint.sources.given import Sources


@spelled_out
def stress(
    sources: Sources = (),
    *,
    conditions: Names = (),
    encoder: Names = (),
    head: Names = (),
    device: str = "cpu",
    repeats: int = 1,
    seed: int = 0,
    known_leaks: Names | None = None,
    resume: bool = True,
    progress: Progress | None = None,
    **options: Unpack[ProjectOptions],
) -> Study:
    """Plant leakers, measure what they do to each model, and score the detectors.

    Sources and options are those of `check`. The first encoder and head are the baseline; each
    further one replaces its part of that. `known_leaks` names the columns to remove first, in
    place of the config's and an audit's.
    """
    checked(options, ProjectOptions)
    conditions, encoder, head = several(conditions), several(encoder), several(head)
    for name in conditions:
        if name not in CONDITIONS:
            raise ConfigError(f"There is no condition {name}. {suggestion(name, CONDITIONS)}")
    if repeats < 1:
        raise ConfigError(f"repeats must be 1 or more, not {repeats}.")
    models, seed = _one_change_at_a_time(encoder, head, device), checked_seed(seed)
    tell = progress or no_progress
    tell("reading the sources", 0)
    project = load_project(sources, options)
    with closing(project.source), ExitStack() as stack:
        connect = rows_and_task(project, "A stress study")
        find = project.source.schema.find_column
        leaks = None if known_leaks is None else [find(name) for name in several(known_leaks)]
        with needs_extra("probes", "A stress study"):
            from schemalint.pipeline.stress import Stresser

        engine = stack.enter_context(closing(connect()))
        fingerprint = take_fingerprint(project.source, engine, reached_tables(project))
        study = Stresser(
            project,
            engine,
            conditions=conditions or DEFAULT_CONDITIONS,
            models=models,
            repeats=repeats,
            seed=seed,
            known_leaks=leaks,
            resume=resume,
            progress=tell,
        ).run()
    recorded = recorded_options(project, options, encoder=encoder, head=head, device=device)
    recorded |= {"conditions": conditions, "repeats": repeats, "known_leaks": known_leaks}
    return as_result(Study, study, fingerprint=fingerprint, options=recorded)


def _one_change_at_a_time(encoders: list[str], heads: list[str], device: str) -> list[ModelSpec]:
    encoder, head = next(iter(encoders), None), next(iter(heads), None)
    pairs = [(encoder, head), *((e, head) for e in encoders), *((encoder, h) for h in heads)]
    return list(dict.fromkeys(ModelSpec.parse(*pair, device) for pair in pairs))
