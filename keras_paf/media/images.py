"""From whatever holds a photo to upright RGB pixels."""

import importlib.util
import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple, TypeIs

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence

from keras_paf.core import grid, suffixes
from keras_paf.core.atomic import atomic
from keras_paf.core.errors import InputError, error_context
from keras_paf.core.files import PathLike, walk
from keras_paf.core.overwriting import SIGNATURE, require_replaceable
from keras_paf.media import colours
from keras_paf.media.frames import DEFAULT_RATE, Frame
from keras_paf.media.orientation import ORIENTATIONS, QUARTER_TURNS, make_upright

type File = PathLike | bytes | bytearray | memoryview | IO[bytes]
type ImageLike = File | np.ndarray | Image.Image

# Pillow knows more, but some of those start other programs.
FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "AVIF", "PPM"]
if importlib.util.find_spec("pillow_heif"):  # The small install lacks it.
    importlib.import_module("pillow_heif").register_heif_opener()
    FORMATS.append("HEIF")
SIGNABLE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".avif")
REDUCED_PAGE = 1  # TIFF's flag for a preview of another page.

_warnings_lock = threading.Lock()

ALWAYS_ONE_FRAME = {".jpg", ".jpeg"}


class Upright(NamedTuple):
    pixels: np.ndarray  # (height, width, 3), uint8. Smaller than the photo after a reduced decode.
    width: int
    height: int


class Header(NamedTuple):
    width: int  # Upright.
    height: int
    orientation: int
    format: str
    plain: bool  # 8-bit grey or RGB, with no transparency.
    deep: bool  # 16 bits in each of several channels, of which Pillow keeps only the top 8.
    frames: int


