"""schemalint explain"""

from pathlib import Path

import click

from schemalint.cli.options import output_options
from schemalint.cli.output import Destination
from schemalint.errors import ConfigError, suggestion


@click.command()
@click.argument("rule", required=False)
@output_options
def explain(rule: str | None, format_name: str, output: Path | None, color: str) -> None:
    """List the rules, or print the manual of one."""
    from schemalint import api
    from schemalint.reports.json import manuals_json
    from schemalint.reports.manuals import render_manual, render_rule_list

    destination = Destination(output, color)
    manuals = api.manuals()
    if rule is not None and rule not in manuals:
        raise ConfigError(f"There is no rule {rule}. {suggestion(rule, manuals)}")
    if format_name == "json":
        destination.write(manuals_json({rule: manuals[rule]} if rule else manuals))
    elif rule:
        destination.write(render_manual(rule, manuals[rule], destination.page()))
    else:
        destination.write(render_rule_list(manuals, destination.page()))
