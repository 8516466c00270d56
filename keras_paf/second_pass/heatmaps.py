"""Peaks in the refiner's heatmaps, which hold each cell's chance of a joint."""

import functools
import math
from typing import Any

import numpy as np

from keras_paf.core import grid
from keras_paf.core.refiner_description import CELL, RefinerDescription
from keras_paf.second_pass.framing import gaussian

BODY_SHARE = 0.453  # The root of a typical body's area, over that of its crop's.
MEAN_SHIFTS = 2
LAST_PEAK_GAIN = 2.0  # In a video, a peak where the joint just was gains this many times itself.


class Tolerance:
    """OKS's own blur over a crop's cells, for some joints. Places are from the crop's middle.

    Attributes:
        body: The root of a typical body's area, in crop pixels.
        variance: (joints, 1, 1), in square crop pixels.
    """

    def __init__(self, description: RefinerDescription, joints: tuple[int, ...]) -> None:
        self.body = BODY_SHARE * math.sqrt(math.prod(description.crop_size))
        sigmas = description.skeleton.oks_sigmas[list(joints)].astype(np.float32)
        self.variance = np.square(2 * sigmas * self.body)[:, None, None]
        xs, ys = (grid.centred(count, CELL) for count in description.cells)
        self._cells = np.stack(np.meshgrid(xs, ys), 2).reshape(-1, 2)
        self._across, self._down = (
            gaussian(np.square(axis[:, None] - axis), self.variance) for axis in (xs, ys)
        )
        # The columns and the rows are handled as one list, since each step has a fixed cost.
        self._columns, self._centres = len(xs), np.r_[xs, ys]
        self._axes = np.eye(2, dtype=np.float32).repeat(description.cells, 1)
        self._moments = np.vstack([self._axes * self._centres, self._axes[0]]).T

    def around(self, xy: Any, xp: Any = np) -> tuple[Any, Any]:
        """How near each column and each row is to places (joints, places, 2)."""
        nearness = gaussian(xp.square(self._centres - xy @ self._axes), self.variance, xp)
        return nearness[:, :, : self._columns], nearness[:, :, self._columns :]

    def peak(self, chances: Any, xp: Any = np, last: Any = None) -> tuple[Any, Any]:
        """Where the expected OKS is highest (joints, 1, 2), and that OKS (joints, 1, 1).

        The best cell of the blurred chances (joints, rows, columns) is the start, and mean shift
        finds the place within it. Keypoints `last` (joints, 3) sway only the choice of a peak.
        """
        blurred = self._down @ chances @ self._across
        if last is not None:
            across, down = self.around(last[:, None, :2], xp)
            gain = LAST_PEAK_GAIN * xp.astype(last[:, None, 2:] > 0, np.float32)
            blurred = blurred * (1 + xp.transpose(gain * down, [0, 2, 1]) * across)
        blurred = xp.reshape(blurred, [-1, 1, len(self._cells)])
        xy = xp.take(self._cells, xp.argmax(blurred, 2), axis=0)
        transposed = xp.transpose(chances, [0, 2, 1])
        for _ in range(MEAN_SHIFTS):
            across, down = self.around(xy, xp)
            weights = xp.concatenate([down @ chances * across, across @ transposed * down], 2)
            moments = weights @ self._moments
            fit = moments[:, :, 2:]
            xy = moments[:, :, :2] / fit
        return xy, fit


tolerance = functools.lru_cache(maxsize=16)(Tolerance)
