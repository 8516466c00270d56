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
from keras_paf.core.overwriting import require_replaceable
from keras_paf.core.poses import FILLED_SCORE, Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.core.suffixes import require_file_name
from keras_paf.results import angles, coco_labels, deeplabcut, formats
from keras_paf.results.formats import as_text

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
        overwrite: Replace the file if it exists.

    Yields:
        `write(poses, file_name)`, to call for each photo or frame.

    Raises:
        InputError: `kind` is unknown, or `path` exists or has another format's suffix.
    """
    if kind not in TABLES:
        raise InputError(f"kind is one of {', '.join(TABLES)}, not {kind!r}")
    check_table(path, kind, overwrite)
    # Excel needs the mark to read UTF-8.
    encoding = "utf-8-sig" if kind in ("csv", "angles") else "utf-8"
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
        TABLES[kind](file, skeleton) as write,
    ):
        yield write


def check_table(path: PathLike, kind: str, overwrite: bool) -> None:
    require_file_name(path, *SUFFIXES.get(kind, [".csv"]))
    require_replaceable(path, overwrite)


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


TABLES = {
    "json": _json,
    "jsonl": _json_lines,
    "csv": _csv,
    "mot": _mot,
    "angles": _angles,
    "deeplabcut": deeplabcut.table,
    "coco": coco_labels.table,
}
SUFFIXES = {
    "json": [".json"],
    "jsonl": [".jsonl", ".ndjson", ".json"],
    "mot": [".txt", ".csv", ".mot"],
    "coco": [".json"],
}
