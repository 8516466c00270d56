"""Ctrl-C, `kill` and a closed terminal all end a command in the same way."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ENDINGS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.exit_status = 128 + number


def interrupt(number: int) -> None:
    raise Interrupted(number)


@contextmanager
def handling_endings(handler: Callable[[int], None]) -> Iterator[None]:
    """Signals that are being ignored, as under nohup, stay so."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in ENDINGS:
            if signal.getsignal(number) != signal.SIG_IGN:
                before[number] = signal.signal(number, lambda number, _: handler(number))
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)
