"""The package's errors: attaching a file's name to one, checking options, and missing libraries."""

import importlib
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from types import ModuleType
from typing import TextIO

LONGEST_CAUSE = 600  # Some libraries put the whole input in their message.
BIDI_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


class InputError(ValueError):
    """A file, array or option can't be used. The message names it and the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class Note(UserWarning):
    """Something in the input that changes what the results mean."""


class TrainingDiverged(RuntimeError):
    """The loss stopped being a number."""


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on, which a file's name may hold."""
    return "".join(
        repr(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cs") or character in BIDI_CONTROLS
        else character
        for character in text
    )


def print_text(text: str, stream: TextIO | None = None) -> None:
    """Print a line that holds users' names, spelling out what a Windows code page lacks too."""
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    line = printable(text).encode(encoding, "backslashreplace").decode(encoding)
    print(line, file=stream, flush=True)


@contextmanager
def error_context(subject: object, *also: type[Exception]) -> Iterator[None]:
    """Turn what goes wrong while reading `subject` into one InputError that names it."""
    expected: tuple[type[Exception], ...] = (OSError, ValueError, *also)
    try:
        yield
    except expected as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if isinstance(error, KeyError):
            cause = f"{cause} is missing"
        if isinstance(error, UnicodeDecodeError):
            cause = "it is not UTF-8 text; save it as UTF-8"
        cause = " ".join(cause.removeprefix(printable(f"{subject}: ")).splitlines())[:LONGEST_CAUSE]
        raise InputError(f"{subject}: {cause}") from error


# What indexing into parsed JSON or YAML raises when it has another shape than expected.
MALFORMED = (LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def require_number(**options: object) -> None:
    """Each is a number, or None. So for the checks below."""
    for name, value in options.items():
        if value is not None and (isinstance(value, bool) or not isinstance(value, Real)):
            raise InputError(f"{name} must be a number, not {value!r}")


def require_positive(**options: float | None) -> None:
    require_number(**options)
    for name, value in options.items():
        if value is not None and not value > 0:
            raise InputError(f"{name} must be above 0, not {value}")


def require_count(**options: int | None) -> None:
    require_positive(**options)
    for name, value in options.items():
        if value is not None and not isinstance(value, Integral):
            raise InputError(f"{name} must be a whole number, not {value!r}")


def require_flag(**options: object) -> None:
    for name, value in options.items():
        if value not in (None, True, False):
            raise InputError(f"{name} must be True or False, not {value!r}")


def abbreviate(names: Sequence[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def import_extra(module: str, extra: str = "") -> ModuleType:
    """Import a module, or say which extra brings it. With none, the small install lacks it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}; {how_to_install(extra)}") from None


def how_to_install(extra: str = "") -> str:
    if not extra:
        return "in the clone of keras_paf, run: pip install ."
    return f'in the clone of keras_paf, use `uv run --extra {extra}` or `pip install ".[{extra}]"`'
