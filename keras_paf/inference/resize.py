"""The resize of `graphs/resize.py`, on OpenCV. Both take their sizes from `grid`."""

import cv2
import numpy as np

from keras_paf.core import grid
from keras_paf.core.description import Description
from keras_paf.media.images import Upright


def fit(photo: Upright, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Pixels with a long side of `size`, and how many photo pixels each spans in x and y."""
    pixels = photo.pixels
    image_size, decoded = np.array([photo.width, photo.height]), np.array(pixels.shape[1::-1])
    fitted = grid.fitted_side(image_size, image_size.max(), size, np.maximum)
    factor = grid.pool_factor(decoded, fitted, np.maximum)
    covered = decoded // factor * factor
    if factor.max() > 1:
        whole_blocks = pixels[: covered[1], : covered[0]]
        pixels = cv2.resize(whole_blocks, tuple(covered // factor), interpolation=cv2.INTER_AREA)
    # cv2.resize rounds a tenth of the values the other way from the graph, which moves joints.
    step = covered // factor / fitted
    matrix, flags = (
        np.column_stack([np.diag(step), grid.rescale(0, step)]),
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    pixels = cv2.warpAffine(
        pixels, matrix, tuple(fitted), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return pixels, (covered / decoded * image_size / fitted).astype("float32")


def pad(pixels: np.ndarray, description: Description) -> np.ndarray:
    """A batch of one, padded right and below as the network needs."""
    below, right = (grid.round_up(side, description.multiple) - side for side in pixels.shape[:2])
    if not below and not right:
        return pixels[None]
    colour = description.padding_colour
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=colour)[None]
