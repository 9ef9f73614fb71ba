"""Termination signals as exceptions, so that a command removes its temporary files before it exits."""

import math
import signal
import sys
import time
from typing import Any

TERMINATION_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
CLEANUP_SECONDS = 1.0  # a repeated signal within this time does not interrupt the cleanup
RETRY_SECONDS = 0.001


def install_signal_handlers() -> None:
    """Raise `KeyboardInterrupt` on SIGINT, and `SystemExit(128 + number)` on SIGTERM and SIGHUP.

    A signal that the parent process ignores, as `nohup` does, stays ignored.
    """
    last_signal_time = -math.inf
    exception: BaseException | None = None
    previous_hook = sys.unraisablehook

    def handle_signal(number: int, _frame: object) -> None:
        nonlocal last_signal_time, exception
        if time.monotonic() - last_signal_time < CLEANUP_SECONDS:
            return
        last_signal_time = time.monotonic()
        exception = KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
        raise exception

    def raise_again(_number: int, _frame: object) -> None:
        assert exception is not None
        raise exception

    def handle_unraisable(unraisable: Any) -> None:
        # Python discards an exception that is raised in a finalizer or in a callback from C.
        if exception is not None and unraisable.exc_value is exception:
            signal.signal(signal.SIGALRM, raise_again)
            signal.setitimer(signal.ITIMER_REAL, RETRY_SECONDS)
        else:
            previous_hook(unraisable)

    for name in TERMINATION_SIGNALS:
        if hasattr(signal, name) and signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:
            signal.signal(signal.Signals[name], handle_signal)
    sys.unraisablehook = handle_unraisable
