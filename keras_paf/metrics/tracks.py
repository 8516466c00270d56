"""MOTA, IDF1 and identity switches, by py-motmetrics."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from keras_paf.errors import InputError, blame
from keras_paf.files import PathLike
from keras_paf.inference.engines import Model
from keras_paf.poses import Poses
from keras_paf.results.formats import mot_rows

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
    **options: Any,
) -> dict[str, Any]:
    """Track a video, and score it against MOTChallenge text. Options are `track`'s."""
    from keras_paf.video import track

    return track_scores(read_mot(truth), track(video, model, **options), overlap)


def read_mot(path: PathLike) -> Boxes:
    """Ground truth in MOTChallenge's text. Rows whose seventh value is 0 are not to be scored."""
    boxes: Boxes = defaultdict(dict)
    with blame(path):
        for number, line in enumerate(Path(path).read_text("utf-8-sig").splitlines(), 1):
            if not (line := line.rstrip(",; \t").strip()):
                continue
            with blame(f"line {number}"):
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
    """Score `Poses` that have `ids` and `frame`. Boxes match from an IoU of `overlap`."""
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
