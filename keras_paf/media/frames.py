"""One frame of a video or a camera."""

from typing import NamedTuple

import numpy as np

DEFAULT_RATE = 30  # Frames a second, where nothing states the times.


class Frame(NamedTuple):
    """A frame and its place in time.

    Attributes:
        pixels: (height, width, 3), upright uint8 RGB.
        number: From 0. A camera's dropped frames are counted too.
        time: In seconds.
    """

    pixels: np.ndarray
    number: int
    time: float
