"""H.264 that plays in a browser, with the source's timing and audio."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from typing import Any

import av
import cv2
import numpy as np

from keras_paf.core.atomic import atomic
from keras_paf.core.errors import InputError
from keras_paf.core.files import PathLike
from keras_paf.core.overwriting import SIGNATURE, protect_inputs, require_replaceable
from keras_paf.core.suffixes import require_file_name
from keras_paf.media.frames import DEFAULT_RATE
from keras_paf.media.video_reader import is_signed, open_file, video_stream

TICK = Fraction(1, 90000)
QUEUED_FRAMES = 4
ENCODER_OPTIONS = {"preset": "superfast", "crf": "23"}
BROWSER_AUDIO = ("aac", "mp3")
AUDIO_RATE = 48000
BT601, LIMITED_RANGE = 6, 1  # What OpenCV's conversion gives, in FFmpeg's numbers.


@contextmanager
def open_video(
    path: PathLike,
    source: PathLike | None = None,
    overwrite: bool = False,
    start: float = 0,
    fps: float | None = None,
) -> Iterator[Callable[[np.ndarray, float], None]]:
    """Write an MP4 file, which appears when the `with` block ends.

    Args:
        path: The file to write.
        source: A video whose audio to keep, as far as the last frame written.
        overwrite: Replace a file that is not an earlier one of these.
        start: The time, in the source and as given to `write`, at which this video begins.
        fps: The rate that the file states. By default the source's, or else 30.

    Yields:
        `write(pixels, seconds)`, which encodes uint8 RGB (height, width, 3) on another thread.

    Raises:
        InputError: The source can't be read, or `path` holds something else.
    """
    protect_inputs([source] if source else [], [path])
    require_file_name(path, ".mp4", ".m4v", ".mov")
    require_replaceable(path, overwrite, is_signed)
    with atomic(path) as scratch, ExitStack() as stack:
        original = None if source is None else stack.enter_context(open_file(source))
        output = stack.enter_context(
            av.open(str(scratch), "w", "mp4", options={"movflags": "faststart"})
        )
        output.metadata["comment"] = SIGNATURE
        encoder = _Encoder(output, original, start, fps)
        pool = stack.enter_context(ThreadPoolExecutor(1))
        pending: deque[Future] = deque()

        def write(pixels: np.ndarray, seconds: float) -> None:
            # Copied, since the caller may reuse its buffer while this frame waits.
            pending.append(pool.submit(encoder.add, pixels.copy(), seconds - start))
            if len(pending) > QUEUED_FRAMES:
                pending.popleft().result()

        yield write
        for job in (*pending, pool.submit(encoder.finish)):
            job.result()


class _Encoder:
    def __init__(self, output: Any, original: Any, start: float, fps: float | None) -> None:
        self.output, self.last_tick = output, -1
        stated = (original and video_stream(original).guessed_rate) or DEFAULT_RATE
        rate = Fraction(fps).limit_denominator(1001) if fps else stated
        self.period = 1 / float(rate)
        self.stream = output.add_stream("libx264", rate, ENCODER_OPTIONS, time_base=TICK)
        codec = self.stream.codec_context
        codec.pix_fmt, codec.colorspace, codec.color_range = "yuv420p", BT601, LIMITED_RANGE
        codec.time_base, codec.max_b_frames = TICK, 0
        has_audio = original and original.streams.audio
        self.audio = _audio_packets(original, output, start) if has_audio else iter(())
        self.next_audio: Any = None

    def add(self, pixels: np.ndarray, seconds: float) -> None:
        # 4:2:0 colour needs even sides. Repeating an edge keeps every coordinate true.
        below, right = (side % 2 for side in pixels.shape[:2])
        if below or right:
            pixels = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
        if self.last_tick < 0:
            codec = self.stream.codec_context
            codec.height, codec.width = pixels.shape[:2]
        planes = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        self.last_tick = max(round(seconds / TICK), self.last_tick + 1)
        frame.pts, frame.time_base = self.last_tick, TICK
        self._mux(self.stream.encode(frame))
        self._add_audio(until=seconds + self.period)

    def finish(self) -> None:
        if self.last_tick < 0:
            raise ValueError("a video needs at least one frame")
        self._mux(self.stream.encode())

    def _mux(self, packets: list) -> None:
        for packet in packets:
            packet.duration = round(self.period / packet.time_base)  # Only the last one's is used.
            self.output.mux(packet)

    def _add_audio(self, until: float) -> None:
        while packet := self.next_audio or next(self.audio, None):
            if packet.pts * packet.time_base >= until:
                self.next_audio = packet
                return
            self.next_audio = None
            self.output.mux(packet)


def _audio_packets(original: Any, output: Any, begin: float) -> Iterator[Any]:
    """Add the audio stream now, and give its packets lazily: copied if browsers play them."""
    given = original.streams.best("audio") or original.streams.audio[0]
    start = Fraction(original.start_time or 0, av.time_base) + Fraction(begin)
    if given.codec_context is None:
        raise InputError("its source's audio is in an unknown format")
    copied = given.codec_context.codec.canonical_name in BROWSER_AUDIO
    stream = (
        output.add_stream_from_template(given) if copied else output.add_stream("aac", AUDIO_RATE)
    )

    def encoded() -> Iterator[Any]:
        for frame in original.decode(given):
            yield from stream.encode(frame)
        yield from stream.encode()

    def packets() -> Iterator[Any]:
        shift, free_from = -start, None
        with suppress(av.FFmpegError):  # Damage is reported once, by the reader of the frames.
            for packet in original.demux(given) if copied else encoded():
                if packet.pts is None:
                    continue
                time = packet.pts * packet.time_base + shift
                if begin and time < 0 and free_from is None:
                    continue
                if free_from is not None and time < free_from:  # Joined recordings start again.
                    shift, time = shift + free_from - time, free_from
                free_from = time + max(packet.duration or 0, 2) // 2 * packet.time_base
                packet.pts = packet.dts = round(time / packet.time_base)
                packet.stream = stream
                yield packet

    return packets()
