"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]

SOURCE_KINDS = (
    "A SOURCE is a .sql file, a migrations folder, - for standard input, module:Base, a dbt "
    "manifest.json, a database URL or file, a CSV or Parquet file or folder, or a RelBench dataset."
)
SOURCE_HELP = f"{SOURCE_KINDS} Without one, the sources come from schemalint.toml."


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


source_options = _together(
    click.argument("sources", nargs=-1, metavar="[SOURCE]..."),
    click.option(
        "--dialect", metavar="NAME", help="The SQL dialect of .sql files, such as postgres."
    ),
    click.option(
        "--config",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Use this config file instead of the nearest one.",
    ),
    click.option("--isolated", is_flag=True, help="Ignore every config file."),
)

task_options = _together(
    click.option("--target", metavar="TABLE.COLUMN", help="The column to be predicted."),
    click.option(
        "--task",
        "tasks",
        metavar="NAME",
        multiple=True,
        help="A task of the config or the dataset; may be repeated.  [default: all]",
    ),
    click.option(
        "--hops",
        type=click.IntRange(min=0),
        metavar="K",
        help="How many foreign keys the model follows.  [default: 2]",
    ),
)

selection_options = _together(
    click.option(
        "--select",
        metavar="RULE",
        multiple=True,
        help="Run only these rules: names or prefixes, with commas between.",
    ),
    click.option("--ignore", metavar="RULE", multiple=True, help="Leave these rules out."),
    click.option(
        "--fail-on",
        type=click.Choice(["note", "warning", "error"]),
        help="The lowest severity that exits 1.  [default: warning]",
    ),
)

triage_options = _together(
    selection_options,
    click.option("--exit-zero/--no-exit-zero", default=None, help="Exit 0 whatever is found."),
    click.option(
        "--since", metavar="GIT_REF", help="Report only what was introduced after this commit."
    ),
    click.option(
        "--baseline",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Accepted findings.  [default: schemalint-baseline.json, beside the config]",
    ),
    click.option("--write-baseline", is_flag=True, help="Accept today's findings."),
    click.option(
        "--show-suppressed",
        is_flag=True,
        help="List what suppressions, the baseline and --since hide.",
    ),
)

seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    show_default=True,
    help="Seeds all sampling; one seed gives one result.",
)


def model_options(*, multiple: bool) -> Callable[[Command], Command]:
    more = " May be repeated: the first is the baseline." if multiple else ""
    return _together(
        click.option(
            "--encoder",
            metavar="E",
            multiple=multiple,
            help="column-means, graph[:depth=N,width=N,seed=N,checkpoint=FILE] or module:object."
            f"{more}  [default: column-means]",
        ),
        click.option(
            "--head",
            metavar="H",
            multiple=multiple,
            help="ridge, trees, tabpfn[:checkpoint=FILE], tabicl[:checkpoint=FILE] or "
            f"module:object.{more}  [default: ridge]",
        ),
        click.option(
            "--device",
            default="cpu",
            metavar="NAME",
            help="cpu, cuda, cuda:N or mps.  [default: cpu]",
        ),
    )


audit_options = _together(
    click.option("--no-model", is_flag=True, help="Read the rows, but fit no model."),
    model_options(multiple=False),
    seed_option,
    click.option(
        "--previous",
        metavar="SOURCE",
        multiple=True,
        help="An older export of the same data, to find the cells that change.",
    ),
)

_output_file_option = click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file instead of standard output.",
)

_color_option = click.option(
    "--color",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    show_default=True,
    help="auto: on a terminal, unless NO_COLOR or FORCE_COLOR says otherwise.",
)


def _drawable(context: click.Context, _: click.Parameter, format_name: str) -> str:
    if format_name == "html" and context.command.name != "check":  # which draws no chart
        from schemalint.reports.html import require_charts

        require_charts()
    return format_name


def _output_options(
    *formats: str, output: Callable[[Command], Command] = _output_file_option
) -> Callable[[Command], Command]:
    format_option = click.option(
        "--format",
        "format_name",
        type=click.Choice(formats),
        default="full",
        show_default=True,
        callback=_drawable,
        help="A report to read, or one for a script or a service.",
    )
    return _together(format_option, output, _color_option)


output_options = _output_options("full", "json")
study_options = _output_options("full", "json", "csv", "html")
schema_options = _output_options("full", "json", "mermaid", "dot")
report_options = _output_options("full", "concise", "json", "sarif", "github", "markdown", "html")
repair_options = _output_options(
    "full",
    "json",
    output=click.option(
        "--output",
        type=click.Path(file_okay=False, path_type=Path),
        required=True,
        metavar="DIR",
        help="A new or empty folder for the repair.",
    ),
)
