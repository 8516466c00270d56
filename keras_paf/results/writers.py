"""Files that grow by a photo or frame at a time, and appear when they are closed."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from keras_paf.core.atomic import atomic
from keras_paf.core.errors import InputError
from keras_paf.core.files import PathLike
from keras_paf.core.overwriting import require_replaceable
from keras_paf.core.poses import Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.core.suffixes import require_file_name
from keras_paf.results import coco_labels, deeplabcut, formats
from keras_paf.results.angle_tables import angles_table, repetitions_table
from keras_paf.results.repetitions import Repetition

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
    with _open_text(path, kind, overwrite) as file, TABLES[kind](file, skeleton) as write:
        yield write


@contextmanager
def open_repetitions(
    path: PathLike, overwrite: bool = False
) -> Iterator[Callable[[Iterable[Repetition], str], None]]:
    """Write a CSV file of repetitions, which appears when the `with` block ends.

    Yields:
        `write(repetitions, file_name)`, to call for each clip.

    Raises:
        InputError: As for `open_table`.
    """
    with _open_text(path, "csv", overwrite) as file, repetitions_table(file) as write:
        yield write


def write_rows(path: PathLike, rows: Sequence[Mapping[str, Any]], overwrite: bool) -> None:
    """A CSV file whose columns are the rows' keys."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return formats.rounded(value)
        return formats.as_text(value) if isinstance(value, str) else value

    with _open_text(path, "csv", overwrite) as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerows(map(cell, row) for row in (rows[0], *(row.values() for row in rows)))


@contextmanager
def _open_text(path: PathLike, kind: str, overwrite: bool) -> Iterator[TextIO]:
    check_table(path, kind, overwrite)
    # Excel needs the mark to read UTF-8.
    encoding = "utf-8-sig" if kind in ("csv", "angles") else "utf-8"
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        yield file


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


TABLES = {
    "json": _json,
    "jsonl": _json_lines,
    "csv": _csv,
    "mot": _mot,
    "angles": angles_table,
    "deeplabcut": deeplabcut.table,
    "coco": coco_labels.table,
}
SUFFIXES = {
    "json": [".json"],
    "jsonl": [".jsonl", ".ndjson", ".json"],
    "mot": [".txt", ".csv", ".mot"],
    "coco": [".json"],
}
