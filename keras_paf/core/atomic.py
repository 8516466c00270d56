"""Outputs that appear whole or not at all."""

import functools
import itertools
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keras_paf.core.errors import InputError

SCRATCH = ".partial-"
LOCK = ".lock"


@contextmanager
def atomic(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path for a file, and rename it to `target` on success."""
    given = Path(target)
    if given.exists() and not given.is_file():
        raise InputError(f"{given}: it is a folder, device or pipe; name a regular file")
    target = given.resolve()
    mode = stat.S_IMODE(target.stat().st_mode) if target.is_file() else None
    with scratch_in(target.parent, given, target.suffix) as scratch:
        if mode is not None:  # From the start, so that a private file's new content stays private.
            scratch.touch(mode | stat.S_IRUSR | stat.S_IWUSR)
        yield scratch
        if mode is not None:
            scratch.chmod(mode)
        try:
            scratch.replace(target)
        except OSError as error:  # Windows refuses while the old file is open, as in Excel.
            kept = scratch.rename(_free_name(target))
            cause = f"it can't be replaced ({error.strerror}), so the result is in {kept}"
            raise OSError(error.errno, cause, str(given)) from error


def _free_name(taken: Path) -> Path:
    names = (taken.with_stem(f"{taken.stem}-{number}") for number in itertools.count(2))
    return next(name for name in names if not name.exists(follow_symlinks=False))


@contextmanager
def atomic_contents(folder: Path, last: str) -> Iterator[Path]:
    """Yield a scratch folder, and move its files into `folder` on success, `last` at the end.

    The folder itself is never replaced, since it may be a mount point.
    """
    with scratch_in(folder, folder) as scratch:
        scratch.mkdir()
        yield scratch
        for file in sorted(scratch.iterdir(), key=lambda file: file.name == last):
            file.replace(folder / file.name)


@contextmanager
def scratch_in(folder: Path, output: Path, suffix: str = "") -> Iterator[Path]:
    """Yield an unused path, and delete what is left there. Failures are named after `output`.

    Folders that were made for it are removed if they end up empty.
    """
    import filelock  # Slow to import, and only writing needs it.

    scratch = folder / f"{SCRATCH}{uuid.uuid4().hex[:12]}{suffix}"
    made = list(itertools.takewhile(lambda one: not one.exists(), (folder, *folder.parents)))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _clear_once(folder)
        # The lock tells other runs that this scratch is alive.
        with filelock.FileLock(f"{scratch}{LOCK}"):
            yield scratch
    except OSError as error:
        if error.errno and (not error.filename or SCRATCH in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(output)) from error
        raise
    finally:
        _remove(scratch)
        for one in made:
            with suppress(OSError):
                one.rmdir()


def clear_scratch(folder: Path) -> None:
    """Delete the scratch that killed runs left in a folder."""
    import filelock

    for scratch in folder.glob(SCRATCH + "[0-9a-f]" * 12 + "*"):
        if scratch.suffix != LOCK:
            with suppress(OSError), filelock.FileLock(f"{scratch}{LOCK}", timeout=0):
                _remove(scratch)


_clear_once = functools.lru_cache(maxsize=1024)(clear_scratch)  # A folder may get many files.


def _remove(scratch: Path) -> None:
    if scratch.is_dir():
        shutil.rmtree(scratch)
    for path in (scratch, Path(f"{scratch}{LOCK}")):
        with suppress(OSError):
            path.unlink()