def read(image: ImageLike, at_least: int | None = None) -> Upright:
    """Decode a photo. A JPEG may come back smaller, with a long side of `at_least` or more."""
    if isinstance(image, Image.Image):
        with _photo_errors(name_of(image)):
            pixels = colours.from_pillow(ImageOps.exif_transpose(image))
    elif _is_file(image):
        with _open(image) as file:
            header = _header(file)
            if header.frames > 1:
                raise InputError(f"it has {header.frames} frames, which keras_paf.track reads")
            if at_least and file.format in ("JPEG", "MPO"):
                level = grid.jpeg_reduction_level(max(file.size), at_least)
                width, height = (max(side // grid.JPEG_REDUCTIONS[level], 1) for side in file.size)
                file.draft(None, (width, height))
            if header.deep:
                return Upright(_read_deep_colour(image, header), header.width, header.height)
            ImageOps.exif_transpose(file, in_place=True)
            return Upright(colours.from_pillow(file), header.width, header.height)
    elif isinstance(image, Iterator):
        raise InputError("this is an iterator, not an image; pass a list, or use Predictor.stream")
    else:
        pixels = colours.from_array(np.asarray(image))
    return Upright(pixels, pixels.shape[1], pixels.shape[0])


def read_pages(path: PathLike, fps: float | None = None) -> Iterator[Frame]:
    """The frames of an image file, at `fps`, or else for the durations that it states."""
    with _open(path) as file:
        time = 0.0
        for number, page in enumerate(_pages(file)):
            file.seek(page)
            yield Frame(read(file).pixels, number, round(time, 6))
            time += 1 / fps if fps else file.info.get("duration", 0) / 1000 or 1 / DEFAULT_RATE


def detached(image: ImageLike) -> ImageLike:
    """The photo as it is now, for later use: its source may reuse a buffer or close a file."""
    if isinstance(image, str | os.PathLike | bytes):
        return image
    return _content(image) if _is_file(image) else read(image).pixels.copy()


def name_of(image: ImageLike) -> object:
    """What to call a photo in a message."""
    if isinstance(image, str | os.PathLike):
        return image
    return getattr(image, "filename", "") or getattr(image, "name", "") or "the image"


def read_header(image: PathLike | bytes) -> Header:
    with _open(image) as file:
        return _header(file)


def write(
    path: PathLike, pixels: np.ndarray, overwrite: bool = False, signature: str = SIGNATURE
) -> None:
    require_replaceable(path, overwrite, lambda path: is_signed(path, signature))
    with atomic(path) as scratch, error_context(path):
        exif = Image.Exif()
        exif[ExifTags.Base.Software] = signature
        Image.fromarray(pixels).save(scratch, quality=90, compress_level=1, exif=exif)


def is_signed(path: PathLike, signature: str = SIGNATURE) -> bool:
    """Whether `write` made this file."""
    with suppress(InputError), _open(path) as file:
        return file.getexif().get(ExifTags.Base.Software) == signature
    return False


def find(folder: PathLike) -> list[Path]:
    """The photos in a folder and below it, in order."""
    return [path for path in walk(folder) if path.suffix.lower() in suffixes.PHOTOS]


def _is_file(image: object) -> TypeIs[File]:
    is_open = hasattr(image, "read")
    return is_open or isinstance(image, str | os.PathLike | bytes | bytearray | memoryview)


def _content(file: Any) -> bytes:
    if not hasattr(file, "read"):
        return bytes(file)
    with _photo_errors(name_of(file)):
        if getattr(file, "seekable", bool)():  # An upload has often been read already.
            file.seek(0)
        if not isinstance(content := file.read(), bytes):
            raise InputError('it must be open for reading bytes, as with mode "rb"')
    return content


def _photo_errors(name: object) -> AbstractContextManager:
    return error_context(
        name,
        Image.DecompressionBombError,
        SyntaxError,
        EOFError,
        TypeError,
        RuntimeError,
        IndexError,
    )


@contextmanager
def _open(source: File) -> Iterator[Image.Image]:
    with _photo_errors(name_of(source)):
        named = isinstance(source, str | os.PathLike)
        with open(source, "rb") if named else io.BytesIO(_content(source)) as stream:  # type: ignore[arg-type]  # noqa: PTH123
            # Pillow warns from half its limit, which today's phones pass, and about odd EXIF.
            with _warnings_lock, warnings.catch_warnings(action="ignore"):
                try:
                    file = Image.open(stream, formats=FORMATS)
                except Image.UnidentifiedImageError:
                    raise InputError(
                        _not_an_image(source) if stream.tell() else "it is empty"
                    ) from None
                if "exif" in file.info:
                    file.getexif()
            yield file


def _not_an_image(source: File) -> str:
    cause = "it is not a JPEG, PNG, WebP, HEIC, BMP or TIFF image"
    if "HEIF" not in FORMATS:
        cause += ", or it is HEIC, which needs: pip install pillow-heif"
    is_named_as_one = Path(str(name_of(source))).suffix.lower() in suffixes.PHOTOS
    return cause if is_named_as_one else f"{cause}. For a video, use keras_paf.track"


def _header(file: Image.Image) -> Header:
    layout = str(getattr(file, "tile", ""))
    deep = file.format in ("PNG", "TIFF") and file.mode in ("RGB", "RGBA") and ";16" in layout
    orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation not in ORIENTATIONS:
        orientation = 1
    width, height = file.size
    if orientation in QUARTER_TURNS and file.format != "TIFF":  # Pillow turns a TIFF's size itself.
        width, height = height, width
    plain = file.mode in ("L", "RGB") and not file.has_transparency_data and not deep
    return Header(width, height, orientation, str(file.format), plain, deep, len(_pages(file)))


def _pages(file: Image.Image) -> list[int]:
    """The frames that are pictures in their own right, unlike previews and depth maps."""
    if file.format in ("MPO", "HEIF") or not getattr(file, "is_animated", False):
        return [file.tell()]
    pages = []
    for number, page in enumerate(ImageSequence.Iterator(file)):
        if not getattr(page, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0) & REDUCED_PAGE:
            pages.append(number)
    file.seek(0)
    return pages


def _read_deep_colour(source: File, header: Header) -> np.ndarray:
    content = (
        Path(source).read_bytes() if isinstance(source, str | os.PathLike) else _content(source)
    )
    stored = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if stored is None:
        raise InputError("it is damaged")
    pixels = colours.from_array(stored[..., [2, 1, 0, 3][: stored.shape[2]]])
    return make_upright(pixels, header.orientation) if header.format == "PNG" else pixels


def kind_of(path: Path) -> Literal["photo", "pages", "video"]:
    """A file that can't be read is what its suffix says, so that the error is that reader's."""
    suffix = path.suffix.lower()
    if suffix not in suffixes.VIDEOS | ALWAYS_ONE_FRAME:
        with suppress(InputError):
            return "pages" if read_header(path).frames > 1 else "photo"
    return "photo" if suffix in suffixes.PHOTOS else "video"
