"""schemalint fix"""

from pathlib import Path
from typing import Any

import click

from schemalint.cli.commands.common import FINDINGS
from schemalint.cli.options import (
    SOURCE_HELP,
    audit_options,
    repair_options,
    selection_options,
    source_options,
    task_options,
)
from schemalint.cli.output import Destination, progress_bar


@click.command(epilog=SOURCE_HELP)
@task_options
@source_options
@audit_options
@selection_options
@repair_options
def fix(no_model: bool, format_name: str, output: Path, color: str, **options: Any) -> None:
    """Write a repaired copy or views, and audit them.

    The source is never changed. The exit status is that of the audit of the repair.
    """
    with progress_bar() as progress:
        from schemalint import api
        from schemalint.reports.repair import render_repair

        repair = api.fix(**options, output=output, model=not no_model, progress=progress)
    screen = Destination(None, color)
    screen.write(
        repair.to_json() if format_name == "json" else render_repair(repair, screen.page())
    )
    if repair.fails:
        raise click.exceptions.Exit(FINDINGS)
