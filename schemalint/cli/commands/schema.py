"""schemalint schema"""

from pathlib import Path
from typing import Any

import click

from schemalint.cli.commands.common import checked_destination
from schemalint.cli.formats import render_schema
from schemalint.cli.options import SOURCE_HELP, schema_options, source_options


@click.command(epilog=SOURCE_HELP)
@source_options
@schema_options
def schema(format_name: str, output: Path | None, color: str, **options: Any) -> None:
    """Show the tables, keys and time columns that were read."""
    from schemalint import api

    destination = checked_destination(output, color, options)
    found = api.read_schema(**options)
    destination.check(found.sources)
    destination.write(render_schema(found, format_name, destination))
