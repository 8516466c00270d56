"""Upright RGB frames, with their times, from a video file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
import cv2

from keras_paf.core.errors import InputError, error_context
from keras_paf.core.files import SIGNATURE, PathLike
from keras_paf.media.frames import DEFAULT_RATE, Frame

# Named, so that a playlist posing as a video can't make FFmpeg open other files or addresses.
CONTAINERS = "mov,avi,matroska,mpegts,mpeg,flv,asf,ogg,gif,h264,hevc,mxf"
TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
# Before version 19, PyAV must be told to accept tags that are not UTF-8.
LENIENT_METADATA: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
MISSING_SECONDS = 0.5  # A file that stops this far short of its stated length was cut.


@contextmanager
def open_file(path: PathLike) -> Iterator[Any]:
    with error_context(path):
        file = Path(path).open("rb")  # noqa: SIM115  FFmpeg would take some names for URLs.
    with file:
        try:
            container = av.open(file, options={"format_whitelist": CONTAINERS}, **LENIENT_METADATA)
        except (av.FFmpegError, OSError):
            raise InputError(f"{path}: it is not a video, or is cut off before its index") from None
        with container:
            if not container.streams.video:
                raise InputError(f"{path}: it has no video stream")
            yield container


def is_signed(path: PathLike) -> bool:
    """Whether `open_video` made this file."""
    with suppress(InputError), open_file(path) as container:
        return container.metadata.get("comment") == SIGNATURE
    return False


def frame_count(path: PathLike) -> int | None:
    with open_file(path) as container:
        return container.streams.video[0].frames or None


def read_frames(path: PathLike) -> Iterator[Frame]:
    """Decode a file. If it is damaged or cut short, the frames before that come first."""
    with open_file(path) as container:
        stream = container.streams.video[0]
        period = 1 / float(stream.guessed_rate or DEFAULT_RATE)
        start = (container.start_time or 0) / av.time_base
        # Some containers give times in the order of storage, which is not that of showing.
        untimed = container.format.name in ("avi", "h264", "hevc")
        converter = av.video.reformatter.VideoReformatter()  # One for each frame would be slow.
        count, time, end = 0, -period, 0.0
        try:
            for frame in container.decode(stream):
                stamp = frame.dts if untimed else frame.pts
                stated = None if stamp is None else float(stamp * stream.time_base) - start
                if untimed and stated is not None and count == 0:
                    start, stated = start + stated, 0.0
                time = stated if stated is not None and stated > time else time + period
                end = time + max(float(frame.duration * stream.time_base), period)
                pixels = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
                turn = TURNS.get(frame.rotation % 360)
                yield Frame(
                    pixels if turn is None else cv2.rotate(pixels, turn), count, round(time, 6)
                )
                count += 1
        except av.FFmpegError as error:
            raise InputError(f"{path}: it is damaged or cut short after {count} frames") from error
        if not count or end < _stated_seconds(container) - MISSING_SECONDS:
            raise InputError(f"{path}: it is cut short after {count} frames")


def _stated_seconds(container: Any) -> float:
    stream = container.streams.video[0]
    if container.format.name == "avi":  # FFmpeg shortens an AVI's duration to fit the file.
        return stream.frames * float(stream.time_base)
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if clock := stream.metadata.get("DURATION"):  # Matroska's, as hours:minutes:seconds.
        with error_context("its duration"):
            return sum(float(part) * 60**place for place, part in enumerate(clock.split(":")[::-1]))
    return 0.0
