"""Upright RGB frames, with their times, from a video file."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
import numpy as np

from keras_paf.core.errors import InputError, error_context
from keras_paf.core.files import PathLike
from keras_paf.core.overwriting import SIGNATURE
from keras_paf.media.frames import DEFAULT_RATE, Frame
from keras_paf.media.orientation import ORIENTATIONS, make_upright

# Named, so that a playlist posing as a video can't make FFmpeg open other files or addresses.
CONTAINERS = "mov,avi,matroska,mpegts,mpeg,flv,asf,ogg,gif,h264,hevc,mxf"
MOST_ASPECT = 8  # Of a pixel. A file that claims more is wrong.
DAMAGE, LOST_PACKET = object(), object()
MISSING_SECONDS = 0.5  # A file that stops this far short of its stated length was cut.


@contextmanager
def open_file(path: PathLike) -> Iterator[Any]:
    with error_context(path):
        file = Path(path).open("rb")  # noqa: SIM115  FFmpeg would take some names for URLs.
    with file:
        try:
            container = av.open(file, options={"format_whitelist": CONTAINERS})
        except av.FFmpegError, OSError:
            raise InputError(f"{path}: it is not a video, or is cut off before its index") from None
        with container:
            if not container.streams.video:
                raise InputError(f"{path}: it has no video stream")
            yield container


def video_stream(container: Any) -> Any:
    """The one that a player would show, rather than a cover picture that comes first."""
    return container.streams.best("video") or container.streams.video[0]


def is_signed(path: PathLike) -> bool:
    """Whether `open_video` made this file."""
    with suppress(InputError), open_file(path) as container:
        return container.metadata.get("comment") == SIGNATURE
    return False


def frame_count(path: PathLike) -> int | None:
    with open_file(path) as container:
        return video_stream(container).frames or None


def slowed_by(path: PathLike, fps: float | None) -> float:
    """How many times slower than life a file plays, if it was filmed at `fps`."""
    with open_file(path) as container:
        return _slowed_by(video_stream(container), fps)


def _slowed_by(stream: Any, fps: float | None) -> float:
    return fps / _stated_rate(stream) if fps else 1


def _stated_rate(stream: Any) -> float:
    return float(stream.guessed_rate or DEFAULT_RATE)


def read_frames(path: PathLike, start: float = 0, fps: float | None = None) -> Iterator[Frame]:
    """Decode a file as a player shows it, from `start` seconds.

    `fps` is the rate at which it was filmed, if that is not the one at which it plays. Damage is
    reported after every frame that can be had.
    """
    with open_file(path) as container:
        stream = video_stream(container)
        slowed = _slowed_by(stream, fps)
        clock, display = _Clock(container, stream), _Display(stream)
        count, damaged_at, lost_packet = 0, None, False
        packets, skipped = container.demux(stream), list[int]()
        if start and container.format.name.startswith(("mov", "matroska")):
            packets = _from_key_frame(
                packets, (container.start_time or 0) / av.time_base + start * slowed, skipped
            )
        for frame in _decode(packets):
            if frame is LOST_PACKET:
                lost_packet = True
                continue
            # Joined recordings lose a packet's count too, but then time does not leap ahead.
            leapt = frame is not DAMAGE and clock.advance(frame)
            if damaged_at is None and (
                frame is DAMAGE or frame.is_corrupt or (leapt and lost_packet)
            ):
                damaged_at = count
            if frame is not DAMAGE:
                if skipped and not count:
                    count = sum(stamp < frame.pts for stamp in skipped)
                if (time := round(clock.time / slowed, 6)) >= start:
                    yield Frame(display.pixels(frame), count, time)
                count += 1
        if not count or clock.end < _stated_seconds(container, stream) - MISSING_SECONDS:
            raise InputError(f"{path}: it is damaged or cut short after {count} frames")
        if clock.time / slowed < start:
            end = clock.end / slowed
            raise InputError(f"{path}: it ends at {end:.2f} s, before the start at {start:g}")
        if damaged_at is not None:
            raise InputError(
                f"{path}: it is damaged from frame {damaged_at}; {count} could be read"
            )


def _from_key_frame(packets: Iterator[Any], seconds: float, stamps: list[int]) -> Iterator[Any]:
    """Pass over the packets that no frame from `seconds` needs. `stamps` gets their times."""
    held: list[Any] = []
    for packet in packets:
        if packet.pts is not None and not packet.is_discard:
            stamps.append(packet.pts)
        late = packet.pts is None or packet.pts * packet.time_base > seconds
        if packet.is_keyframe and not late:
            held.clear()
        held.append(packet)
        if late:
            break
    yield from itertools.chain(held, packets)


def _decode(packets: Iterator[Any]) -> Iterator[Any]:
    """Frames, with a mark wherever the file or the decoder complains."""
    try:
        for packet in packets:
            if packet.is_corrupt:
                yield LOST_PACKET
            try:
                yield from packet.decode()
            except av.FFmpegError:
                yield DAMAGE
    except av.FFmpegError, IndexError:  # The latter when damage makes up a stream.
        yield DAMAGE


class _Clock:
    """Each frame's time from the start of the file. It always goes forward."""

    def __init__(self, container: Any, stream: Any) -> None:
        self._tick, self._period = stream.time_base, 1 / _stated_rate(stream)
        # Some containers give times in the order of storage, which is not that of showing.
        self._untimed = container.format.name in ("avi", "h264", "hevc")
        self._start = None if self._untimed else (container.start_time or 0) / av.time_base
        self.time, self.end = -self._period, 0.0

    def advance(self, frame: Any) -> bool:
        """Move on to a frame, and say whether it comes more than a frame late."""
        stamp, expected = frame.dts if self._untimed else frame.pts, self.time + self._period
        stated = expected
        if stamp is not None:
            if self._start is None:
                self._start = float(stamp * self._tick) - expected
            stated = float(stamp * self._tick) - self._start
        self.time = stated if stated > self.time else expected
        self.end = self.time + max(float(frame.duration * self._tick), self._period)
        return self.time > expected + self._period


class _Display:
    """Gives square pixels, turned and mirrored as the file's display matrix says."""

    def __init__(self, stream: Any) -> None:
        self._aspect = stream.sample_aspect_ratio or 1
        if not 1 / MOST_ASPECT <= self._aspect <= MOST_ASPECT:
            self._aspect = 1
        self._converter = av.video.reformatter.VideoReformatter()  # One a frame would be slow.
        self._orientation: int | None = None

    def pixels(self, frame: Any) -> np.ndarray:
        self._orientation = self._orientation or _orientation(frame)
        width = max(round(frame.width * self._aspect), 1)
        rgb = self._converter.reformat(frame, width, frame.height, "rgb24", threads=1)
        return make_upright(rgb.to_ndarray(), self._orientation)


def _orientation(frame: Any) -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()  # (x, y) shows at (ax+cy, bx+dy).
    steps = (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)
    return next(tag for tag, its_steps in ORIENTATIONS.items() if its_steps == steps)


def _stated_seconds(container: Any, stream: Any) -> float:
    if container.format.name == "avi":  # FFmpeg shortens an AVI's duration to fit the file.
        return stream.frames * float(stream.time_base)
    if stream.duration:
        return float(stream.duration * stream.time_base)
    # Matroska's, as hours:minutes:seconds. FFmpeg writes there when the stream ends.
    if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        hours, minutes, seconds = map(float, clock.groups())
        return 3600 * hours + 60 * minutes + seconds - (container.start_time or 0) / av.time_base
    return 0.0
