"""Time a command in a process of its own, as a user runs it."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from tempfile import TemporaryFile
from threading import TIMEOUT_MAX, Timer


@dataclass(frozen=True)
class Timed:
    wall: float  # seconds
    cpu: float
    peak_gb: float
    stdout: str
    stderr: str


def timed_python(*arguments: object, timeout: float = TIMEOUT_MAX) -> Timed:
    """Run this Python. Status 1 means findings; a worse one ends the benchmark with its message."""
    with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=out, stderr=err)
        timer = Timer(timeout, process.terminate)
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)  # the usage of this one child
        finally:
            timer.cancel()
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        stdout, stderr = out.read(), err.read()
    if wall >= timeout:
        raise subprocess.TimeoutExpired(process.args, timeout)
    if process.returncode not in (0, 1) or not stdout:
        sys.exit(stderr or f"The command ended with status {process.returncode}.")
    return Timed(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20, stdout, stderr)


def timed_schemalint(*arguments: object) -> Timed:
    return timed_python("-m", "schemalint", *arguments)
