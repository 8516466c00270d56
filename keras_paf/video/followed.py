"""One person who is being followed, and how the next look at them is aimed.

A look that is framed by the last one's answer feeds on itself, and can cycle through poses on a
still picture. So the crop and its hint are held until the person has moved.
"""

import math

import numpy as np

from keras_paf.core.keypoints import boxes_around
from keras_paf.core.poses import Pose, diagonals
from keras_paf.inference.second_pass import Region
from keras_paf.media import images
from keras_paf.media.frames import Frame
from keras_paf.video.changes import Patch

# Lengths are shares of the person's size.
HOLD = 0.04  # The crop moves once their joints have moved this far, on average or at its edges.
STALE = 0.015  # From this far, their find would only hold their joints back.
WATCHED_MARGIN = 0.15
FASTEST_SWING = 4.0  # A second. A joint that leaps further was misplaced, and has no momentum.
SCORE_FALL, LEAP = 0.8, 0.08  # Someone is in doubt who scores this share, or is this far off.
VELOCITY_GAIN = 0.5
JOINT_MEMORY = 0.5  # Seconds in which a missing joint's weight falls to 1/e.
LEAST_WEIGHT = 0.05


class Followed:
    """Starts from the first pass's find, which frames the first look.

    Attributes:
        pose: The last look's answer, or the find.
        found_score: The first pass's, which is part of the final one.
        time: Of the last frame that showed them.
    """

    def __init__(self, find: Pose, time: float) -> None:
        self.pose, self.found_score, self.time = find, find.score, time
        # Missing joints are remembered for a while, or the crop would shrink away from them.
        self._known = self._seed = self._framed = find.keypoints
        self._velocity = np.zeros(2, np.float32)  # Of the body, in pixels a second.
        self._swing = np.zeros((len(find.keypoints), 2), np.float32)  # Of each joint, besides.
        self._is_find = True
        self._patch: Patch | None = None

    def is_still_in(self, frame: Frame) -> bool:
        """Whether their pixels are as at the last look."""
        return self._patch is not None and self._patch.is_unchanged_in(frame.pixels)

    def box_at(self, time: float) -> np.ndarray:
        return self.pose.box + np.tile(self._velocity * (time - self.time), 2)

    def region_in(self, frame: Frame) -> Region:
        photo = images.read(frame.pixels)
        if self._patch is None:
            return Region(photo, self._seed)
        seconds = frame.time - self.time
        known, last = self._known.copy(), self.pose.keypoints.copy()
        known[:, :2] += self._velocity * seconds
        last[:, :2] += (self._velocity + self._swing) * seconds
        moved = _moved(self._framed, known) / size_of(known)
        self._is_find &= moved < STALE
        if moved > HOLD:
            self._seed = self._framed = _outline(known)
        return Region(photo, self._seed, last=last, is_find=self._is_find)

    def is_sure_of(self, pose: Pose, time: float) -> bool:
        off = _shift(self._known, pose.keypoints) - self._velocity * (time - self.time)
        is_near = np.linalg.norm(off) <= LEAP * size_of(self._known)
        return self._patch is None or bool(is_near and pose.score >= SCORE_FALL * self.pose.score)

    def move_to(self, pose: Pose, frame: Frame) -> None:
        """Take a frame's answer. For someone who is still, that is their last pose itself."""
        before, now, seconds = self.pose.keypoints, pose.keypoints, frame.time - self.time
        if self._patch is None:
            self._known = self._framed = now
        else:
            shift = _shift(before, now)
            swing = (now[:, :2] - before[:, :2] - shift) / seconds
            is_slow = np.linalg.norm(swing, axis=1) < FASTEST_SWING * size_of(now)
            is_real = (is_slow & (before[:, 2] * now[:, 2] > 0))[:, None]
            self._velocity += VELOCITY_GAIN * (shift / seconds - self._velocity)
            self._swing = (self._swing + VELOCITY_GAIN * (swing - self._swing)) * is_real
            weights = self._known[:, 2:] * math.exp(-seconds / JOINT_MEMORY)
            unseen = np.hstack([self._known[:, :2] + shift, weights * (weights > LEAST_WEIGHT)])
            self._known = np.where(now[:, 2:] > 0, now, unseen)
        if pose is not self.pose:
            margin = WATCHED_MARGIN * size_of(now) * np.array([-1, -1, 1, 1])
            self._patch = Patch.of(frame.pixels, boxes_around(self._known[None])[0] + margin)
        self.pose, self.time = pose, frame.time


def size_of(keypoints: np.ndarray) -> float:
    return max(float(diagonals(boxes_around(keypoints[None]))[0]), 1)


def _outline(keypoints: np.ndarray) -> np.ndarray:
    """Missing joints wait in the middle, to keep the crop tight."""
    middle = keypoints[keypoints[:, 2] > 0].mean(0) * np.array([1, 1, 0], np.float32)
    return np.where(keypoints[:, 2:] > 0, keypoints, middle)


def _shift(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """How far a body has moved in x and y, by the joints that are sure both times."""
    weights = before[:, 2:] * after[:, 2:] + 1e-9
    return ((after[:, :2] - before[:, :2]) * weights).sum(0) / weights.sum()


def _moved(before: np.ndarray, after: np.ndarray) -> float:
    edges = np.abs(np.subtract(*boxes_around(np.stack([before, after])))).max()
    distances = np.linalg.norm(after[:, :2] - before[:, :2], axis=1)
    return float(max(edges, np.average(distances, weights=before[:, 2] * after[:, 2] + 1e-9)))
