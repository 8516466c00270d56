"""From whatever holds a photo to upright RGB pixels."""

import importlib.util
import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

from keras_paf.core import grid
from keras_paf.core.errors import InputError, error_context
from keras_paf.core.files import SIGNATURE, PathLike, atomic

ImageLike = PathLike | bytes | np.ndarray | Image.Image

# Pillow knows more, but some of those start other programs.
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM"]
if importlib.util.find_spec("PIL.AvifImagePlugin"):  # From Pillow 11.3.
    FORMATS.append("AVIF")
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".ppm"}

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

_warnings_lock = threading.Lock()


class Upright(NamedTuple):
    pixels: np.ndarray  # (height, width, 3), uint8. Smaller than the photo after a reduced decode.
    width: int
    height: int


class Header(NamedTuple):
    width: int  # Upright.
    height: int
    orientation: int
    format: str
    mode: str


def read(image: ImageLike, at_least: int | None = None) -> Upright:
    """Decode a photo. A JPEG may come back smaller, with a long side of `at_least` or more."""
    if isinstance(image, Image.Image):
        with _photo_errors(getattr(image, "filename", "") or "the PIL image"):
            pixels = _to_rgb(ImageOps.exif_transpose(image))
    elif isinstance(image, str | os.PathLike | bytes):
        with _open(image) as file:
            header = _header(file)
            if at_least:
                level = grid.jpeg_reduction_level(max(file.size), at_least)
                width, height = (max(side // grid.JPEG_REDUCTIONS[level], 1) for side in file.size)
                file.draft(None, (width, height))
            ImageOps.exif_transpose(file, in_place=True)
            return Upright(_to_rgb(file), header.width, header.height)
    elif isinstance(image, Iterator):
        raise InputError("this is an iterator, not an image; pass a list, or use Predictor.stream")
    else:
        pixels = _from_array(np.asarray(image))
    return Upright(pixels, pixels.shape[1], pixels.shape[0])


def read_header(image: PathLike | bytes) -> Header:
    with _open(image) as file:
        return _header(file)


def write(path: PathLike, pixels: np.ndarray) -> None:
    with atomic(path) as scratch, error_context(path):
        exif = Image.Exif()
        exif[ExifTags.Base.Software] = SIGNATURE
        Image.fromarray(pixels).save(scratch, quality=90, compress_level=1, exif=exif)


def is_signed(path: PathLike) -> bool:
    """Whether `write` made this file."""
    with suppress(InputError), _open(path) as file:
        return file.getexif().get(ExifTags.Base.Software) == SIGNATURE
    return False


def find(folder: PathLike, suffixes: set[str] = SUFFIXES) -> list[Path]:
    """The photos in a folder and below it, in order. Hidden files and folders are passed over."""
    return sorted(
        path
        for path in Path(folder).rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def _photo_errors(name: object) -> AbstractContextManager:
    return error_context(name, Image.DecompressionBombError, SyntaxError, EOFError, TypeError)


@contextmanager
def _open(source: PathLike | bytes) -> Iterator[Image.Image]:
    with _photo_errors("the image bytes" if isinstance(source, bytes) else source):
        stream = io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb")  # noqa: SIM115
        with stream:
            # Pillow warns from half its limit, which today's phones pass, and about odd EXIF.
            with _warnings_lock, warnings.catch_warnings(action="ignore"):
                try:
                    file = Image.open(stream, formats=FORMATS)
                except Image.UnidentifiedImageError:
                    cause = "not a JPEG, PNG, WebP, BMP or TIFF image" if stream.tell() else "empty"
                    raise InputError(f"it is {cause}") from None
                if "exif" in file.info:
                    file.getexif()
            yield file


def _header(file: Image.Image) -> Header:
    tags = file.getexif()
    orientation = tags.get(ExifTags.Base.Orientation, 1)
    if orientation not in ORIENTATIONS:
        orientation = 1
    width, height = file.size
    if file.format == "TIFF":  # Newer Pillows have already turned a TIFF's size.
        width, height = tags[ExifTags.Base.ImageWidth], tags[ExifTags.Base.ImageLength]
    if orientation in QUARTER_TURNS:
        width, height = height, width
    return Header(width, height, orientation, str(file.format), file.mode)


def _to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode in ("F", "I"):
        raise InputError("its 32-bit pixels have no known range; save it with 8 or 16 bits")
    if image.mode.startswith("I;16"):  # Pillow would clip these to white, not scale them.
        return _from_array(np.asarray(image).astype(np.uint16))
    if image.mode == "P":
        image = image.convert("RGBA")
    return _from_array(np.asarray(image if image.mode == "RGB" else image.convert("RGB")))


def _from_array(array: np.ndarray) -> np.ndarray:
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size:
        raise InputError(
            f"an image array must be (height, width, 3), not {array.shape}; pass a list for "
            "several images, and array.transpose(1, 2, 0) if the channels come first"
        )
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    if array.dtype != np.uint8:
        raise InputError(
            f"an image array must be uint8 RGB from 0 to 255, not {array.dtype}; for floats "
            "from 0 to 1, pass (array * 255).round().astype('uint8')"
        )
    return np.ascontiguousarray(array.repeat(3, axis=2) if array.shape[2] == 1 else array[..., :3])
