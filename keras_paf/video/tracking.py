"""`track`: frames in, people with identities out."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Unpack

from keras_paf.core.description import MOST_PEOPLE
from keras_paf.core.errors import InputError, Note, require_flag, require_number, require_positive
from keras_paf.core.poses import Poses
from keras_paf.core.threads import map_on_cores, with_next
from keras_paf.inference.model_files import Model
from keras_paf.inference.predictor import PredictOptions, Predictor, as_predictor, with_max_people
from keras_paf.media.frames import Frame
from keras_paf.media.sources import Source, frames_of, is_live
from keras_paf.video.changes import Cuts
from keras_paf.video.fixed_identities import Chosen, FixedIdentities, Follow, Numbered
from keras_paf.video.following import Follower
from keras_paf.video.searching import Shot, schedule, searched_ahead
from keras_paf.video.tracker import Tracker

LIVE_BUDGET = 0.06  # Seconds of second pass for one frame of a live source.


class TrackOptions(PredictOptions, total=False):
    """The keywords of `track`, as a type. `track_frames` says what they mean."""

    smooth: bool
    max_gap: float
    search_every: float
    fps: float | None
    live: bool
    follow: Follow
    start: float
    end: float | None


def track(
    source: Source, model: Model | Predictor = None, **options: Unpack[TrackOptions]
) -> Iterator[Poses]:
    """Find the people in each frame, and give them identities that last.

    Args:
        source: A video, an image file of several frames, a folder of photos, a camera's index,
            or an iterable of frames.
        model: As for `Predictor`, or a `Predictor`.
        **options: Those of `track_frames` and of `Predictor`.

    Yields:
        Each frame's `Poses`, with `ids`, `segments`, `frame` and `time`.

    Raises:
        InputError: The source or an option can't be used. A damaged file gives its good
            frames first.
    """
    return (poses for _, poses in track_frames(source, model, **options))


def track_frames(
    source: Source,
    model: Model | Predictor = None,
    *,
    smooth: bool = True,
    max_gap: float = 1.0,
    search_every: float = 0.2,
    fps: float | None = None,
    live: bool = False,
    follow: Follow = None,
    start: float = 0,
    end: float | None = None,
    **options: Unpack[PredictOptions],
) -> Iterator[tuple[Frame, Poses]]:
    """`track`, with each frame's pixels too.

    Args:
        source: A video, an image file of several frames, a folder of photos, a camera's index,
            or an iterable of frames.
        model: As for `Predictor`, or a `Predictor`.
        smooth: Also steady the keypoints.
        max_gap: The seconds for which someone may be hidden and keep their identity.
        search_every: The seconds between searches for newcomers. In between, the refiner follows
            people from where they were. 0 searches every frame, as a model without a refiner does.
        fps: The rate at which the frames were filmed. By default the file's own, or else 30.
        live: Treat an iterable as a camera: time it by the clock, and drop the frames that
            arrive while the network is busy.
        follow: Keep to the "largest" person, or to the first who is at a point (x, y). The
            identity never passes to anyone else, and ends at a cut.
        start, end: In seconds. Only frames from `start` and before `end` are done, and they keep
            their numbers and times.
        **options: Those of `Predictor`. With `max_people`, the same people are kept while they
            show, and the identities are 1 to that number.

    Yields:
        Each `Frame`, whose `pixels` are (height, width, 3), with its `Poses`.

    Raises:
        InputError: As for `track`.
    """
    require_positive(fps=fps)
    require_flag(live=live)
    require_number(start=start, end=end, search_every=search_every)
    if search_every < 0:
        raise InputError(f"search_every must be 0 or more, not {search_every}")
    if start < 0 or (end is not None and end <= start):
        raise InputError(f"start must be from 0 and before end, not {start} and {end}")
    predictor, tracker = as_predictor(model, **options), Tracker(smooth, max_gap)
    count = predictor.description.max_people
    identities: FixedIdentities | None = None
    if follow is not None:
        identities = Chosen(count or 1, follow)
    elif count:
        identities = Numbered(count, max_gap)
    if identities:
        predictor = with_max_people(predictor, MOST_PEOPLE)  # It chooses among everyone.

    frames, live = frames_of(source, fps, live, start, end), is_live(source, live)
    cuts = Cuts()
    shots: Iterator[Shot] = (Shot(frame, cuts.is_at(frame.pixels)) for frame in frames)
    follower = None
    # Joints that the second pass lacks come from the first, which must then see every frame.
    if predictor.second_pass and predictor.second_pass.places_every_joint and search_every:
        pool = None if live or predictor.threads == 1 else ThreadPoolExecutor(predictor.threads)
        follower = Follower(predictor, pool, LIVE_BUDGET if live else None)
        shots = schedule(shots, search_every)
        found = _followed(shots if live else searched_ahead(shots, predictor), follower, live)
    else:
        found = _searched(shots, predictor, live)

    return _identified(found, tracker, identities, follower)


def _identified(
    found: Iterator[tuple[Shot, Poses]],
    tracker: Tracker,
    identities: FixedIdentities | None,
    follower: Follower | None,
) -> Iterator[tuple[Frame, Poses]]:
    is_noted = False  # A film has many cuts.
    for (frame, is_cut, *_), poses in found:
        if is_cut:
            tracker.cut()
            outcome = identities.cut() if identities else "each cut ends every identity"
            if outcome and not is_noted:
                where = f"frame {frame.number} ({frame.time:.2f} s)"
                warnings.warn(f"there is a cut at {where}: {outcome}", Note, stacklevel=2)
                is_noted = True
        poses = tracker.update(poses.replace(frame=frame.number), frame.time, frame.pixels)
        if identities:
            everyone, poses = poses, identities.keep(poses, tracker.appearances)
            if follower and len(poses) == identities.count:
                follower.keep_to(everyone, identities.held)
        yield frame, poses


def _searched(
    shots: Iterator[Shot], predictor: Predictor, live: bool
) -> Iterator[tuple[Shot, Poses]]:
    # For a camera, all the cores go to one frame at a time, since delay matters more than rate.
    mapping = map if live else partial(map_on_cores, cores=predictor.threads)
    yield from mapping(lambda shot: (shot, predictor(shot.frame.pixels)), shots)


def _followed(
    shots: Iterator[Shot], follower: Follower, live: bool
) -> Iterator[tuple[Shot, Poses]]:
    for shot, after in ((shot, None) for shot in shots) if live else with_next(shots):
        ahead = after.frame if after and not after.is_cut else None
        yield shot, follower.people_in(shot, ahead)
