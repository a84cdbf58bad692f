"""schemalint audit"""

from pathlib import Path
from typing import Any

import click

from schemalint.cli.commands.common import checked_destination, finish
from schemalint.cli.options import (
    SOURCE_HELP,
    audit_options,
    report_options,
    source_options,
    task_options,
    triage_options,
)
from schemalint.cli.output import progress_bar


@click.command(epilog=SOURCE_HELP)
@task_options
@source_options
@audit_options
@click.option(
    "--show-sql",
    is_flag=True,
    help="Print the SQL that reproduces each count, with any cell values in it.",
)
@triage_options
@report_options
def audit(
    no_model: bool,
    show_sql: bool,
    format_name: str,
    output: Path | None,
    color: str,
    **options: Any,
) -> None:
    """Find leaks in the rows too, and measure their effect."""
    destination = checked_destination(output, color, options)
    with progress_bar() as progress:
        from schemalint import api

        report = api.audit(**options, model=not no_model, progress=progress)
    finish(report, format_name, destination, show_sql=show_sql)
