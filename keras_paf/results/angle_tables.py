"""CSV files of angles and of repetitions."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import numpy as np

from keras_paf.core.body import Body
from keras_paf.core.facing import facing_of
from keras_paf.core.flexion import flexion_names, flexion_of
from keras_paf.core.poses import FILLED_SCORE, Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.results import angles
from keras_paf.results.formats import as_text, rounded
from keras_paf.results.repetitions import Repetition, numbered
from keras_paf.results.sightings import Recording

ROWS_AT_ONCE = 10_000


@contextmanager
def angles_table(file: TextIO, skeleton: Skeleton) -> Iterator[Callable[[Poses, str], None]]:
    """A clip's rows are written when it ends, since the facing is judged over all of it."""
    table, triples = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC), angles.resolve(skeleton)
    signed, joints = (
        flexion_names(skeleton.names),
        np.array([*triples.values()], int).reshape(-1, 3),
    )
    plain_columns = (as_text(f"{name}_angle") for name in triples)
    signed_columns = (f"{name}_flexion" for name in signed)
    table.writerow(
        ["file", "frame", "time", "id", *plain_columns, "filled", "segment", *signed_columns]
    )
    clip, clip_name = Recording(), ""

    def write_rows(keypoints: np.ndarray, facing: np.ndarray, labels: Iterable[tuple]) -> None:
        body = Body(keypoints, skeleton.names)
        flexion = np.reshape([flexion_of(body, name, facing) for name in signed], (-1, len(facing)))
        filled = (keypoints[:, joints, 2] == FILLED_SCORE).any((1, 2)).astype(int).tolist()
        values = _cells(angles.measure(keypoints, joints)), filled, _cells(flexion.T)
        for (*place, segment), plain, is_filled, bends in zip(labels, *values, strict=True):
            table.writerow([*place, *plain, is_filled, segment, *bends])

    def end_clip() -> None:
        nonlocal clip
        ended, clip = clip, Recording()
        if not ended.ids:
            return
        seen = ended.sightings()
        columns = np.asarray(ended.frames)[seen.frames], seen.times, seen.ids, seen.segments
        for start in range(0, len(seen.ids), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            places = zip(*(column[rows].tolist() for column in columns), strict=True)
            labels = ((as_text(clip_name), *place) for place in places)
            write_rows(seen.keypoints[rows], seen.facing[rows], labels)

    def write(poses: Poses, name: str) -> None:
        nonlocal clip_name
        is_frame = poses.ids is not None and poses.time is not None
        if not (is_frame and name == clip_name and clip.goes_on_to(poses)):
            end_clip()
        if is_frame:
            clip.add(poses)
            clip_name = name
        elif len(poses):
            labels = (
                (as_text(name), poses.frame, poses.time, one.id, one.segment) for one in poses
            )
            write_rows(poses.keypoints, facing_of(Body(poses.keypoints, skeleton.names)), labels)

    yield write
    end_clip()


@contextmanager
def repetitions_table(file: TextIO) -> Iterator[Callable[[Iterable[Repetition], str], None]]:
    table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(["file", *Repetition._fields, "number"])

    def write(repetitions: Iterable[Repetition], name: str) -> None:
        for number, (identity, *figures, angle, measure) in numbered(repetitions):
            row = identity, *rounded(figures), as_text(angle), measure, number
            table.writerow([as_text(name), *row])

    yield write


def _cells(values: np.ndarray) -> list[list[Any]]:
    return [["" if math.isnan(one) else one for one in row] for row in rounded(values)]
