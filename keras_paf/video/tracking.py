"""`track`: frames in, people with identities out."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Unpack

from keras_paf.core.errors import InputError, require_flag, require_positive
from keras_paf.core.files import PathLike
from keras_paf.core.poses import Poses
from keras_paf.inference.pairing import Model
from keras_paf.inference.predictor import PredictOptions, Predictor, as_predictor
from keras_paf.media import images
from keras_paf.media.camera import camera_pixels, newest_frames
from keras_paf.media.frames import DEFAULT_RATE, Frame
from keras_paf.media.images import ImageLike
from keras_paf.media.kinds import kind_of
from keras_paf.media.video_reader import read_frames
from keras_paf.video.tracker import Tracker

Source = PathLike | int | Iterable[ImageLike]


class TrackOptions(PredictOptions, total=False):
    """The keywords of `track`, as a type. `track_frames` says what they mean."""

    smooth: bool
    max_gap: float
    fps: float
    live: bool


def track(
    source: Source, model: "Model | Predictor" = None, **options: Unpack[TrackOptions]
) -> Iterator[Poses]:
    """Find the people in each frame, and give them identities that last.

    Args:
        source: A video or an image file of several frames, a camera's index, or an
            iterable of frames.
        model: As for `Predictor`, or a `Predictor`.
        **options: Those of `track_frames` and of `Predictor`.

    Yields:
        Each frame's `Poses`, with `ids`, `frame` and `time`.

    Raises:
        InputError: The source or an option can't be used. A damaged file gives its good
            frames first.
    """
    return (poses for _, poses in track_frames(source, model, **options))


def track_frames(
    source: Source,
    model: "Model | Predictor" = None,
    *,
    smooth: bool = True,
    max_gap: float = 1.0,
    fps: float = DEFAULT_RATE,
    live: bool = False,
    **options: Unpack[PredictOptions],
) -> Iterator[tuple[Frame, Poses]]:
    """`track`, with each frame's pixels too.

    Args:
        source: A video or an image file of several frames, a camera's index, or an
            iterable of frames.
        model: As for `Predictor`, or a `Predictor`.
        smooth: Also steady the keypoints.
        max_gap: The seconds for which someone may be hidden and keep their identity.
        fps: The rate of an iterable's frames, and of pages that state none.
        live: Treat an iterable as a camera: time it by the clock, and drop the frames that
            arrive while the network is busy.
        **options: Those of `Predictor`.

    Yields:
        Each `Frame`, whose `pixels` are (height, width, 3), with its `Poses`.

    Raises:
        InputError: As for `track`.
    """
    require_positive(fps=fps)
    require_flag(live=live)
    if not isinstance(source, int | os.PathLike | Iterable) or isinstance(source, bytes):
        raise InputError(
            f"source must be a file, a camera's index or frames, not {type(source).__name__}"
        )
    predictor, tracker = as_predictor(model, **options), Tracker(smooth, max_gap)

    def find_people(frame: Frame) -> tuple[Frame, Poses]:
        return frame, predictor(frame.pixels).replace(frame=frame.number)

    found: Iterator[tuple[Frame, Poses]]
    if isinstance(source, str | os.PathLike):
        found = predictor.map_parallel(find_people, file_frames(Path(source), fps))
    elif isinstance(source, int) or live:
        # All the cores go to one frame at a time, since here delay matters more than rate.
        found = map(
            find_people, newest_frames(camera_pixels(source) if isinstance(source, int) else source)
        )
    else:
        # Copied, since a generator may reuse its buffer while earlier frames are still queued.
        frames = (
            Frame(images.read(image).pixels.copy(), n, n / fps) for n, image in enumerate(source)
        )
        found = predictor.map_parallel(find_people, frames)
    return ((frame, tracker.update(poses, frame.time)) for frame, poses in found)


def file_frames(path: Path, fps: float) -> Iterator[Frame]:
    return read_frames(path) if kind_of(path) == "video" else images.read_pages(path, fps)
