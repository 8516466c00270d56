"""The one in-memory form of labels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keras_paf.core.errors import MALFORMED, InputError, abbreviate, error_context
from keras_paf.core.joint_names import joint_sources, match_names
from keras_paf.core.keypoints import boxes_around, remap_joints
from keras_paf.core.skeleton import Pair, Skeleton

BOX_FILL = 0.53  # The share of their box that a COCO person covers, on average.
HEAD_SHARE = 0.6  # MPII's head size, as a share of the head box's diagonal.
FARTHEST = 1e6  # No coordinate is this large.
MODEL_LABELLED = "Model-labelled by keras_paf."
UNKNOWN_FORMAT = (
    "it is not in a format that is read. Those are COCO keypoints JSON, YOLO-pose, DeepLabCut's "
    "CSV, SLEAP's .slp, Label Studio's JSON, MPII as"
    " a JSON list of image, joints and joints_vis, and LSP's joints.mat"
)


class Individual(NamedTuple):
    """One labelled person, animal or object. With no keypoints, it marks where one is."""

    keypoints: np.ndarray  # (joints, 3): x, y, and 0 unlabelled, 1 hidden or 2 visible
    box: np.ndarray  # left, top, right, bottom
    area: float
    crowd: bool = False
    head_size: float = np.nan

    @classmethod
    def checked(
        cls,
        keypoints: Any,
        joints: int,
        xywh: Sequence[float] | None = None,
        area: float | None = None,
        crowd: bool = False,
        head_size: float = np.nan,
    ) -> Individual:
        """Build from a file's values, estimating the box and area where it has none."""
        points = np.array(keypoints, np.float32)
        if points.size != 3 * joints:
            raise InputError(
                f"it has {points.size} keypoint values, not 3 for each of {joints} joints"
                + ("; --skeleton can say which those are" if points.size % 3 == 0 else "")
            )
        points = points.reshape(joints, 3)
        points = np.where(~np.isnan(points).any(1, keepdims=True) & (points[:, 2:] > 0), points, 0)
        box = boxes_around(points[None])[0]
        if xywh is not None and len(xywh) and any(xywh):
            left, top, width, height = map(float, xywh)
            box = np.array([left, top, left + width, top + height], np.float32)
        if not (np.abs([*points.flat, *box]) < FARTHEST).all() or (box[2:] < box[:2]).any():
            raise InputError("its coordinates or box are out of range")
        box_size = np.maximum(box[2:] - box[:2], (box[2:] - box[:2]).max() / 4)
        area = float(area) if area and float(area) > 0 else BOX_FILL * float(box_size.prod())
        return cls(points, box, area, crowd, head_size)

    @property
    def ignored(self) -> bool:
        return self.crowd or not self.keypoints[:, 2].any()


@dataclass
class LabelledPhoto:
    """A photo and its labels, which `labels.load` leaves in the upright photo's pixels.

    Attributes:
        size: Width and height. A reader gives what its file states, if anything.
        size_was_seen: Whether that is surely the size at which the labelling tool showed it.
        regions: What the loss ignores, as COCO polygon lists and RLEs. They stay in the frame
            that they were drawn in: `regions_size`, stored with `regions_orientation`.
        unknown: The joints that its label file lacks altogether, which the loss ignores.
        label_file: Which of a folder's label files it is from.
    """

    path: Path
    id: int | str
    individuals: list[Individual] = field(default_factory=list)
    size: tuple[int, int] = (0, 0)
    regions: list[Any] = field(default_factory=list)
    regions_size: tuple[int, int] = (0, 0)
    regions_orientation: int = 1
    unknown: tuple[int, ...] = ()
    size_was_seen: bool = False
    label_file: Path | None = None

    @property
    def labelled(self) -> list[Individual]:
        """The individuals who are not ignored."""
        return [one for one in self.individuals if not one.ignored]

    def add(self, individual: Individual, outline: Any = None) -> None:
        """One who is ignored is not taught as background, within their outline or else box."""
        self.individuals.append(individual)
        if individual.ignored:
            self.regions.append(outline or box_region(individual.box))

    def mark(self, xywh: Sequence[float], joints: int) -> None:
        """Add someone who has a box and no labels."""
        self.add(Individual.checked(np.zeros((joints, 3)), joints, xywh))

    def rename_joints(self, given: Sequence[str], wanted: Sequence[str]) -> None:
        """Put the labels in another order of joints, by name."""
        sources = np.array(joint_sources(wanted, given))
        self.unknown = tuple(np.flatnonzero(np.isin(sources, [-1, *self.unknown]).any(1)).tolist())
        self.individuals = [
            one._replace(keypoints=remap_joints(one.keypoints[None], sources)[0])
            for one in self.individuals
        ]

    def keypoints(self, joints: int) -> np.ndarray:
        """(individuals, joints, 3) of those who are not ignored."""
        return np.array([one.keypoints for one in self.labelled], np.float32).reshape(-1, joints, 3)


@dataclass
class Labels:
    """A set of labelled photos.

    Attributes:
        notes: What was assumed or adjusted while reading.
        problems: Each photo that had to be left out, and why.
    """

    skeleton: Skeleton
    photos: list[LabelledPhoto]
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    category_id: int = 1
    files: list[Path] = field(default_factory=list)

    @property
    def inputs(self) -> list[Path]:
        """The label files and photos, which no output may replace."""
        return [*self.files, *(photo.path for photo in self.photos)]


@dataclass
class Draft:
    """What a reader found, before the photos are checked and the skeleton is chosen."""

    names: tuple[str, ...]
    photos: list[LabelledPhoto] = field(default_factory=list)
    limbs: list[Pair] = field(default_factory=list)
    mirror_pairs: list[Pair] | None = None
    sigmas: Sequence[float] | None = None
    files: list[Path] = field(default_factory=list)
    named: bool = True  # False if the names are only numbers.
    located: bool = False  # True if the photos' paths are already this machine's.
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    category_id: int = 1

    @contextmanager
    def entry(self, subject: object) -> Iterator[None]:
        """Note a malformed entry as a problem, and go on with the next."""
        try:
            with error_context(subject, *MALFORMED):
                yield
        except InputError as error:
            self.problems.append(str(error))


def choose_kinds[Key](
    joints: Mapping[Key, Sequence[str]], titles: Mapping[Key, object], skeleton: Skeleton | None
) -> list[Key]:
    """Of a file's kinds of subject, those to read. They have the same joints, in any order."""

    def shared(kind: Key) -> int:
        wanted = skeleton.names if skeleton else ()
        matched = sum(joint is not None for joint in match_names(wanted, joints[kind]))
        return matched or int(len(wanted) == len(joints[kind]))

    most = max(map(shared, joints))
    chosen = [kind for kind in joints if shared(kind) == most]
    if len({frozenset(joints[kind]) for kind in chosen}) > 1 and not (
        skeleton and most == len(skeleton)
    ):
        names = abbreviate([titles[kind] for kind in chosen])
        raise InputError(f"{names} have different joints; choose one kind's with --skeleton")
    return chosen


def box_region(box: Sequence[float] | np.ndarray) -> list[list[float]]:
    left, top, right, bottom = map(float, box)
    return [[left, top, right, top, right, bottom, left, bottom]]


def numbered(count: int) -> tuple[str, ...]:
    return tuple(f"joint_{joint}" for joint in range(count))
