"""What has changed between frames: nothing, something, or the whole scene."""

from typing import NamedTuple

import cv2
import numpy as np

BLOCKS, LEAST_BLOCK = 40, 3  # A patch's long side in blocks, and a block's side in pixels.
# A block has changed if it is this many levels off, or this share of a dim patch's deviation.
NOISE_LEVELS, NOISE_SHARE = 6, 0.2

THUMBNAIL, PAN = (32, 24), (6, 4)  # A pan of up to this many of its pixels is no cut.
BLANK_LEVELS = 3  # A thumbnail of less deviation shows nothing.
BLACK_LEVELS = 16
CUT_LEVELS = 8  # The least mean change.
CUT_LIKENESS = 0.55  # The most, as a mean of the layouts' correlation and the colours' overlap.
SAME_LAYOUT = 0.8  # From this correlation, only the light has changed.
SUDDEN = 2.5  # A cut changes the picture this many times as much as the step before it did.


class Patch(NamedTuple):
    """A part of a frame, averaged in blocks so that sensor noise hardly shows."""

    box: np.ndarray
    blocks: np.ndarray
    tolerance: float

    @classmethod
    def of(cls, pixels: np.ndarray, box: np.ndarray, count: int = BLOCKS) -> Patch:
        size = np.array(pixels.shape[1::-1])
        low = box[:2].astype(int).clip(0, size - 1)
        box = np.r_[low, box[2:].astype(int).clip(low + 1, size)]
        block = max((box[2:] - low).max() // count, LEAST_BLOCK)
        blocks = _averaged(pixels, box, np.maximum((box[2:] - low) // block, 1))
        deviation = float(cv2.meanStdDev(blocks)[1].max())
        return cls(box, blocks, min(NOISE_LEVELS, 1 + NOISE_SHARE * deviation))

    def is_unchanged_in(self, pixels: np.ndarray) -> bool:
        blocks = _averaged(pixels, self.box, np.array(self.blocks.shape[1::-1]))
        return cv2.norm(self.blocks, blocks, cv2.NORM_INF) <= self.tolerance


class Cuts:
    """Tells a cut from a pan, a flash, a blank frame or a time lapse, as a cut ends identities."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] | None = None
        self._before: np.ndarray | None = None
        self._step = 0.0

    def is_at(self, pixels: np.ndarray) -> bool:
        """Whether the next frame shows another scene than the last one that showed anything."""
        is_resized, self._shape = self._shape not in (None, pixels.shape), pixels.shape
        now = _averaged(pixels, np.r_[0, 0, pixels.shape[1::-1]], 2 * np.array(THUMBNAIL))
        if cv2.meanStdDev(now)[1].max() < BLANK_LEVELS:
            return is_resized
        before, self._before = now if self._before is None else self._before, now
        before, now = _thumbnails(before, now)
        least, self._step = SUDDEN * self._step, cv2.norm(before, now, cv2.NORM_L1) / now.size
        if is_resized or self._step < max(least, CUT_LEVELS):
            return is_resized
        middle = before[PAN[1] : -PAN[1], PAN[0] : -PAN[0]]
        layout = cv2.matchTemplate(now, middle, cv2.TM_CCOEFF_NORMED).max()
        colours = np.minimum(_histogram(before), _histogram(now)).sum()
        return bool(layout < SAME_LAYOUT and (layout + colours) / 2 < CUT_LIKENESS)


def _thumbnails(*pictures: np.ndarray) -> list[np.ndarray]:
    """Without the black bars that they share, which would make any two scenes alike."""
    is_lit = cv2.cvtColor(np.maximum(*pictures), cv2.COLOR_RGB2GRAY) > BLACK_LEVELS
    left, top, width, height = cv2.boundingRect(is_lit.astype(np.uint8))
    inside = np.s_[top : top + height, left : left + width] if width else np.s_[:, :]
    return [cv2.resize(one[inside], THUMBNAIL, interpolation=cv2.INTER_AREA) for one in pictures]


def _histogram(pixels: np.ndarray) -> np.ndarray:
    return cv2.calcHist([pixels], [0, 1, 2], None, [8] * 3, [0, 256] * 3) / pixels[..., 0].size


def _averaged(pixels: np.ndarray, box: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Each block averages 4 bilinear samples, so the cost does not grow with the frame."""
    part = pixels[box[1] : box[3], box[0] : box[2]]
    samples = cv2.resize(part, (2 * size).tolist(), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(samples, size.tolist(), interpolation=cv2.INTER_AREA)
