"""schemalint init"""

import sys
from typing import TYPE_CHECKING, Any

import click

from schemalint.cli.options import SOURCE_KINDS

if TYPE_CHECKING:
    from schemalint.api.setup import Setup

STANDARD_STREAM = "-"


def _print_json_schema(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from importlib.resources import files

        schema = files("schemalint.config") / "schemalint.schema.json"
        click.echo(schema.read_text(encoding="utf-8"), nl=False)
        context.exit()


@click.command(epilog=f"{SOURCE_KINDS} Without one, the usual places are searched.")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option(
    "--target",
    "targets",
    metavar="TABLE.COLUMN",
    multiple=True,
    help="A column to be predicted; may be repeated.",
)
@click.option("--dialect", metavar="NAME", help="The SQL dialect of .sql files, such as postgres.")
@click.option(
    "--csv",
    metavar="KEY=VALUE",
    multiple=True,
    help="A setting for CSV files, such as encoding=cp1252; may be repeated.",
)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="The file to create, or - for standard output.  [default: schemalint.toml]",
)
@click.option("--no-input", is_flag=True, help="Ask nothing, even on a terminal.")
@click.option(
    "--json-schema",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_json_schema,
    help="Print the config's JSON Schema, for an editor, and exit.",
)
def init(
    sources: tuple[str, ...],
    output: str | None,
    csv: tuple[str, ...],
    no_input: bool,
    **options: Any,
) -> None:
    """Write a first schemalint.toml. No file is overwritten."""
    from schemalint.api import setup
    from schemalint.cli.interview import TerminalInterviewer
    from schemalint.config.csv import parse_assignments

    prints = output == STANDARD_STREAM
    can_ask = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    made = setup.init(
        sources,
        output=None if prints else output,
        write=not prints,
        csv=parse_assignments(csv),
        ask=TerminalInterviewer() if can_ask and not no_input else None,
        **options,
    )
    if prints:
        click.echo(made.text.encode(), nl=False)  # TOML is UTF-8 in any locale
    else:
        _tell(made, is_piped=STANDARD_STREAM in sources)


def _tell(made: "Setup", *, is_piped: bool) -> None:
    from schemalint.reports.schema import schema_size
    from schemalint.reports.text import counted, printable

    lines = [f"Wrote {made.path}: {schema_size(made.schema)}, {counted(len(made.tasks), 'task')}."]
    if made.doubts:
        lines.append(f"Look at {counted(made.doubts, 'comment')} marked CHECK in it.")
    if made.schema.skipped:
        lines.append("Some things were not read, or are in doubt: schemalint schema lists them.")
    lines += [
        f"The URL's secret was left out: ${name} must hold the URL." for name in made.variables
    ]
    lines.append("Next, with the schema on standard input again:" if is_piped else "Next:")
    lines += [f"  {command}" for command in made.next_commands]
    click.echo("\n".join(map(printable, lines)))
