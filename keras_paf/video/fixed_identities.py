"""Keeping to the same few individuals, out of everyone who is tracked."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal

import numpy as np

from keras_paf.core.errors import InputError
from keras_paf.core.poses import Pose, Poses, diagonals
from keras_paf.video.appearance import blend, unlikeness

type Follow = Literal["largest"] | tuple[float, float] | None
type Rank = tuple[float, ...]

NEAR = 0.75  # Of a person's size: a newcomer this close to where they were lost is likely them.
FASTEST = 4.0  # Sizes a second, while they are unseen.
CONFIRMING = 4  # Frames in a row in which a new track must look like them.
SAME_LOOK = 0.2  # The most unlikeness of someone who returns.
CLEARLY = 0.7  # Of the next unlikeness, for one person to be the clear match.
HIDDEN_SECONDS = 3.0  # For how long a bystander who has vanished may be behind the chosen one.
REMEMBERED_BYSTANDERS = 100


@dataclass(eq=False)
class _Person:
    """A track as last seen. The appearance is a mean over `count` sightings."""

    pose: Pose
    appearance: np.ndarray
    time: float
    count: int = 1
    segment: int = 0
    is_present: bool = True
    bystanders: dict[int | None, _Person] = field(default_factory=dict)  # By track.
    streaks: dict[int | None, int] = field(default_factory=dict)  # Of tracks that look like them.

    def become(self, now: _Person) -> None:
        self.segment += (now.pose.id, now.pose.segment) != (self.pose.id, self.pose.segment)
        self.appearance = blend(self.appearance, now.appearance, now.time - self.time, self.count)
        self.pose, self.time, self.count = now.pose, now.time, self.count + 1

    def distance(self, other: _Person) -> float:
        """Between the corners of their boxes, in sizes of this one."""
        box = self.pose.box
        corners = np.linalg.norm((box - other.pose.box).reshape(2, 2), axis=1)
        return float(corners.mean() / max(diagonals(box), 1))


class FixedIdentities(ABC):
    """Hands out the numbers 1 to `count`. Each stays with its person while they show.

    Attributes:
        held: (people,): which of the last frame's people hold a number.
    """

    def __init__(self, count: int) -> None:
        self.count, self.held = count, np.zeros(0, bool)
        self._holders: list[_Person] = []

    def keep(self, poses: Poses, appearances: np.ndarray) -> Poses:
        """Those of a tracker's people who hold a number, with that as their identity."""
        assert poses.time is not None
        people = [_Person(*pair, poses.time) for pair in zip(poses, appearances, strict=True)]
        claims = [
            (rank, row, number)
            for number, holder in enumerate(self._holders, 1)
            for row, rank in self._claims(holder, people).items()
        ]
        ids, segments = np.zeros((2, len(poses)), np.int64)
        for _, row, number in sorted(claims):
            if not ids[row] and number not in ids:
                ids[row] = number
                self._holders[number - 1].become(people[row])
        for row in self._in_line(poses) if len(self._holders) < self.count else ():
            if not ids[row] and len(self._holders) < self.count:
                self._holders.append(people[row])
                ids[row] = len(self._holders)
        for row in np.flatnonzero(ids).tolist():
            holder = self._holders[ids[row] - 1]
            segments[row] = holder.segment
            self._remember(holder.bystanders, [one for one in people if one is not people[row]])
        for number, holder in enumerate(self._holders, 1):
            holder.is_present = number in ids
        self.held = ids > 0
        return poses.replace(ids=ids, segments=segments)[self.held]

    def _remember(self, known: dict[int | None, _Person], people: list[_Person]) -> None:
        """Add sightings of bystanders, and forget those who have been gone the longest."""
        for now in people:
            known[now.pose.id] = self._updated(known.pop(now.pose.id, None), now)
        for track in list(known)[: -len(people) - REMEMBERED_BYSTANDERS]:
            del known[track]

    def _updated(self, before: _Person | None, now: _Person) -> _Person:
        """What is kept of a bystander: by default, only the last sighting."""
        return now

    @abstractmethod
    def cut(self) -> str | None:
        """The scene has changed. Returns what that means for the numbers, if anything."""

    @abstractmethod
    def _in_line(self, poses: Poses) -> list[int]:
        """The rows of those who may have an unused number, in order."""

    @abstractmethod
    def _claims(self, holder: _Person, people: list[_Person]) -> dict[int, Rank]:
        """The rows that may have this holder's number. The lowest rank wins."""


