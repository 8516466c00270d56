"""Which frames the PAF network searches ahead of time. Only times and pixels decide that."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from keras_paf.core.poses import Poses
from keras_paf.core.threads import map_ahead
from keras_paf.inference.onnx_engine import one_core
from keras_paf.inference.predictor import Predictor
from keras_paf.media import images
from keras_paf.media.frames import Frame

LONGEST_STEP = 0.09  # Seconds between frames. In more, people move too far to be only followed.
CUT_LEVELS = 20  # The mean change of a thumbnail's values that counts as another scene.
THUMBNAIL = (16, 12)
TIME_ERROR = 1e-3  # Files round their times.
SEARCHERS = 2  # Threads. Each holds a few frames in memory.


class Shot(NamedTuple):
    """A frame on its way to the follower.

    Attributes:
        is_cut: Whether it shows another scene than the frame before.
        is_due: Whether it must be searched.
        candidates: What the search found, if that has been done.
    """

    frame: Frame
    is_cut: bool
    is_due: bool
    candidates: Poses | None = None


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


def search_ahead(predictor: Predictor, shots: Iterable[Shot]) -> Iterator[Shot]:
    """Do the searches that are due on other threads, while earlier frames are being followed."""

    def search(shot: Shot) -> Shot:
        if not shot.is_due:
            return shot
        with one_core():
            return shot._replace(candidates=predictor.candidates(images.read(shot.frame.pixels)))

    return map_ahead(search, shots, SEARCHERS)


def _thumbnail(pixels: np.ndarray) -> np.ndarray:
    """Each value averages 64 samples, so its cost does not grow with the frame."""
    samples = cv2.resize(pixels, [8 * side for side in THUMBNAIL], interpolation=cv2.INTER_NEAREST)
    return cv2.resize(samples, THUMBNAIL, interpolation=cv2.INTER_AREA)
