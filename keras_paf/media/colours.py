"""From any pixel format to 8-bit RGB."""

import numpy as np
from PIL import Image

from keras_paf.core.errors import InputError

BACKDROP = 128  # The grey that shows through transparent pixels.


def from_pillow(image: Image.Image) -> np.ndarray:
    if image.mode in ("F", "I"):
        raise InputError("its 32-bit pixels have no known range; save it with 8 or 16 bits")
    if image.mode.startswith("I;16"):  # Pillow would clip these to white, not scale them.
        return from_array(np.asarray(image).astype(np.uint16))
    if image.has_transparency_data:
        return _over_backdrop(np.asarray(image.convert("RGBA")))
    return from_array(np.asarray(image if image.mode == "RGB" else image.convert("RGB")))


def from_array(array: np.ndarray) -> np.ndarray:
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size:
        raise InputError(
            f"an image array must be (height, width, 3), not {array.shape}; pass a list for "
            "several images, and array.transpose(1, 2, 0) if the channels come first"
        )
    if array.dtype == np.uint16:
        array = _to_8_bits(array)
    if array.dtype != np.uint8:
        raise InputError(
            f"an image array must be uint8 RGB from 0 to 255, not {array.dtype}; for floats "
            "from 0 to 1, pass (array * 255).round().astype('uint8')"
        )
    # A fourth channel of zeros is a screen capture's padding, not an invisible picture.
    if array.shape[2] == 4 and array[..., 3].any():
        return _over_backdrop(array)
    return np.ascontiguousarray(array.repeat(3, axis=2) if array.shape[2] == 1 else array[..., :3])


def _to_8_bits(array: np.ndarray) -> np.ndarray:
    """Keep the top 8 of the bits in use, as many cameras write 10 or 12 into a 16-bit file."""
    spare_bits = max(int(array[..., :3].max()).bit_length() - 8, 0)
    return np.dstack([array[..., :3] >> spare_bits, array[..., 3:] >> 8]).astype(np.uint8)


def _over_backdrop(rgba: np.ndarray) -> np.ndarray:
    picture = Image.fromarray(rgba)
    backdrop = Image.new("RGB", picture.size, (BACKDROP,) * 3)
    backdrop.paste(picture, mask=picture)
    return np.asarray(backdrop)
