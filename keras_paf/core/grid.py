"""Where pixels and cells lie. Pixel centres are integers.

These use operators only, so that numbers, NumPy arrays and TensorFlow tensors all pass through.
"""

from collections.abc import Callable
from typing import Any

JPEG_REDUCTIONS = (1, 2, 4, 8)


def rescale(position: Any, scale: Any) -> Any:
    """Where a position lands when its image is resized by `scale`."""
    return (position + 0.5) * scale - 0.5


def cell_to_pixel(cell: Any, stride: int) -> Any:
    return rescale(cell, stride)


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
