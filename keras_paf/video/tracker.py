"""Identities: each person is matched, by pose and appearance, to where a track should be now."""

from dataclasses import dataclass

import numpy as np

from keras_paf.core.assignment import best_pairs
from keras_paf.core.errors import InputError, require_flag, require_positive
from keras_paf.core.poses import Poses, diagonals
from keras_paf.media import images
from keras_paf.media.frames import DEFAULT_RATE
from keras_paf.media.images import ImageLike
from keras_paf.video import appearance

LEAST_SIMILARITY = 0.15
TOLERANCE = 0.12  # How far a joint may be from its forecast, as a share of the person's size.
UNKNOWN_SPEED, DRIFT = 4.0, 0.4  # Sizes a second that a new and a known track's forecast may err.
VELOCITY_SECONDS = 0.25  # How quickly the velocity follows the measurements.
JOINT_MEMORY = 0.3  # Seconds in which an unseen joint's weight falls to 1/e.
LOST_COST = 0.5  # Similarity is multiplied by exp(-this * seconds unseen), so fresh tracks win.
UNLIKE = 0.35  # Similarity falls as a Gaussian of unlikeness, with this deviation.
RIVAL = 0.85  # A match is in doubt if another assignment has this share of its similarity.

RESTING_CUTOFF = 1.0  # Hz.
CUTOFF_PER_SPEED = 20.0  # More Hz for each body size a second, so it suits any resolution.
SPEED_CUTOFF = 1.5


@dataclass
class _Tracks:
    """A row for each track."""

    ids: np.ndarray
    segments: np.ndarray
    appearance: np.ndarray
    xy: np.ndarray  # (tracks, joints, 2), as last measured or forecast
    weights: np.ndarray  # (tracks, joints), 0 for a joint never seen
    smoothed: np.ndarray  # (tracks, joints, 4): position and velocity, NaN if not in the last frame
    velocity: np.ndarray  # (tracks, 2), pixels a second
    size: np.ndarray
    seen_at: np.ndarray
    sightings: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> _Tracks:
        return _Tracks(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: _Tracks) -> _Tracks:
        return _Tracks(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )


class Tracker:
    """Gives each person in a sequence of `Poses` a lasting identity. It works for any skeleton.

    Args:
        smooth: Also steady the keypoints.
        max_gap: The seconds for which someone may be hidden and keep their identity.
    """

    def __init__(self, smooth: bool = True, max_gap: float = 1.0) -> None:
        require_positive(max_gap=max_gap)
        require_flag(smooth=smooth)
        self.smooth, self.max_gap = smooth, max_gap
        self._tracks: _Tracks | None = None
        self._time: float | None = None
        self._next_id = 1
        self.appearances = np.empty(0)  # Of the last frame's people.

    def cut(self) -> None:
        """End every identity, as the scene changes."""
        self._tracks = None

    def update(
        self, poses: Poses, time: float | None = None, image: ImageLike | None = None
    ) -> Poses:
        """Take the next frame's people.

        Args:
            poses: From any source, with the same skeleton in every frame.
            time: In seconds. By default the poses' own, or else 1/30 after the last frame.
            image: The frame, to tell people apart by colour too. Give it always, or never.

        Returns:
            The same people with `ids` and `segments` (people,), steadied if `smooth`.

        Raises:
            InputError: Time did not go forward.
        """
        time = poses.time if time is None else time
        if time is None:
            time = 0 if self._time is None else self._time + 1 / DEFAULT_RATE
        if self._time is not None and not time > self._time:
            raise InputError(f"time must go forward, and {time} is not after {self._time}")
        now = self._measure(poses, time, None if image is None else images.read(image).pixels)
        self.appearances = now.appearance.copy()
        old = now[np.arange(0)] if self._tracks is None else self._tracks
        # The previous frame always counts, so that a time lapse can be tracked too.
        old = old[(time - old.seen_at <= self.max_gap) | (old.seen_at == self._time)]
        similarity = _similarity(old, now, time, poses.skeleton.mirror_order)
        rows, people = best_pairs(similarity)
        is_match = similarity[rows, people] > 0
        rows, people = rows[is_match], people[is_match]
        _continue(old[rows], now, people, time)
        if len(old.ids) > 1:
            now.segments[people] += _in_doubt(similarity, rows, people, old.seen_at)

        new = now.ids == 0
        now.ids[new] = self._next_id + np.arange(new.sum())
        self._next_id += int(new.sum())
        self._tracks, self._time = now + old[np.delete(np.arange(len(old.ids)), rows)], time
        keypoints = poses.keypoints.copy()
        if self.smooth:
            keypoints[..., :2] = np.where(
                keypoints[..., 2:] > 0, now.smoothed[..., :2], keypoints[..., :2]
            )
        return poses.replace(keypoints=keypoints, ids=now.ids, time=time, segments=now.segments)

    @staticmethod
    def _measure(poses: Poses, time: float, pixels: np.ndarray | None) -> _Tracks:
        count, xy, boxes = len(poses), poses.keypoints[..., :2].astype(float), poses.boxes
        found = poses.keypoints[..., 2] > 0
        return _Tracks(
            ids=np.zeros(count, np.int64),
            segments=np.zeros(count, np.int64),
            appearance=appearance.appearances(poses, pixels),
            xy=xy,
            weights=found.astype(float),
            smoothed=np.where(found[..., None], np.concatenate([xy, 0 * xy], axis=2), np.nan),
            velocity=np.zeros((count, 2)),
            size=np.maximum(diagonals(boxes), 1),
            seen_at=np.full(count, time, float),
            sightings=np.ones(count),
        )


