"""What an output may replace: never an input, and never unasked what someone may have edited."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from keras_paf.core.errors import InputError
from keras_paf.core.files import PathLike, folded

SIGNATURE = "keras_paf"  # In our pictures and videos, to tell them from a user's own.


def require_replaceable(
    path: PathLike | None, overwrite: bool, is_own: Callable[[Path], bool] | None = None
) -> None:
    """Refuse to replace a file that may hold the user's work. With no `is_own`, any may.

    Text has no such test, since an edited table starts just as it did before.
    """
    if overwrite or path is None or not Path(path).is_file() or not Path(path).stat().st_size:
        return
    if not is_own or not is_own(Path(path)):
        raise InputError(
            f"{path}: it exists; choose another name, or pass --overwrite (overwrite=True in "
            "Python) to replace it"
        )


def protect_inputs(inputs: Iterable[PathLike], outputs: Iterable[PathLike | None]) -> None:
    """Refuse outputs that would replace an input, or each other."""
    taken = {_identity(path): "is also an input" for path in inputs}
    for output in filter(None, outputs):
        identity = _identity(output)
        if identity in taken:
            raise InputError(f"{output}: it {taken[identity]}; choose another place for the output")
        taken[identity] = "would be written twice"


def _identity(path: PathLike) -> object:
    """Equal for two names of one file, through links and case-blind file systems."""
    path = Path(path).resolve()
    if path.exists() and (status := path.stat()).st_ino:  # Some network drives give 0 for all.
        return status.st_dev, status.st_ino
    return folded(path) if sys.platform == "darwin" else path  # Windows paths fold by themselves.
