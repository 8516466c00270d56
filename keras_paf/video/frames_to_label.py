"""Choosing the frames of a video that are most worth labelling."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from keras_paf.core.errors import InputError, require_count
from keras_paf.core.files import PathLike
from keras_paf.core.overwriting import SIGNATURE
from keras_paf.core.poses import Poses
from keras_paf.core.suffixes import require_folder_name
from keras_paf.inference import Predictor
from keras_paf.media import images
from keras_paf.media.frames import Frame
from keras_paf.media.sources import frames_of

FRAME_SIGNATURE = f"{SIGNATURE} frames"  # Not a drawing's, so that neither replaces the other.
THUMBNAIL = (32, 24)
CANDIDATES = 300  # At least this many, evenly spaced, and under twice as many.
DOUBTFUL_FACTOR = 3  # With a model, the varied frames are picked from this many times `count`.


def pick_frames(
    video: PathLike,
    folder: PathLike,
    count: int = 20,
    predictor: Predictor | None = None,
    overwrite: bool = False,
    explain: Callable[[Path, str], object] | None = None,
) -> list[Path]:
    """Write varied frames of a video as PNG files, to be labelled.

    Args:
        video: The file to pick from.
        folder: Where they go, named by the video and their numbers.
        count: How many.
        predictor: Pick among the frames in which this model is least sure.
        overwrite: Replace files of those names that show something else.
        explain: With `predictor`, it is called with each file and the reason why it was picked.

    Returns:
        The files, in order.

    Raises:
        InputError: The video can't be read, or a file is in the way. From a damaged video, frames
            are written first.
    """
    require_count(count=count)
    require_folder_name(folder)
    thumbnails, damage = _thumbnails(video, max(CANDIDATES, DOUBTFUL_FACTOR * count))
    numbers, reasons = list(thumbnails), {}
    if predictor:
        found = list(predictor.stream(frame.pixels for frame in _frames(video, numbers)))
        usual = max(round(np.median(list(map(len, found)))), 1)
        by_sureness = np.argsort([_sureness(poses, usual) for poses in found], kind="stable")
        doubtful = by_sureness[: DOUBTFUL_FACTOR * count]
        reasons = dict(
            zip((numbers[at] for at in doubtful), _reasons(found, doubtful, usual), strict=True)
        )
        numbers = list(reasons)
    chosen = [
        numbers[at] for at in _farthest_first(np.array([thumbnails[n] for n in numbers]), count)
    ]
    paths = {
        number: Path(folder, f"{Path(video).stem}_{number:06}.png") for number in sorted(chosen)
    }
    # Labels may already describe a file, so only the very same picture may take its place.
    existing = [number for number, path in paths.items() if path.exists() and path.stat().st_size]
    for frame in _frames(video, existing) if existing and not overwrite else []:
        if not _shows(path := paths[frame.number], frame.pixels):
            raise InputError(
                f"{path}: it exists, and may be a frame of another video of this name; choose "
                "another folder, or pass --overwrite (overwrite=True in Python)"
            )
    for frame in _frames(video, chosen):
        images.write(paths[frame.number], frame.pixels, True, FRAME_SIGNATURE)
        if explain and reasons:
            explain(paths[frame.number], reasons[frame.number])
    if damage:
        raise InputError(f"{damage}. {len(paths)} of those were written to {folder}")
    return list(paths.values())


def _thumbnails(video: PathLike, least: int) -> tuple[dict[int, np.ndarray], InputError | None]:
    """By frame number, and any damage that was met.

    The spacing doubles as the video goes on, as its length may be unknown.
    """
    kept, spacing = {}, 1
    try:
        for frame in frames_of(video):
            if frame.number % spacing == 0:
                small = cv2.resize(frame.pixels, THUMBNAIL, interpolation=cv2.INTER_AREA)
                kept[frame.number] = small.ravel().astype(np.float32)
            if len(kept) >= 2 * least:
                spacing *= 2
                kept = {number: one for number, one in kept.items() if number % spacing == 0}
    except InputError as damage:
        if not kept:
            raise
        return kept, damage
    return kept, None


def _frames(video: PathLike, numbers: list[int]) -> Iterator[Frame]:
    wanted, last = set(numbers), max(numbers)
    for frame in frames_of(video):
        if frame.number in wanted:
            yield frame
        if frame.number == last:
            return


def _shows(path: Path, pixels: np.ndarray) -> bool:
    is_frame = images.is_signed(path, FRAME_SIGNATURE)
    return is_frame and np.array_equal(images.read(path).pixels, pixels)


def _sureness(poses: Poses, usual: int) -> float:
    """The mean score of the joints, in which anyone missing from the usual number counts as 0."""
    return float(poses.keypoints[..., 2].mean(1).sum()) / max(len(poses), usual)


def _reasons(found: Sequence[Poses], doubtful: np.ndarray, usual: int) -> Iterator[str]:
    """How each doubtful frame compares with all of them."""
    means = {at: poses.keypoints[..., 2].mean(0) for at, poses in enumerate(found) if len(poses)}
    typical = np.median(list(means.values()), axis=0) if means else np.zeros(0)
    for at in doubtful:
        poses, parts = found[at], []
        if len(poses) != usual:
            parts.append(f"found {len(poses)}" + (f" (usually {usual})" if means else ""))
        if len(poses):
            joint = int((typical - means[at]).argmax())
            name, own = poses.skeleton.names[joint], means[at]
            parts.append(f"mean joint score {own.mean():.2f} (usually {typical.mean():.2f})")
            parts.append(f"{name} {own[joint]:.2f} (usually {typical[joint]:.2f})")
        yield ", ".join(parts)


def _farthest_first(points: np.ndarray, count: int) -> list[int]:
    """From the first point on, each time the one that is least like any taken so far."""
    taken, distances = [0], np.full(len(points), np.inf)
    while len(taken) < min(count, len(points)):
        distances = np.minimum(distances, np.square(points - points[taken[-1]]).sum(1))
        distances[taken] = -1
        taken.append(int(distances.argmax()))
    return taken
