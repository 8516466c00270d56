"""Outputs that appear whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from keras_paf.core.errors import InputError, error_context

PathLike = str | os.PathLike[str]

# In the metadata of the pictures and videos that we write, which tells them from a user's own.
SIGNATURE = "keras_paf"


@contextmanager
def atomic(target: PathLike) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and rename it to `target` on success."""
    given = Path(target)
    if given.exists() and not (given.is_file() or given.is_dir()):
        raise InputError(f"{given}: it is a device or pipe; name a regular file")
    target = given.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if str(error.filename) == str(scratch):  # The user has never heard of the scratch name.
            raise OSError(error.errno, error.strerror, str(given)) from error
        raise
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def read_json(path: PathLike) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: it is not valid JSON. {error}") from None


def read_yaml(path: PathLike) -> Any:
    import yaml  # Only label files need it.

    with error_context(path, yaml.YAMLError):
        return yaml.safe_load(Path(path).read_bytes()) or {}


def write_json(path: PathLike, content: Any, indent: int | None = None) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(content, indent=indent, allow_nan=False) + "\n")


def version_numbers(folder: Path) -> list[int]:
    """Of the SavedModels in a serving folder."""
    return [int(child.name) for child in folder.glob("*") if child.name.isdecimal()]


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
    if not path.exists():
        return path
    status = path.stat()
    return status.st_dev, status.st_ino
