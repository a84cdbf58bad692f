"""Makes `python -m schemalint` the same as `schemalint`."""

from schemalint.cli import main

main(prog_name="schemalint")
