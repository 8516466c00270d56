"""What the commands print, and how they are ended.

Users' names stay text, and a reader that has left stops no work. Ctrl-C, `kill` and a closed
terminal all end a command in the same way.
"""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from keras_paf.core.errors import Note, print_text

ENDINGS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def say(text: object = "") -> None:
    _write(sys.stdout, str(text))


def complain(error: object) -> None:
    if isinstance(error, OSError) and error.filename:
        error = f"{error.filename}: {error.strerror}"
    _write(sys.stderr, f"keras-paf: {error}")


@contextmanager
def noting(subject: object) -> Iterator[None]:
    """Within this, a warning is one line about `subject`."""
    with warnings.catch_warnings(action="always", category=Note):
        warnings.showwarning = lambda message, *_: complain(f"{subject}: {message}")
        yield


def silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _write(stream: TextIO, text: str) -> None:
    try:
        print_text(text, stream)
    except OSError:  # As after `| head`, or once the terminal is closed.
        silence(stream)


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
