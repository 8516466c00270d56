"""Text on a plate, which can be read over any picture."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from keras_paf.core.errors import printable

type Colour = tuple[int, ...]

FONT, WEIGHT = cv2.FontFace("sans"), 600
PADDING, HEIGHT = 0.4, 1.5  # In sizes of the text.
OPACITY = 0.85
LEAST_SIZE = 11  # Pixels.


class Style(NamedTuple):
    ink: Colour
    plate: Colour


DARK, LIGHT = Style((255, 255, 255), (20, 22, 28)), Style((20, 22, 28), (245, 245, 240))


def text_size(picture: np.ndarray) -> int:
    """In pixels, to be read when the picture fills a screen."""
    return max(round(max(picture.shape[0] / 48, picture.shape[1] / 64)), LEAST_SIZE)


def plate_size(text: str, size: int) -> tuple[int, int]:
    width = cv2.getTextSize((0, 0), printable(text), (0, 0), FONT, size, WEIGHT)[2]
    return width + 2 * round(PADDING * size), round(HEIGHT * size)


def caption(
    picture: np.ndarray, lines: Sequence[str], left: int, top: int, size: int, style: Style = DARK
) -> tuple[int, int]:
    """Write in place, and return the plate's right and bottom."""
    widths, heights = zip(*(plate_size(line, size) for line in lines), strict=True)
    right, bottom = left + max(widths), top + sum(heights)
    plate = picture[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    if plate.size:
        plate[:] = cv2.transform(
            plate, np.c_[(1 - OPACITY) * np.eye(3), OPACITY * np.array(style.plate)]
        )
    for row, line in enumerate(lines):
        origin = left + round(PADDING * size), top + row * heights[0] + round(1.1 * size)
        cv2.putText(picture, printable(line), origin, style.ink, FONT, size, WEIGHT)
    return right, bottom
