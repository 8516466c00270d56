"""The PAF network's searches at intervals, which depend only on the frames."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from keras_paf.core.poses import Poses
from keras_paf.core.threads import CORES, map_ahead, on_cores
from keras_paf.inference.predictor import Predictor
from keras_paf.media import images
from keras_paf.media.frames import Frame
from keras_paf.video.changes import Patch

LONGEST_STEP = 0.09  # Seconds between frames. In more, people move too far to be followed.
TIME_ERROR = 1e-3  # Files round their times.
FRAME_BLOCKS = 128  # Fine enough to show the smallest newcomer.
FRAMES_AHEAD = 8


class Shot(NamedTuple):
    """A frame, and what is known before anyone is followed into it.

    Attributes:
        is_cut: It shows another scene than the frame before.
        is_due: It is to be searched.
        is_repeat: It is due, but looks like the last one that was searched.
        candidates: What its search found, if that was done ahead.
    """

    frame: Frame
    is_cut: bool = False
    is_due: bool = False
    is_repeat: bool = False
    candidates: Poses | None = None


def schedule(shots: Iterator[Shot], search_every: float) -> Iterator[Shot]:
    """A search is due at intervals, at a cut, and after a long step between frames."""
    searched_at, before, searched = -math.inf, -math.inf, None
    for shot in shots:
        pixels, _, time = shot.frame
        is_late, before = time - before > LONGEST_STEP, time
        if shot.is_cut or is_late or time - searched_at > search_every - TIME_ERROR:
            is_repeat = (
                not shot.is_cut and searched is not None and searched.is_unchanged_in(pixels)
            )
            if not is_repeat:
                searched = Patch.of(pixels, np.r_[0, 0, pixels.shape[1::-1]], FRAME_BLOCKS)
            searched_at, shot = time, shot._replace(is_due=True, is_repeat=is_repeat)
        yield shot


def search(predictor: Predictor, frame: Frame) -> Poses:
    """Everyone who is worth a second look."""
    assert predictor.second_pass
    maps = predictor.first_pass.maps(images.read(frame.pixels))
    found = predictor.first_pass.parse(maps, predictor.description, candidates=True)
    return predictor.second_pass.with_its_joints(found)


def searched_ahead(shots: Iterator[Shot], predictor: Predictor) -> Iterator[Shot]:
    """Search on another thread, which uses a core that following leaves idle between its looks."""

    @on_cores(1)
    def prepare(shot: Shot) -> Shot:
        is_needed = shot.is_due and not shot.is_repeat
        return shot._replace(candidates=search(predictor, shot.frame)) if is_needed else shot

    is_limited = predictor.threads < max(CORES, 2)
    return shots if is_limited else map_ahead(prepare, shots, 1, FRAMES_AHEAD)
