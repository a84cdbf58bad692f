"""The commands, and the one place where an error becomes an exit status."""

import errno
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from schemalint import __version__
from schemalint.cli.formats import render, render_study
from schemalint.cli.options import (
    model_options,
    output_options,
    report_options,
    seed_option,
    source_options,
    study_options,
    task_options,
    triage_options,
)
from schemalint.cli.output import Destination, progress_bar
from schemalint.cli.signals import stopped
from schemalint.disclosure import without_passwords
from schemalint.errors import ConfigError, SchemalintError, suggestion
from schemalint.reports.text import printable

if TYPE_CHECKING:
    from schemalint.model.report import Report

FINDINGS = 1
FAILED = 2
DEBUG_VARIABLE = "SCHEMALINT_DEBUG"


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(_harmless(error.format_message()), error.ctx) from None
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, Exception) as error:
            if os.environ.get(DEBUG_VARIABLE):
                import traceback

                click.echo(_harmless(traceback.format_exc()), err=True)
            click.echo(_harmless(_explained(error)), err=True)
        raise click.exceptions.Exit(FAILED)


def _explained(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt) or stopped.is_set():
        return "Interrupted."
    if isinstance(error, SchemalintError):
        return f"error: {error}"
    if isinstance(error, RecursionError):
        return "error: The SQL or the config is nested too deeply to read. Flatten it."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "error: The disk is full. Free some space, or set TMPDIR to a folder that has some."
    return (
        f"internal error: {type(error).__name__}: {error}\n"
        f"This is a bug in schemalint. Set {DEBUG_VARIABLE}=1 to see where it happened."
    )


def _harmless(message: str) -> str:
    return "\n".join(map(printable, without_passwords(message).split("\n")))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="schemalint")
def main() -> None:
    """Find the columns of a relational database that give a prediction target away.

    A SOURCE is a .sql file, a migrations folder, - for standard input, module:Base, a dbt
    manifest.json, a database URL or file, a CSV or Parquet file or folder, or a RelBench dataset.
    Without one, the sources come from schemalint.toml.

    \b
    Exit status:
      0  nothing at warning or above
      1  findings
      2  the job could not be done
    """


@main.command()
@task_options
@source_options
@triage_options
@report_options
def check(format_name: str, output: Path | None, color: str, **options: Any) -> None:
    """Find leaks from the schema alone."""
    from schemalint import api

    destination = _destination(output, color, options)
    _finish(api.check(**options), format_name, destination)


@main.command()
@task_options
@source_options
@click.option("--no-model", is_flag=True, help="Read the rows, but fit no model.")
@model_options(multiple=False)
@seed_option
@click.option(
    "--previous",
    metavar="SOURCE",
    multiple=True,
    help="An older export of the same data, to find the cells that change.",
)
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
    destination = _destination(output, color, options)
    with progress_bar() as progress:
        from schemalint import api

        report = api.audit(**options, model=not no_model, progress=progress)
    _finish(report, format_name, destination, show_sql=show_sql)


@main.command()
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
    help="How many support samples to draw.  [default: 1]",
)
@seed_option
@click.option(
    "--resume/--no-resume",
    default=True,
    help="Keep finished steps until the study ends, and reuse them.  [default: resume]",
)
@study_options
def stress(format_name: str, output: Path | None, color: str, **options: Any) -> None:
    """Plant leakers, to see how far scores move and which detector finds them."""
    destination = _destination(output, color, options)
    with progress_bar() as progress:
        from schemalint import api

        study = api.stress(**options, progress=progress)
    destination.check(study.sources)
    destination.write(render_study(study, format_name, destination))


@main.command()
@source_options
@output_options
def schema(format_name: str, output: Path | None, color: str, **options: Any) -> None:
    """Show the tables, keys and time columns that were read."""
    from schemalint import api

    destination = _destination(output, color, options)
    found = api.read_schema(**options)
    if format_name == "json":
        from schemalint.reports.json import schema_json

        destination.write(schema_json(found))
    else:
        from schemalint.reports.schema import render_schema

        destination.write(render_schema(found, destination.page()))


@main.command()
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


def _destination(output: Path | None, color: str, options: dict[str, Any]) -> Destination:
    from schemalint.cli.trust import refuse_unasked_code

    refuse_unasked_code(options)
    destination = Destination(output, color)
    destination.check(
        [
            *options["sources"],
            *options.get("previous", ()),
            *filter(None, [options["config"], options.get("baseline")]),
        ]
    )
    return destination


def _finish(
    report: "Report", format_name: str, destination: Destination, *, show_sql: bool = False
) -> None:
    destination.check(report.sources)
    destination.write(render(report, format_name, destination, show_sql=show_sql))
    if report.fails:
        raise click.exceptions.Exit(FINDINGS)
