"""Reading and writing JSON and YAML, bringing old formats up to date, and finding files."""

import json
import os
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any

from keras_paf.core.atomic import atomic
from keras_paf.core.errors import InputError, error_context, import_extra

type PathLike = str | os.PathLike[str]

type Parts = tuple[str, ...]  # Of a path.
type Content = dict[str, Any]


def read_json(path: PathLike) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: it is not valid JSON. {error}") from None


def read_yaml(path: PathLike) -> Any:
    yaml = import_extra("yaml")  # Only label files need it.

    with error_context(path, yaml.YAMLError):
        return yaml.safe_load(Path(path).read_bytes()) or {}


def write_json(path: PathLike, content: Any, indent: int | None = None) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(content, indent=indent, allow_nan=False) + "\n")


def serving_versions(folder: Path) -> dict[int, Path]:
    """The SavedModels of a serving folder, by number."""
    return {int(child.name): child for child in folder.glob("*") if child.name.isdecimal()}


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """Numbers count by their value, so that 2.png comes before 10.png."""

    def key(path: Path) -> list[Any]:
        parts = re.split(r"(\d+)", path.as_posix().casefold())
        return [int(part) if at % 2 else part for at, part in enumerate(parts)]

    return sorted(sorted(paths), key=key)


def folded(path: Path) -> Path:
    """Equal for names that macOS or Windows would take for the same."""
    return Path(unicodedata.normalize("NFC", os.path.abspath(path)).casefold())  # noqa: PTH100


def shared_parts(paths: Iterable[PurePath]) -> Parts:
    """The folder that holds all these absolute paths. Paths on two drives share no part."""
    shared = []
    for parts in zip(*(path.parts for path in paths), strict=False):
        if len(set(map(os.path.normcase, parts))) > 1:
            break
        shared.append(parts[0])
    return tuple(shared)


def name_below(root: Parts, path: PurePath) -> str:
    """A relative name for a path under `shared_parts`. With no root, its drive is a folder."""
    drive = re.findall(r"[^\\/:?]+", path.drive) if not root else []
    return "/".join([*drive, *path.parts[len(root) or 1 :]])


def walk(folder: PathLike) -> list[Path]:
    """The files in a folder and below it, in order. Hidden ones are passed over.

    Links are followed, but no folder is entered twice, and its real place is preferred.
    """
    files, seen, waiting, linked = [], set(), [Path(folder)], deque[Path]()
    while waiting or linked:
        current = waiting.pop() if waiting else linked.popleft()
        if not current.is_dir() or current.resolve() in seen:
            continue
        seen.add(current.resolve())
        with error_context(current):
            children = sorted(path for path in current.iterdir() if not path.name.startswith("."))
        for path in children:
            if not path.is_dir():
                files.append(path)
            elif not path.is_symlink():
                waiting.append(path)
            elif not current.resolve().is_relative_to(path.resolve()):  # Not a way back up.
                linked.append(path)
    return sorted(files)


def migrate(
    content: Content, current: int, steps: Sequence[Callable[[Content], Content]] = ()
) -> Content:
    """`content` in the current format. The first step takes version 1 to 2, and so on."""
    found = content["format_version"]
    if found not in range(1, current + 1):
        raise InputError(
            f"it has format version {found!r}, and this release reads up to {current}; "
            "upgrade keras_paf"
        )
    for version in range(int(found), current):
        content = steps[version - 1](content)
    return {**content, "format_version": current}
