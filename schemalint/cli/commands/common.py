"""The first and last steps that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from schemalint.cli.formats import render
from schemalint.cli.output import Destination

if TYPE_CHECKING:
    from schemalint.model.report import Report

FINDINGS = 1


def checked_destination(output: Path | None, color: str, options: dict[str, Any]) -> Destination:
    destination = Destination(output, color)
    destination.check(
        [
            *options["sources"],
            *options.get("previous", ()),
            *filter(None, [options["config"], options.get("baseline")]),
        ]
    )
    return destination


def finish(
    report: "Report", format_name: str, destination: Destination, *, show_sql: bool = False
) -> None:
    destination.check(report.sources)
    destination.write(render(report, format_name, destination, show_sql=show_sql))
    if report.fails:
        raise click.exceptions.Exit(FINDINGS)
