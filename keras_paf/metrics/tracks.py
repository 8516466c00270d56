"""MOTA, IDF1 and identity switches, by py-motmetrics."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from pycocotools import mask as coco_mask

from keras_paf.core.errors import InputError, error_context
from keras_paf.core.files import PathLike
from keras_paf.core.poses import Poses
from keras_paf.inference.pairing import Model
from keras_paf.results.formats import mot_rows

if TYPE_CHECKING:
    from keras_paf.video.tracking import TrackOptions

# Boxes around joints are tighter than boxes around bodies, so the usual 0.5 would be unfair.
OVERLAP = 0.3
NAMES = {"MOTA": "mota", "IDF1": "idf1", "identity_switches": "num_switches"}

# By frame (from 1), by identity: left, top, width and height.
Boxes = dict[int, dict[int, list[float]]]


def evaluate_tracks(
    truth: PathLike,
    video: PathLike,
    model: Model = None,
    *,
    overlap: float = OVERLAP,
    **options: "Unpack[TrackOptions]",
) -> dict[str, Any]:
    """Track a video, and score the tracks.

    Args:
        truth: MOTChallenge text.
        video: The file that it labels.
        model: As for `Predictor`.
        overlap: The least IoU at which two boxes match.
        **options: Those of `track`.

    Returns:
        "MOTA", "IDF1" and "identity_switches".

    Raises:
        InputError: A file can't be read, or py-motmetrics is not installed.
    """
    from keras_paf.video import track  # Scoring photos need not wait for the decoder.

    return track_scores(read_mot(truth), track(video, model, **options), overlap)


def read_mot(path: PathLike) -> Boxes:
    """Ground truth in MOTChallenge's text. Rows whose seventh value is 0 are not to be scored."""
    boxes: Boxes = defaultdict(dict)
    with error_context(path):
        for number, line in enumerate(Path(path).read_text("utf-8-sig").splitlines(), 1):
            if not (line := line.rstrip(",; \t").strip()):
                continue
            with error_context(f"line {number}"):
                row = [float(cell.strip('"')) for cell in re.split(r"\s*[,;]\s*|\s+", line)]
                if len(row) < 6 or not np.isfinite(row).all() or row[0] < 1 or min(row[4:6]) < 0:
                    raise InputError("a row starts: frame (from 1), id, left, top, width, height")
                if int(row[1]) in boxes[int(row[0])]:
                    raise InputError(f"frame {row[0]:g} already has id {row[1]:g}")
                if row[6:7] != [0]:
                    boxes[int(row[0])][int(row[1])] = row[2:6]
        if not any(boxes.values()):
            raise InputError("it has no boxes")
    return dict(boxes)


def track_scores(
    truth: Boxes, tracked: Iterable[Poses], overlap: float = OVERLAP
) -> dict[str, Any]:
    """Score tracks that have already been made.

    Args:
        truth: From `read_mot`.
        tracked: `Poses` that have `ids` and `frame`.
        overlap: The least IoU at which two boxes match.

    Returns:
        "MOTA", "IDF1" and "identity_switches".

    Raises:
        InputError: `overlap` is out of range, or py-motmetrics is not installed.
    """
    try:
        import motmetrics
    except ImportError:
        raise InputError("scoring tracks needs py-motmetrics: pip install motmetrics") from None
    if not 0 < overlap <= 1:
        raise InputError(f"overlap must be above 0 and at most 1, not {overlap}")

    found: Boxes = defaultdict(dict)
    for frame, identity, *box in (row[:6] for poses in tracked for row in mot_rows(poses)):
        found[frame][identity] = box
    events = motmetrics.MOTAccumulator()
    for frame in sorted(truth.keys() | found.keys()):
        wanted, given = truth.get(frame, {}), found[frame]
        iou = np.array(coco_mask.iou([*wanted.values()], [*given.values()], [0] * len(given)))
        events.update(list(wanted), list(given), np.where(iou >= overlap, 1 - iou, np.nan), frame)
    scores = motmetrics.metrics.create().compute(
        events, metrics=NAMES.values(), return_dataframe=False
    )
    return {name: np.asarray(scores[theirs]).item() for name, theirs in NAMES.items()}
