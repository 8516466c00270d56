"""Whether a file is one photo, an image file of several frames, or a video."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from keras_paf.core.errors import InputError
from keras_paf.media import images

VIDEO_SUFFIXES = {
    f".{name}"
    for name in """mp4 m4v mov qt 3gp 3g2 f4v avi divx mkv webm mpg mpeg mpe m2v vob mts m2ts m2t ts
    wmv asf flv ogv mxf h264 264 h265 265 hevc gif""".split()
}
ALWAYS_ONE_FRAME = {".jpg", ".jpeg"}


def kind_of(path: Path) -> Literal["photo", "pages", "video"]:
    """A file that can't be read is what its suffix says, so that the error is that reader's."""
    suffix = path.suffix.lower()
    if suffix not in VIDEO_SUFFIXES | ALWAYS_ONE_FRAME:
        with suppress(InputError):
            return "pages" if images.read_header(path).frames > 1 else "photo"
    return "photo" if suffix in images.SUFFIXES else "video"
