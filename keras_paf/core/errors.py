"""The package's errors, and the way to attach a file's name to one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

LONGEST_CAUSE = 600  # Some libraries put the whole input in their message.


class InputError(ValueError):
    """A file, array or option can't be used. The message names it and the cause."""


class TrainingDiverged(RuntimeError):
    """The loss stopped being a number."""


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
        cause = cause.removeprefix(f"{subject}: ")[:LONGEST_CAUSE]
        raise InputError(f"{subject}: {cause}") from error


# What indexing into parsed JSON or YAML raises when it has another shape than expected.
MALFORMED = (LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def require_positive(**options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not value > 0:
            raise InputError(f"{name} must be above 0, not {value}")


def abbreviate(names: Sequence[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more
