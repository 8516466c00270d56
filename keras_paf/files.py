"""Outputs that appear whole or not at all."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from keras_paf.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(target: PathLike) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and rename it to `target` on success."""
    target = Path(target).resolve()
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise InputError(f"{target}: it is a device or pipe; name a regular file")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_bytes())


def write_json(path: PathLike, content: Any, indent: int | None = None) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(content, indent=indent, allow_nan=False) + "\n")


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
