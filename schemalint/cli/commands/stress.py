"""schemalint stress"""

from pathlib import Path
from typing import Any

import click

from schemalint.cli.commands.common import checked_destination
from schemalint.cli.formats import render_study
from schemalint.cli.options import (
    SOURCE_HELP,
    model_options,
    seed_option,
    source_options,
    study_options,
    task_options,
)
from schemalint.cli.output import progress_bar


@click.command(epilog=SOURCE_HELP)
@task_options
@source_options
@click.option(
    "--condition",
    "conditions",
    metavar="NAME",
    multiple=True,
    help="0-hop, 1-hop, 2-hop, full, none (nothing planted), each (every leaker alone) or native "
    "(the schema's other targets); may be repeated.  [default: the first five]",
)
@model_options(multiple=True)
@click.option(
    "--repeats",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    show_default=True,
    help="How many support samples to draw.",
)
@seed_option
@click.option(
    "--resume/--no-resume",
    default=True,
    help="Keep finished steps until the study ends, and reuse them.  [default: resume]",
)
@study_options
def stress(format_name: str, output: Path | None, color: str, **options: Any) -> None:
    """Plant leaks, to see how far scores move and what finds them."""
    destination = checked_destination(output, color, options)
    with progress_bar() as progress:
        from schemalint import api

        study = api.stress(**options, progress=progress)
    destination.check(study.sources)
    destination.write(render_study(study, format_name, destination))
