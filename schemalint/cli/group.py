"""The group of commands, and the one place where an error becomes an exit status."""

import errno
import os
from typing import Any

import click

from schemalint import __version__
from schemalint.cli.commands.audit import audit
from schemalint.cli.commands.check import check
from schemalint.cli.commands.explain import explain
from schemalint.cli.commands.fix import fix
from schemalint.cli.commands.init import init
from schemalint.cli.commands.schema import schema
from schemalint.cli.commands.stress import stress
from schemalint.cli.options import SOURCE_HELP
from schemalint.cli.signals import stopped
from schemalint.disclosure import without_passwords
from schemalint.errors import SchemalintError
from schemalint.reports.text import printable

FAILED = 2
DEBUG_VARIABLE = "SCHEMALINT_DEBUG"


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in order of use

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


@click.group(
    cls=Commands,
    epilog=SOURCE_HELP,
    commands=[init, check, audit, fix, stress, schema, explain],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="schemalint")
def main() -> None:
    """Find the columns of a relational database that give a prediction target away.

    \b
    Start with:
      schemalint check schema.sql --target orders.returned
      schemalint init schema.sql data/

    \b
    Exit status:
      0  nothing at warning or above
      1  findings
      2  the job could not be done
    """
