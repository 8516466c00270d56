"""Draws a whole clip's tracks on its video, with no network."""

import bisect
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from tqdm import tqdm

from keras_paf.core.errors import InputError
from keras_paf.core.files import PathLike
from keras_paf.core.poses import Poses
from keras_paf.media.frames import Frame
from keras_paf.media.images import kind_of
from keras_paf.media.sources import frames_of
from keras_paf.media.video_reader import slowed_by
from keras_paf.media.video_writer import open_video
from keras_paf.results.angle_drawing import Count, draw_angles
from keras_paf.results.drawing import draw, identity_colour
from keras_paf.results.repetitions import Repetition
from keras_paf.results.tracks import Tracks


def redraw(
    tracks: Tracks,
    source: PathLike | Sequence[PathLike],
    path: PathLike,
    *,
    show: str | None = None,
    repetitions: Iterable[Repetition] | None = None,
    line_width: int | None = None,
    min_joint_score: float = 0,
    overwrite: bool = False,
    progress: bool = False,
) -> None:
    """Write a copy of a video with its tracks drawn, from their first frame to their last.

    Args:
        tracks: Of that video.
        source: The video, or a clip's photos or their folder.
        path: The MP4 file to write.
        show: "angles" adds the angles at the joints, and each individual's running count.
        repetitions: What to count. By default `tracks.repetitions()`.
        line_width, min_joint_score: As for `draw`.
        overwrite: Replace a file that is not an earlier drawn copy.
        progress: Show a progress bar on a terminal.

    Raises:
        InputError: The video can't be read, the tracks don't fit it, or `path` is in the way.
    """
    if show not in (None, "angles"):
        raise InputError(f"show must be 'angles' for a video, not {show!r}")
    counter = show and _Counter(
        tracks, tracks.repetitions() if repetitions is None else repetitions
    )
    is_video = isinstance(source, str | os.PathLike) and _is_video(Path(source))
    file = Path(str(source)) if is_video else None
    # A video plays at its own pace, even if the tracks have the true times of slow motion.
    fps = None if file or len(tracks) < 2 else _rate(tracks)
    pairs = _with_frames(tracks, source, file)
    with ExitStack() as stack:
        write, done = None, 0
        for frame, poses in tqdm(pairs, "drawing", len(tracks), disable=None if progress else True):
            time = frame.time if file or poses.time is None else poses.time
            start = time if frame.number else 0
            write = write or stack.enter_context(open_video(path, file, overwrite, start, fps))
            picture = draw(
                frame.pixels, poses, line_width=line_width, min_joint_score=min_joint_score
            )
            if counter:
                facing, done = tracks.sightings.facing[done : done + len(poses)], done + len(poses)
                draw_angles(picture, poses, facing, counter.at(poses.time or 0), min_joint_score)
            write(picture, time)


def _is_video(path: Path) -> bool:
    return not path.is_dir() and kind_of(path) == "video"


def _rate(tracks: Tracks) -> float:
    return float(np.ptp(tracks.frames) / np.ptp(tracks.times))


def _with_frames(
    tracks: Tracks, source: PathLike | Sequence[PathLike], file: Path | None
) -> Iterator[tuple[Frame, Poses]]:
    """They are paired by number. The times differ where the tracks were given another rate."""
    start = min(tracks.times[0], tracks.frames[0] * slowed_by(file, 1)) - 1 if file else 0
    frames = frames_of(source, start=max(start, 0))
    for poses in tracks:
        frame = next((one for one in frames if one.number >= (poses.frame or 0)), None)
        if frame is None or frame.number != poses.frame:
            raise InputError(f"{source}: it has no frame {poses.frame}, which the results have")
        if (size := frame.pixels.shape[1::-1]) != (poses.image_size or size):
            found, wanted = (f"{one[0]}x{one[1]}" for one in (size, poses.image_size or size))
            raise InputError(f"{source}: it is {found}, and the results are of a {wanted} video")
        yield frame, poses


class _Counter:
    """A count shows from its individual's first sighting to their last."""

    def __init__(self, tracks: Tracks, repetitions: Iterable[Repetition]) -> None:
        self._counted = defaultdict[int, list[Repetition]](list)
        for one in sorted(repetitions, key=lambda one: one.end):
            self._counted[one.id].append(one)
        ids, times = tracks.sightings.ids.tolist(), tracks.sightings.times.tolist()
        last, first = (dict(zip(ids[::way], times[::way], strict=True)) for way in (1, -1))
        self._are_several = len(tracks.ids) > 1
        counted = sorted(self._counted.keys() & first.keys())
        busiest_first = sorted(counted, key=lambda identity: -len(self._counted[identity]))
        self._ids = np.array(busiest_first, int)
        self._first, self._last = (np.array([one[i] for i in self._ids]) for one in (first, last))

    def at(self, time: float) -> dict[int, Count]:
        counts = {}
        for identity in self._ids[(self._first <= time) & (time <= self._last)].tolist():
            own = self._counted[identity]
            done = bisect.bisect_right(own, time, key=lambda one: one.end)
            counts[identity] = Count(
                own[0].name, done, identity_colour(identity, "left"), self._are_several
            )
        return counts
