"""Makes `python -m schemalint` the same as `schemalint`."""

from schemalint.cli import run

run()
