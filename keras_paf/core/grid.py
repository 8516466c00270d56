"""Where pixels and cells lie. Pixel centres are integers.

These use operators only, so that numbers, NumPy arrays and TensorFlow tensors all pass through.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

JPEG_REDUCTIONS = (1, 2, 4, 8)
# For a second pass, a JPEG keeps this many times the first pass's pixels along a side. The
# smallest person that the network finds then still fills a crop.
CROP_DETAIL = 3.5


def rescale(position: Any, scale: Any) -> Any:
    """Where a position lands when its image is resized by `scale`."""
    return (position + 0.5) * scale - 0.5


def cell_to_pixel(cell: Any, stride: int) -> Any:
    return rescale(cell, stride)


def centred(count: int, step: float) -> np.ndarray:
    """The centres of `count` cells of `step` pixels, measured from the middle of them all."""
    return (np.arange(count, dtype=np.float32) - (count - 1) / 2) * step


def fitted_side(side: Any, long_side: Any, size: Any, maximum: Callable = max) -> Any:
    """The length of a side once the long side has been resized to `size`."""
    return maximum((2 * side * size + long_side) // (2 * long_side), 1)


def pool_factor(side: Any, fitted: Any, maximum: Callable = max) -> Any:
    """Pixels to average before a bilinear resize, which aliases if it shrinks by 2 or more."""
    return maximum(side // fitted, 1)


def jpeg_reduction_level(long_side: Any, size: Any, as_int: Callable = int) -> Any:
    """Which of JPEG_REDUCTIONS is the strongest to leave at least `size` pixels."""
    return sum(as_int(long_side >= size * reduction) for reduction in JPEG_REDUCTIONS[1:])


def round_up(side: Any, multiple: int) -> Any:
    return (side + multiple - 1) // multiple * multiple
