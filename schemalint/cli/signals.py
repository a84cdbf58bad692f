"""Let Ctrl-C and a request to terminate end a run in order."""

import signal
import threading

# An engine may turn the KeyboardInterrupt into an error of its own, which a check may then excuse.
stopped = threading.Event()


def stop_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)


def raise_if_stopped() -> None:
    if stopped.is_set():
        raise KeyboardInterrupt


def _stop(*_: object) -> None:
    stopped.set()
    raise KeyboardInterrupt
