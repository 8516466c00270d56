"""`track`: frames in, people with identities out."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from keras_paf import images
from keras_paf.errors import require_positive
from keras_paf.files import PathLike
from keras_paf.images import ImageLike
from keras_paf.inference.engines import Model
from keras_paf.inference.predictor import Predictor, as_predictor
from keras_paf.poses import Poses
from keras_paf.video.live import camera_pixels, newest_frames
from keras_paf.video.reader import Frame, read_frames
from keras_paf.video.tracker import DEFAULT_RATE, Tracker

Source = PathLike | int | Iterable[ImageLike]


def track(source: Source, model: Model | Predictor = None, **options: Any) -> Iterator[Poses]:
    """Yield each frame's people, with `ids`, `frame` and `time`. Options: see `track_frames`."""
    return (poses for _, poses in track_frames(source, model, **options))


def track_frames(
    source: Source,
    model: Model | Predictor = None,
    *,
    smooth: bool = True,
    max_gap: float = 1.0,
    fps: float = DEFAULT_RATE,
    live: bool = False,
    **options: Any,
) -> Iterator[tuple[Frame, Poses]]:
    """Yield each frame along with its people.

    Args:
        source: A video file, a camera's index, or an iterable of frames.
        smooth, max_gap: See `Tracker`.
        fps: The rate of an iterable's frames.
        live: Treat an iterable as a camera: time it by the clock, and drop the frames that
            arrive while the network is busy.
        options: See `Predictor`.
    """
    require_positive(fps=fps)
    predictor, tracker = as_predictor(model, **options), Tracker(smooth, max_gap)

    def find_people(frame: Frame) -> tuple[Frame, Poses]:
        return frame, predictor(frame.pixels).replace(frame=frame.number)

    found: Iterator[tuple[Frame, Poses]]
    if isinstance(source, str | os.PathLike):
        found = predictor.spread(find_people, read_frames(source))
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
        found = predictor.spread(find_people, frames)
    return ((frame, tracker.update(poses, frame.time)) for frame, poses in found)
