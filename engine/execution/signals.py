"""Defers Ctrl-C until the scheduler is between two steps."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def defer_keyboard_interrupt(stop_event: threading.Event) -> Iterator[None]:
    """Set `stop_event` on the first SIGINT and raise on exit. A second SIGINT raises immediately.

    A `KeyboardInterrupt` at an arbitrary point can leave a lock acquired and deadlock a worker.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def handle_signal(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop_event.set()

    signal.signal(signal.SIGINT, handle_signal)
    try:
        yield
    finally:
        # The default handler is already installed only if `handle_signal` has run.
        if signal.signal(signal.SIGINT, signal.default_int_handler) is signal.default_int_handler:
            raise KeyboardInterrupt from None
