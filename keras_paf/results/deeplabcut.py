"""DeepLabCut's CSV of predictions, which movement, SimBA and keypoint-MoSeq read."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from keras_paf.core.errors import InputError
from keras_paf.core.overwriting import SIGNATURE
from keras_paf.core.poses import Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.results.formats import as_text, require_little_padding, rounded

# pandas takes a first row with no value for the index's name, and drops it.
MISSING = ",,,0"


@contextmanager
def table(file: TextIO, skeleton: Skeleton) -> Iterator[Callable[[Poses, str], None]]:
    """The header names every individual, so the rows wait until the end."""
    frames: dict[int, tuple[list[int], np.ndarray]] = {}
    seen, sightings = set[int](), 0

    def write(poses: Poses, name: str) -> None:
        nonlocal sightings
        if poses.frame is None or poses.ids is None:
            raise InputError("DeepLabCut's CSV is for the frames of a video")
        frames[poses.frame] = poses.ids.tolist(), poses.keypoints
        seen.update(poses.ids.tolist())
        sightings += len(poses)
        way_round = "pass --max-people or --follow, or use --csv, which has a row for each sighting"
        require_little_padding(poses.frame + 1, len(seen), sightings, len(skeleton), way_round)

    yield write
    ids = sorted(seen) or [1]
    columns = [
        (SIGNATURE, f"individual{identity}", as_text(joint), part)
        for identity in ids
        for joint in skeleton.names
        for part in ("x", "y", "likelihood")
    ]
    headings = "scorer", "individuals", "bodyparts", "coords"
    for heading, cells in zip(headings, zip(*columns, strict=True), strict=True):
        if heading != "individuals" or len(ids) > 1:  # One animal has the simpler form.
            csv.writer(file, lineterminator="\n").writerow([heading, *cells])
    absent = MISSING * len(skeleton)
    for frame in range(max(frames, default=-1) + 1):  # Readers take a row's place for its frame.
        cells_of = dict(zip(*frames.get(frame, ([], [])), strict=True))
        row = (_cells(cells_of[one]) if one in cells_of else absent for one in ids)
        file.write(f"{frame}{''.join(row)}\n")


def _cells(keypoints: np.ndarray) -> str:
    return "".join(f",{x},{y},{score}" if score else MISSING for x, y, score in rounded(keypoints))
