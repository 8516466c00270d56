"""Frames from anything that `track` takes."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from keras_paf.core.errors import InputError
from keras_paf.core.files import PathLike, in_natural_order
from keras_paf.core.threads import read_ahead
from keras_paf.media import images
from keras_paf.media.camera import camera_frames, newest_frames
from keras_paf.media.frames import DEFAULT_RATE, Frame
from keras_paf.media.images import ImageLike, kind_of
from keras_paf.media.video_reader import read_frames

type Source = PathLike | int | Iterable[ImageLike]


def is_live(source: Source, live: bool) -> bool:
    return isinstance(source, int) or (live and not isinstance(source, str | os.PathLike))


def frames_of(
    source: Source,
    fps: float | None = None,
    live: bool = False,
    start: float = 0,
    end: float | None = None,
) -> Iterator[Frame]:
    """Those from `start` seconds and before `end`. The other arguments are as for `track`."""
    if not isinstance(source, int | os.PathLike | Iterable) or isinstance(source, bytes):
        kind = type(source).__name__
        raise InputError(f"source must be a file, a folder, a camera's index or frames, not {kind}")
    if fps and is_live(source, live):
        raise InputError("fps does not apply to a live source, which is timed by the clock")
    frames: Iterator[Frame]
    rate = fps or DEFAULT_RATE
    if isinstance(source, str | os.PathLike):
        if Path(source).is_dir():
            frames = _photo_frames(_photos_in(Path(source)), rate, start, end)
        elif kind_of(Path(source)) == "video":
            frames = read_frames(source, start, fps)
        else:
            frames = images.read_pages(source, fps)
        frames = read_ahead(frames)
    elif isinstance(source, int):
        frames = camera_frames(source)
    elif live:
        frames = newest_frames(source)
    elif isinstance(source, Sequence) and all(isinstance(one, str | os.PathLike) for one in source):
        frames = read_ahead(_photo_frames(source, rate, start, end))
    else:
        # Copied, since a generator may reuse its buffer while earlier frames are still queued.
        frames = (
            Frame(images.read(one).pixels.copy(), n, n / rate) for n, one in enumerate(source)
        )
    before_end = itertools.takewhile(lambda frame: end is None or frame.time < end, frames)
    return (frame for frame in before_end if frame.time >= start)


def _photos_in(folder: Path) -> list[Path]:
    """Not those below it, as each folder is a clip of its own."""
    photos = [path for path in images.find(folder) if path.parent == folder]
    if not photos:
        raise InputError(f"{folder}: it holds no photos of its own")
    return in_natural_order(photos)


def _photo_frames(
    photos: Sequence[ImageLike], fps: float, start: float, end: float | None
) -> Iterator[Frame]:
    """As with a damaged video, a bad photo is reported after every frame that can be had."""
    if photos and (len(photos) - 1) / fps < start:
        seconds = len(photos) / fps
        raise InputError(f"the photos end at {seconds:.2f} s, before the start at {start:g}")
    errors = []
    for number, photo in enumerate(photos):
        try:
            if start <= number / fps and (end is None or number / fps < end):
                yield Frame(images.read(photo).pixels, number, number / fps)
        except InputError as error:
            errors.append(str(error))
    if errors:
        others = f" ({len(errors) - 1} more can't be read)" if errors[1:] else ""
        raise InputError(errors[0] + others)
