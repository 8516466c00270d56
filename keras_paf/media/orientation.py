"""The eight ways in which a picture may be stored, numbered as EXIF numbers them."""

import cv2
import numpy as np

# What makes each EXIF orientation upright: whether to transpose, then flip x, then flip y.
ORIENTATIONS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
QUARTER_TURNS = [tag for tag, (transposed, _, _) in ORIENTATIONS.items() if transposed]


def make_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    transposed, flip_x, flip_y = ORIENTATIONS[orientation]
    if transposed:
        pixels = cv2.transpose(pixels)
    if flip_x:
        pixels = cv2.flip(pixels, 1)
    return cv2.flip(pixels, 0) if flip_y else pixels
