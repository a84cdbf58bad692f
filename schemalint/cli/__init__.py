"""The command line. Commands import what they need when they run, so --help is immediate."""

from schemalint.cli.commands import main

__all__ = ["main"]
