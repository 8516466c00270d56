"""A clip's poses, stored compactly. A sighting is one individual in one frame."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from keras_paf.core.body import Body
from keras_paf.core.errors import InputError
from keras_paf.core.facing import facing_in_time
from keras_paf.core.flexion import flexion_of
from keras_paf.core.poses import Poses
from keras_paf.core.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Sightings:
    """Each array has a row for each sighting, in the order of the frames."""

    skeleton: Skeleton
    keypoints: np.ndarray
    scores: np.ndarray
    ids: np.ndarray
    segments: np.ndarray
    frames: np.ndarray  # Counted among the clip's own, which may not be numbered from 0.
    times: np.ndarray

    def take(self, rows: np.ndarray) -> Sightings:
        names = "keypoints", "scores", "ids", "segments", "frames", "times"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @cached_property
    def by_individual(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows in order of identity and then of time, and which of those begin a segment."""
        order = np.argsort(self.ids, kind="stable")
        begins = np.ones(len(order), bool)
        begins[1:] = (np.diff(self.ids[order]) != 0) | (np.diff(self.segments[order]) != 0)
        return order, begins

    @cached_property
    def facing(self) -> np.ndarray:
        order, begins = self.by_individual
        body, facing = Body(self.keypoints[order], self.skeleton.names), np.empty(len(order), "f4")
        facing[order] = facing_in_time(body, self.times[order], begins)
        return facing

    @cached_property
    def body(self) -> Body:
        return Body(self.keypoints, self.skeleton.names)

    def flexion(self, name: str) -> np.ndarray:
        return flexion_of(self.body, name, self.facing)


class Recording:
    """Gathers a clip's poses as they arrive."""

    skeleton: Skeleton

    def __init__(self, tracked: Iterable[Poses] = ()) -> None:
        self.keypoints, self.scores = array("f"), array("f")  # These four are by sighting.
        self.ids, self.segments = array("q"), array("q")
        self.frames, self.times, self.counts = array("q"), array("d"), array("q")
        self.image_sizes: list[tuple[int, int] | None] = []
        for poses in tracked:
            self.add(poses)

    def __len__(self) -> int:
        return len(self.frames)

    def goes_on_to(self, poses: Poses) -> bool:
        return poses.time is not None and (not self.times or poses.time > self.times[-1])

    def add(self, poses: Poses) -> None:
        if poses.ids is None or poses.segments is None or poses.time is None:
            raise InputError("these poses have no identities or times; pass them through a Tracker")
        if not self.goes_on_to(poses):
            raise InputError(
                f"time must go forward, and {poses.time} is not after {self.times[-1]}"
            )
        frame = len(self) if poses.frame is None else poses.frame
        if len(set(present := poses.ids.tolist())) < len(present):
            raise InputError(f"frame {frame} has identity {max(present, key=present.count)} twice")
        self.skeleton = poses.skeleton
        self.keypoints.frombytes(poses.keypoints.tobytes())
        self.scores.frombytes(poses.scores.tobytes())
        self.ids.frombytes(poses.ids.tobytes())
        self.segments.frombytes(poses.segments.tobytes())
        self.frames.append(frame)
        self.times.append(poses.time)
        self.counts.append(len(poses))
        self.image_sizes.append(poses.image_size)

    def sightings(self) -> Sightings:
        """They share its memory, so nothing more can be added."""
        frames = np.repeat(np.arange(len(self)), np.asarray(self.counts))
        return Sightings(
            self.skeleton,
            np.asarray(self.keypoints).reshape(-1, len(self.skeleton), 3),
            np.asarray(self.scores),
            np.asarray(self.ids),
            np.asarray(self.segments),
            frames,
            np.asarray(self.times)[frames],
        )