class Numbered(FixedIdentities):
    """As for animals in a cage: a lost number is used again, in a new segment.

    Args:
        max_gap: The seconds for which a number waits for someone hidden.
    """

    def __init__(self, count: int, max_gap: float) -> None:
        super().__init__(count)
        self._max_gap, self._most_seen = max_gap, 0

    def cut(self) -> str:
        for holder in self._holders:
            holder.time = -math.inf
        return "each cut starts new segments"

    def _in_line(self, poses: Poses) -> list[int]:
        return np.argsort(-poses.scores, kind="stable").tolist()

    def _claims(self, holder: _Person, people: list[_Person]) -> dict[int, Rank]:
        self._most_seen = max(self._most_seen, len(people))
        tracks = [one.pose.id for one in people]
        if holder.pose.id in tracks:
            return {tracks.index(holder.pose.id): (0,)}
        claims: dict[int, Rank] = {}
        for row, one in enumerate(people):
            distance, is_new = holder.distance(one), one.pose.id not in holder.bystanders
            if is_new and (distance < NEAR or self._most_seen <= self.count):
                claims[row] = 1, distance
            elif one.time - holder.time > self._max_gap:
                claims[row] = 2, -one.pose.score, distance
        return claims


class Chosen(FixedIdentities):
    """A number never passes to anyone else. It waits for its person to return.

    Args:
        follow: Who is first in line: the largest, or the first person to be at a point.

    Raises:
        InputError: `follow` is neither.
    """

    def __init__(self, count: int, follow: Follow) -> None:
        super().__init__(count)
        is_point = np.shape(follow) == (2,) and all(isinstance(one, Real) for one in follow)  # type: ignore[union-attr, arg-type]
        if not is_point and not (isinstance(follow, str) and follow == "largest"):
            raise InputError(f"follow must be 'largest' or a point (x, y), not {follow!r}")
        self._point = np.array(follow, float) if is_point else None
        if self._point is not None and ((self._point >= 0) & (self._point < 1)).all():
            raise InputError(f"follow must be in pixels, not in shares of the picture: {follow}")

    def cut(self) -> str | None:
        if not self._holders:  # As after a title, when nobody has been chosen yet.
            return None
        self._holders, self.count = [], 0
        return "nobody is followed beyond it; start there to follow someone in that scene"

    def _updated(self, before: _Person | None, now: _Person) -> _Person:
        before = before or _Person(now.pose, now.appearance, now.time, 0)
        before.become(now)
        return before

    def _in_line(self, poses: Poses) -> list[int]:
        if self._point is None or self._holders:
            return np.argsort(-diagonals(poses.boxes), kind="stable").tolist()
        if poses.image_size and not ((self._point >= 0) & (self._point < poses.image_size)).all():
            (x, y), (width, height) = self._point, poses.image_size
            raise InputError(f"follow's point {x:g},{y:g} is outside the {width}x{height} picture")
        low, high = np.split(poses.body_boxes, 2, axis=1)
        outside = np.linalg.norm(self._point.clip(low, high) - self._point, axis=1)
        apart = np.linalg.norm(poses.keypoints[..., :2] - self._point, axis=2)
        nearest = np.where(poses.keypoints[..., 2] > 0, apart, np.inf).min(1)
        return np.lexsort((nearest, outside)).tolist() if (outside == 0).any() else []

    def _claims(self, holder: _Person, people: list[_Person]) -> dict[int, Rank]:
        # A bystander who is out of view may come back as any track, so their looks count too.
        in_view, claims, streaks = {one.pose.id for one in people}, dict[int, Rank](), {}
        unseen = [one for track, one in holder.bystanders.items() if track not in in_view]
        for row, one in enumerate(people):
            gap, is_their_track = one.time - holder.time, one.pose.id == holder.pose.id
            if is_their_track and holder.is_present:
                hidden = [other for other in unseen if one.time - other.time < HIDDEN_SECONDS]
                own, *others = _unlike(one, [holder, *hidden]) if hidden else [0.0]
                if own < SAME_LOOK or CLEARLY * own < min(others):
                    claims[row] = (0,)
            elif is_their_track or one.pose.id not in holder.bystanders:
                own, *others = _unlike(one, [holder, *unseen])
                is_alike = own < min(SAME_LOOK, CLEARLY * min(others, default=math.inf))
                if is_alike and holder.distance(one) < NEAR + FASTEST * gap:
                    streaks[one.pose.id] = holder.streaks.get(one.pose.id, 0) + 1
                    if is_their_track or streaks[one.pose.id] >= CONFIRMING:
                        claims[row] = 1, not is_their_track, own
        holder.streaks = streaks
        return claims


def _unlike(one: _Person, others: list[_Person]) -> list[float]:
    return unlikeness(one.appearance[None], np.array([o.appearance for o in others]))[0].tolist()
