"""Which frames the PAF network must search, whoever is in them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from keras_paf.media.frames import Frame

LONGEST_STEP = 0.09  # Seconds between frames. In more, people move too far to be only followed.
CUT_LEVELS = 20  # The mean change of a thumbnail's values that counts as another scene.
THUMBNAIL = (16, 12)
TIME_ERROR = 1e-3  # Files round their times.


class Shot(NamedTuple):
    """A frame, whether it shows another scene than the one before, and whether to search it."""

    frame: Frame
    is_cut: bool
    is_due: bool


def schedule(frames: Iterable[Frame], search_every: float) -> Iterator[Shot]:
    """A search is due at intervals, at a cut, and after a long step between frames."""
    searched_at, before, thumbnail_before = -np.inf, None, np.empty(0)
    for frame in frames:
        thumbnail = _thumbnail(frame.pixels)
        is_cut = (
            before is None
            or before.pixels.shape != frame.pixels.shape
            or cv2.absdiff(thumbnail, thumbnail_before).mean() > CUT_LEVELS
        )
        is_late = before is not None and frame.time - before.time > LONGEST_STEP
        is_due = is_cut or is_late or frame.time - searched_at > search_every - TIME_ERROR
        if is_due:
            searched_at = frame.time
        before, thumbnail_before = frame, thumbnail
        yield Shot(frame, bool(is_cut), bool(is_due))


def _thumbnail(pixels: np.ndarray) -> np.ndarray:
    """Each value averages 64 samples, so its cost does not grow with the frame."""
    samples = cv2.resize(pixels, [8 * side for side in THUMBNAIL], interpolation=cv2.INTER_NEAREST)
    return cv2.resize(samples, THUMBNAIL, interpolation=cv2.INTER_AREA)
