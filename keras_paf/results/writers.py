"""Files that grow by a photo or frame at a time, and appear when they are closed."""

import csv
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from keras_paf.core.atomic import atomic
from keras_paf.core.errors import InputError
from keras_paf.core.files import PathLike
from keras_paf.core.overwriting import SIGNATURE, require_replaceable, starts_like
from keras_paf.core.poses import FILLED_SCORE, Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.results import angles, coco_labels, formats
from keras_paf.results.formats import as_text, rounded

type Write = Callable[[Poses, str], object]


@contextmanager
def open_table(
    path: PathLike, kind: str, skeleton: Skeleton, overwrite: bool = False
) -> Iterator[Write]:
    """Write a results file, which appears when the `with` block ends.

    Args:
        path: The file to write.
        kind: "json", "jsonl", "csv", "mot", "angles", "deeplabcut" or "coco".
        skeleton: That of the poses to come.
        overwrite: Replace a file that is not an earlier one of this kind.

    Yields:
        `write(poses, file_name)`, to call for each photo or frame.

    Raises:
        InputError: `kind` is unknown, or `path` holds something else.
    """
    if kind not in TABLES:
        raise InputError(f"kind is one of {', '.join(TABLES)}, not {kind!r}")
    require_replaceable(path, IS_OWN.get(kind), overwrite)
    encoding = (
        "utf-8-sig" if kind in ("csv", "angles") else "utf-8"
    )  # Excel needs the mark to read UTF-8.
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
        TABLES[kind](file, skeleton) as write,
    ):
        yield write


@contextmanager
def _json(file: TextIO, skeleton: Skeleton) -> Iterator[Write]:
    separator = ""

    def write(poses: Poses, name: str) -> None:
        nonlocal separator
        file.write(f"{separator}\n{json.dumps(formats.to_dict(poses, name))}")
        separator = ","

    file.write("[")
    yield write
    file.write("\n]\n")


@contextmanager
def _json_lines(file: TextIO, skeleton: Skeleton) -> Iterator[Write]:
    yield lambda poses, name: file.write(json.dumps(formats.to_dict(poses, name)) + "\n")


@contextmanager
def _csv(file: TextIO, skeleton: Skeleton) -> Iterator[Write]:
    # Quoted, a name stays one cell in a spreadsheet that splits at semicolons.
    table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(formats.csv_header(skeleton))
    yield lambda poses, name: table.writerows(formats.csv_rows(poses, name))


@contextmanager
def _mot(file: TextIO, skeleton: Skeleton) -> Iterator[Write]:
    table = csv.writer(file, lineterminator="\n")
    yield lambda poses, name: table.writerows(formats.mot_rows(poses))


@contextmanager
def _angles(file: TextIO, skeleton: Skeleton) -> Iterator[Write]:
    table, triples = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC), angles.resolve(skeleton)
    names = (formats.as_text(f"{name}_angle") for name in triples)
    table.writerow(["file", "frame", "time", "id", *names, "filled", "segment"])
    joints = np.array(list(triples.values()), int).reshape(-1, 3)

    def write(poses: Poses, name: str) -> None:
        measured = angles.measure(poses.keypoints, joints)
        for pose, row in zip(poses, formats.rounded(measured), strict=True):
            cells = ("" if math.isnan(angle) else angle for angle in row)
            marks = int(FILLED_SCORE in pose.keypoints[joints, 2]), pose.segment
            table.writerow([as_text(name), poses.frame, poses.time, pose.id, *cells, *marks])

    yield write


@contextmanager
def _deeplabcut_table(file: TextIO, skeleton: Skeleton) -> Iterator[Callable[[Poses, str], None]]:
    """DeepLabCut's CSV of predictions, which movement, SimBA and keypoint-MoSeq read.

    The header names every individual, so the rows wait until the end.
    """
    frames: dict[int, tuple[list[int], np.ndarray]] = {}

    def write(poses: Poses, name: str) -> None:
        if poses.frame is None or poses.ids is None:
            raise InputError("DeepLabCut's CSV is for the frames of a video")
        frames[poses.frame] = poses.ids.tolist(), poses.keypoints

    yield write
    ids = sorted({identity for present, _ in frames.values() for identity in present}) or [1]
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
    absent = "," * 3 * len(skeleton)
    for frame in range(max(frames, default=-1) + 1):  # Readers take a row's place for its frame.
        cells_of = dict(zip(*frames.get(frame, ([], [])), strict=True))
        row = (_cells(cells_of[one]) if one in cells_of else absent for one in ids)
        file.write(f"{frame}{''.join(row)}\n")


def _cells(keypoints: np.ndarray) -> str:
    return "".join(f",{x},{y},{score}" if score else ",,,0" for x, y, score in rounded(keypoints))


TABLES = {
    "json": _json,
    "jsonl": _json_lines,
    "csv": _csv,
    "mot": _mot,
    "angles": _angles,
    "deeplabcut": _deeplabcut_table,
    "coco": coco_labels.table,
}

_ENTRY = r'\{"format_version": \d+, [^\n]*?"joints": \['
# MOTChallenge text has no entry: the truth looks just like a tracker's result.
IS_OWN = {
    "json": starts_like(rf"\[\n({_ENTRY}|\]\n\Z)"),
    "jsonl": starts_like(_ENTRY),
    "csv": starts_like('\ufeff"file","frame","time","id","score","left",'),
    "angles": starts_like(
        '\ufeff"file","frame","time","id","[^\n]*_angle"(,"filled","segment")?\r\n'
    ),
    "deeplabcut": starts_like(f"scorer,{SIGNATURE},"),
    "coco": coco_labels.is_uncorrected,
}
