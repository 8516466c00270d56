"""The people in one photo or frame."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from keras_paf.core.body import Body
from keras_paf.core.errors import InputError
from keras_paf.core.facing import facing_of
from keras_paf.core.flexion import flexion_of, require_flexion_names
from keras_paf.core.keypoints import boxes_around, rename_joints
from keras_paf.core.skeleton import Skeleton

FILLED_SCORE = np.float32(0.001)  # Marks a filled joint in every format. No found one is this low.
SHOWN_PEOPLE = 10
BODY_MARGIN = 0.08  # Of the longer side of the box around the joints.


@dataclass(frozen=True, eq=False)
class Pose:
    """One person. `pose["left_wrist"]` is that joint's x, y and score.

    Attributes:
        keypoints: (joints, 3), as in `Poses`.
        score: From 0 to 1.
        id, segment: The person's identity in a video, and its segment, as in `Poses`.
    """

    keypoints: np.ndarray
    score: float
    skeleton: Skeleton = dataclasses.field(repr=False)
    id: int | None = None
    segment: int | None = None

    def __getitem__(self, joint: str | int) -> np.ndarray:
        return self.keypoints[self.skeleton.index(joint) if isinstance(joint, str) else joint]

    def as_poses(self) -> Poses:
        poses = Poses(self.keypoints[None], np.array([self.score]), self.skeleton)
        return poses if self.id is None else poses.replace(ids=self.id, segments=self.segment)

    @property
    def box(self) -> np.ndarray:
        return boxes_around(self.keypoints[None])[0]

    def flexion(self) -> dict[str, float]:
        """Signed angles in degrees, as from `Tracks.flexion`, but judged from this pose alone."""
        body = Body(self.keypoints[None], self.skeleton.names)
        facing, names = facing_of(body), require_flexion_names(self.skeleton.names)
        return {name: flexion_of(body, name, facing).item() for name in names}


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
        segments: (people,), with `ids`. Each counts from 0, and rises where its identity may
            have passed to someone else.
    """

    keypoints: np.ndarray
    scores: np.ndarray
    skeleton: Skeleton = dataclasses.field(repr=False)
    image_size: tuple[int, int] | None = None
    ids: np.ndarray | None = None
    frame: int | None = None
    time: float | None = None
    segments: np.ndarray | None = None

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
        segments = None
        if self.ids is not None:
            object.__setattr__(self, "ids", np.asarray(self.ids, np.int64).reshape(len(scores)))
            given = np.zeros(len(scores)) if self.segments is None else self.segments
            segments = np.asarray(given, np.int64).reshape(len(scores))
        object.__setattr__(self, "segments", segments)

    @classmethod
    def from_export(cls, outputs: Mapping[str, Any], skeleton: Skeleton) -> Poses:
        """Build from one photo's row of an exported graph's outputs, dropping the padding."""
        count = int(outputs["num_people"])
        return cls(outputs["keypoints"][:count], outputs["scores"][:count], skeleton)

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Pose]:
        return (self[person] for person in range(len(self)))

    @overload
    def __getitem__(self, which: int | np.integer) -> Pose: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | np.ndarray) -> Poses: ...
    def __getitem__(self, which: Any) -> Pose | Poses:
        keypoints, scores = self.keypoints[which], self.scores[which]
        ids, segments = (None if one is None else one[which] for one in (self.ids, self.segments))
        if isinstance(which, int | np.integer):
            identity = (None if one is None else int(one) for one in (ids, segments))
            return Pose(keypoints, float(scores), self.skeleton, *identity)
        return self.replace(keypoints=keypoints, scores=scores, ids=ids, segments=segments)

    @property
    def boxes(self) -> np.ndarray:
        """(people, 4): left, top, right and bottom of the joints that were found."""
        return boxes_around(self.keypoints)

    @property
    def body_boxes(self) -> np.ndarray:
        """`boxes` with a margin, as a body reaches beyond its joints and other tools box bodies."""
        low, high = np.split(self.boxes, 2, axis=1)
        margin = BODY_MARGIN * (high - low).max(axis=1, keepdims=True)
        boxes = np.hstack([low - margin, high + margin])
        return boxes.clip(0, np.tile(self.image_size, 2)) if self.image_size else boxes

    def replace(self, **changes: Any) -> Poses:
        if "ids" in changes:  # Segments belong to their identities.
            changes.setdefault("segments", None)
        return dataclasses.replace(self, **changes)

    def to_skeleton(self, skeleton: Skeleton) -> Poses:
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
            keypoints[..., :2], np.zeros(len(self), int), keypoints[..., 2], self.scores
        )

    def _repr_html_(self) -> str:
        """A short table, for notebooks."""
        rows = [["id", "score", "joints found", "left", "top", "right", "bottom"]]
        for pose in self[:SHOWN_PEOPLE]:
            found = f"{(pose.keypoints[:, 2] > 0).sum()} of {len(self.skeleton)}"
            corners = (f"{value:.0f}" for value in pose.box)
            rows.append([str(pose.id or ""), f"{pose.score:.2f}", found, *corners])
        cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
        body = "".join(f"<tr>{row}</tr>" for row in cells)
        return f"<table><caption>People: {len(self)}</caption>{body}</table>"


def diagonals(boxes: np.ndarray) -> np.ndarray:
    """Of boxes (..., 4). It is the measure of a person's size in video."""
    return np.linalg.norm(boxes[..., 2:] - boxes[..., :2], axis=-1)


def as_poses(people: Pose | Poses) -> Poses:
    return people.as_poses() if isinstance(people, Pose) else people