def _similarity(old: _Tracks, now: _Tracks, time: float, mirror: list[int]) -> np.ndarray:
    """(old, now), with 0 for those who can't be the same."""
    gap = time - old.seen_at
    forecast = old.xy + (old.velocity * gap[:, None])[:, None]
    size = np.maximum(old.size[:, None], now.size)
    doubt = (DRIFT + UNKNOWN_SPEED / old.sightings**2) * np.minimum(gap, 1)
    sigma = size * (TOLERANCE + np.minimum(doubt, 0.5)[:, None])

    def likeness(xy: np.ndarray, weights: np.ndarray) -> np.ndarray:
        x, y = ((forecast[:, None, :, axis] - xy[..., axis]) for axis in (0, 1))
        closeness = np.exp(-(x * x + y * y) / (2 * sigma[..., None] ** 2))
        return (closeness * old.weights[:, None] * weights).sum(2)

    # The sides may be named either way round.
    shared = np.maximum(
        likeness(now.xy, now.weights), likeness(now.xy[:, mirror], now.weights[:, mirror])
    )
    # Dividing by the geometric mean makes a fragment a weaker match than a whole person.
    totals = np.sqrt(np.square(old.weights).sum(1)[:, None] * now.weights.sum(1))
    unlike = appearance.unlikeness(old.appearance, now.appearance) / UNLIKE
    similarity = shared / np.maximum(totals, 1e-9) * np.exp(-(unlike**2) / 2)
    freshness = np.exp(-LOST_COST * np.minimum(gap, 10))[:, None]
    return similarity * freshness * (similarity > LEAST_SIMILARITY)


def _in_doubt(
    similarity: np.ndarray, rows: np.ndarray, people: np.ndarray, seen_at: np.ndarray
) -> np.ndarray:
    """(matches,): whether a track could almost as well have traded people with another.

    A track that was lost earlier is no rival to one that has gone on since.
    """
    own, given = np.zeros(len(similarity)), np.zeros((len(rows), len(similarity)))
    own[rows], given[:, rows] = similarity[rows, people], similarity[np.ix_(rows, people)]
    taken = similarity[:, people].T
    is_rival = (taken > 0) & ((own > 0) | (seen_at >= seen_at[rows, None]))
    is_rival[np.arange(len(rows)), rows] = False
    return (is_rival & (taken + given > RIVAL * (own + own[rows, None]))).any(1)


def _continue(old: _Tracks, now: _Tracks, people: np.ndarray, time: float) -> None:
    """Carry the matched tracks' history into their people's rows of `now`."""
    gap, seen = (time - old.seen_at)[:, None], now[people]
    shared = (old.weights * seen.weights)[..., None] + 1e-9
    moved = ((seen.xy - old.xy) * shared).sum(1) / shared.sum(1)
    trust = np.maximum(1 - np.exp(-gap / VELOCITY_SECONDS), 1 / old.sightings[:, None])
    now.velocity[people] = old.velocity + trust * (moved / gap - old.velocity)
    now.xy[people] = np.where(seen.weights[..., None] > 0, seen.xy, old.xy + moved[:, None])
    fading = np.exp(-np.minimum(gap, 0.1) / JOINT_MEMORY)
    now.weights[people] = np.maximum(seen.weights, old.weights * fading)
    now.size[people] = np.maximum(seen.size, old.size * np.sqrt(fading[:, 0]))
    now.smoothed[people] = smooth_step(old.smoothed, seen.smoothed, gap, now.size[people])
    now.appearance[people] = appearance.blend(
        old.appearance, seen.appearance, gap[:, 0], old.sightings
    )
    now.ids[people], now.segments[people] = old.ids, old.segments
    now.sightings[people] = old.sightings + 1


def smooth_step(
    state: np.ndarray, measured: np.ndarray, seconds: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The next state (people, joints, 4): x, y and their velocities, NaN for an unseen joint.

    It is a One Euro filter (Casiez et al., 2012): strong on a still joint, light on a moving one.

    Args:
        measured: A state at rest at the measured places. A joint that reappears starts there.
        seconds: (people, 1), since `state`.
    """
    seconds = seconds[..., None]
    position, velocity = state[..., :2], state[..., 2:]
    change = measured[..., :2] - position
    velocity = velocity + _gain(SPEED_CUTOFF, seconds) * (change / seconds - velocity)
    speed = np.linalg.norm(velocity, axis=2, keepdims=True) / sizes[:, None, None]
    position = position + _gain(RESTING_CUTOFF + CUTOFF_PER_SPEED * speed, seconds) * change
    return np.where(np.isnan(state), measured, np.concatenate([position, velocity], axis=2))


def _gain(cutoff: float | np.ndarray, seconds: np.ndarray) -> np.ndarray:
    return 1 / (1 + 1 / (2 * np.pi * cutoff * seconds))
