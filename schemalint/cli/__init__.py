"""The command line. Commands import what they need when they run, so --help is immediate."""

import gc
import os

from schemalint.cli.group import main
from schemalint.cli.signals import stop_on_signals

__all__ = ["main", "run"]


def run() -> None:
    """The program: `main`, in a process that is tuned for one short run."""
    # Imports and parsing make many objects and free few, so frequent collections find nothing.
    gc.set_threshold(2_000_000)
    # numpy starts a thread for each core as it loads, and they spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    stop_on_signals()
    try:
        main(prog_name="schemalint")
    finally:
        gc.freeze()  # spares the collections at shutdown
