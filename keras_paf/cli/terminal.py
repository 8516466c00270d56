"""What the commands print. Users' names stay text, and a reader that has left stops no work."""

import os
import sys
from typing import TextIO

from keras_paf.core.errors import printable


def say(text: object = "") -> None:
    _write(sys.stdout, str(text))


def complain(error: object) -> None:
    if isinstance(error, OSError) and error.filename:
        error = f"{error.filename}: {error.strerror}"
    _write(sys.stderr, f"keras-paf: {error}")


def silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _write(stream: TextIO, text: str) -> None:
    try:
        print(printable(text), file=stream, flush=True)
    except OSError:  # As after `| head`, or once the terminal is closed.
        silence(stream)
