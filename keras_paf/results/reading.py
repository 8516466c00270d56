"""Reads a video's poses back from the JSON that `keras-paf predict` writes."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from keras_paf import skeletons
from keras_paf.core.errors import MALFORMED, InputError, abbreviate, error_context
from keras_paf.core.files import PathLike, read_json
from keras_paf.core.poses import Poses
from keras_paf.core.skeleton import Skeleton, checked_names
from keras_paf.labels.limbs import connect
from keras_paf.results.formats import from_dict

SAMPLED_PEOPLE = 500  # To derive limbs from.


def read_poses(path: PathLike, video: str | None, skeleton: Skeleton | None) -> Iterator[Poses]:
    first = None
    for entry in _entries(Path(path)):
        name = entry.get("file", "")
        if entry.get("frame") is None or video not in (None, name, PureWindowsPath(name).name):
            continue
        if first is None:
            first, skeleton = name, skeleton or _skeleton(entry["joints"], path)
        if name != first:
            raise InputError(f"it holds both {first} and {name}; choose one with video=")
        assert skeleton is not None
        if tuple(entry["joints"]) != skeleton.names:
            raise InputError("its joints are not the skeleton's")
        yield from_dict(entry, skeleton)
    if first is None:
        raise InputError(f"it holds no frames of {video or 'a video'}")


def nearest_video(path: PathLike, video: Path) -> tuple[str, bool]:
    """Which of the file's videos is meant, and whether it has that name. A sole one may not."""
    with error_context(path, *MALFORMED):
        entries = (entry for entry in _entries(Path(path)) if entry.get("frame") is not None)
        names = sorted({entry.get("file", "") for entry in entries})
        shared = [_shared_ending(name, str(video.absolute())) for name in names]
        if not names:
            raise InputError("it holds no frames of a video")
        if shared.count(max(shared)) > 1:
            raise InputError(f"it is unclear which of {abbreviate(names)} is {video}")
        return names[shared.index(max(shared))], max(shared) > 0


def _shared_ending(first: str, second: str) -> int:
    """How many parts two paths end with, since either may have been moved."""
    parts = zip(*(reversed(PureWindowsPath(one).parts) for one in (first, second)), strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], parts)))


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    """Both forms have an entry a line, so a long clip is never all in memory as Python's lists."""
    with path.open(encoding="utf-8-sig") as file:
        lines = ((number, line.strip(", \t\n")) for number, line in enumerate(file, 1))
        entries = ((number, line) for number, line in lines if line not in ("", "[", "]"))
        for count, (number, line) in enumerate(entries):
            if not count and not (line.startswith("{") and line.endswith("}")):
                yield from read_json(path)  # Another program has laid it out anew.
                return
            with error_context(f"line {number}"):
                entry = json.loads(line)
            yield entry


def _skeleton(joints: list[str], path: PathLike) -> Skeleton:
    names = checked_names(joints)
    for preset in skeletons.PRESETS.values():
        if preset.names == names:
            return preset
    people = (person["keypoints"] for entry in _entries(Path(path)) for person in entry["people"])
    sample = np.array(list(itertools.islice(people, SAMPLED_PEOPLE))).reshape(-1, len(names), 3)
    return Skeleton(names, connect(names, [], sample))
