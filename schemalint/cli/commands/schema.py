"""schemalint schema"""

from pathlib import Path
from typing import Any

import click

from schemalint.cli.commands.common import checked_destination
from schemalint.cli.options import (
    output_options,
    source_options,
)


@click.command()
@source_options
@output_options
def schema(format_name: str, output: Path | None, color: str, **options: Any) -> None:
    """Show the tables, keys and time columns that were read."""
    from schemalint import api

    destination = checked_destination(output, color, options)
    found = api.read_schema(**options)
    if format_name == "json":
        from schemalint.reports.json import schema_json

        destination.write(schema_json(found))
    else:
        from schemalint.reports.schema import render_schema

        destination.write(render_schema(found, destination.page()))
