"""The people in one photo or frame."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from keras_paf.errors import InputError
from keras_paf.joint_names import joint_sources
from keras_paf.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Pose:
    """One person. `pose["left_wrist"]` is that joint's x, y and score."""

    keypoints: np.ndarray
    score: float
    skeleton: Skeleton = dataclasses.field(repr=False)
    id: int | None = None

    def __getitem__(self, joint: str | int) -> np.ndarray:
        return self.keypoints[self.skeleton.index(joint) if isinstance(joint, str) else joint]

    @property
    def box(self) -> np.ndarray:
        return boxes_around(self.keypoints[None])[0]


@dataclass(frozen=True, eq=False)
class Poses:
    """People, best first. An integer index gives a `Pose`; a slice or mask gives `Poses`.

    Attributes:
        keypoints: (people, joints, 3): x, y and score, in the upright photo's pixels. A joint
            that was not found has score 0, and its x and y are only a guess.
        scores: (people,), from 0 to 1.
        image_size: The photo's width and height, if known.
        ids: (people,), each person's identity in a video, counted from 1.
        frame, time: The frame's number from 0, and its time in seconds, in a video.
    """

    keypoints: np.ndarray
    scores: np.ndarray
    skeleton: Skeleton = dataclasses.field(repr=False)
    image_size: tuple[int, int] | None = None
    ids: np.ndarray | None = None
    frame: int | None = None
    time: float | None = None

    def __post_init__(self) -> None:
        keypoints, scores = (
            np.asarray(self.keypoints, "float32"),
            np.asarray(self.scores, "float32"),
        )
        shape = (scores.size, len(self.skeleton), 3)
        if scores.ndim != 1 or (keypoints.shape != shape and keypoints.size + scores.size):
            raise InputError(
                f"keypoints must be (people, {shape[1]}, 3) and scores (people,), "
                f"not {keypoints.shape} and {scores.shape}"
            )
        # Other tools mark a missing joint with NaN.
        keypoints = np.where(np.isfinite(keypoints).all(-1, keepdims=True), keypoints, 0)
        object.__setattr__(self, "keypoints", keypoints.reshape(shape))
        object.__setattr__(self, "scores", scores)
        if self.ids is not None:
            object.__setattr__(self, "ids", np.asarray(self.ids, np.int64).reshape(len(scores)))

    @classmethod
    def from_export(cls, outputs: Mapping[str, Any], skeleton: Skeleton) -> "Poses":
        """Build from one photo's row of an exported graph's outputs, dropping the padding."""
        count = int(outputs["num_people"])
        return cls(outputs["keypoints"][:count], outputs["scores"][:count], skeleton)

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Pose]:
        return (self[person] for person in range(len(self)))

    def __getitem__(self, which: Any) -> Any:
        ids = None if self.ids is None else self.ids[which]
        if isinstance(which, int | np.integer):
            identity = None if ids is None else int(ids)
            return Pose(self.keypoints[which], float(self.scores[which]), self.skeleton, identity)
        return self.replace(keypoints=self.keypoints[which], scores=self.scores[which], ids=ids)

    @property
    def boxes(self) -> np.ndarray:
        """(people, 4): left, top, right and bottom of the joints that were found."""
        return boxes_around(self.keypoints)

    def replace(self, **changes: Any) -> "Poses":
        return dataclasses.replace(self, **changes)

    def to_skeleton(self, skeleton: Skeleton) -> "Poses":
        """The same people with another skeleton's joints, matched by name."""
        if skeleton == self.skeleton:
            return self
        keypoints = rename_joints(self.keypoints, self.skeleton.names, skeleton.names)
        return self.replace(keypoints=keypoints, skeleton=skeleton)

    def to_supervision(self) -> Any:
        """A `supervision.KeyPoints`, in which a missing joint is at (0, 0), as it expects."""
        import supervision

        keypoints = self.keypoints * (self.keypoints[..., 2:] > 0)
        return supervision.KeyPoints(
            keypoints[..., :2], np.zeros(len(self), int), keypoints[..., 2]
        )


def boxes_around(keypoints: np.ndarray) -> np.ndarray:
    """(people, 4): the extent of the joints whose score is above 0, or zeros if there are none."""
    found, xy = keypoints[..., 2:] > 0, keypoints[..., :2]
    corners = np.where(found, xy, np.inf).min(1), np.where(found, xy, -np.inf).max(1)
    return np.where(found.any(1), np.concatenate(corners, axis=1), 0)


def rename_joints(
    keypoints: np.ndarray, given: tuple[str, ...], wanted: tuple[str, ...]
) -> np.ndarray:
    """Reorder (people, joints, 3) by name. A joint with no source is all zeros."""
    pairs = np.pad(keypoints, ((0, 0), (0, 1), (0, 0)))[:, np.array(joint_sources(wanted, given))]
    return np.concatenate([pairs[..., :2].mean(2), pairs[..., 2:].min(2)], axis=-1)
