"""schemalint check"""

from pathlib import Path
from typing import Any

import click

from schemalint.cli.commands.common import checked_destination, finish
from schemalint.cli.options import (
    SOURCE_HELP,
    report_options,
    source_options,
    task_options,
    triage_options,
)


@click.command(epilog=SOURCE_HELP)
@task_options
@source_options
@triage_options
@report_options
def check(format_name: str, output: Path | None, color: str, **options: Any) -> None:
    """Find leaks from the schema alone."""
    from schemalint import api

    destination = checked_destination(output, color, options)
    finish(api.check(**options), format_name, destination)
