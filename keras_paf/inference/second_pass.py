"""What every second pass is to `Predictor` and `Follower`, and ours."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from keras_paf.core.joint_names import has_joints
from keras_paf.core.outputs import RefinerOutputs
from keras_paf.core.poses import Pose, Poses
from keras_paf.core.refiner_description import OUTSIDE, LookConfig, RefinerDescription
from keras_paf.core.skeleton import Skeleton
from keras_paf.core.threads import share_out
from keras_paf.inference import resize
from keras_paf.media.images import Upright
from keras_paf.second_pass import framing, merging
from keras_paf.second_pass.looking import Looker


class Region(NamedTuple):
    """Where in a photo someone is, by keypoints or else by a box.

    Attributes:
        keypoints: (joints, 3), in the second pass's skeleton.
        box: Left, top, right and bottom.
        turn: The first crop's, as in `framing`. By default, keypoints are stood upright.
        last: (joints, 3): in a video, their last pose, moved on to this frame. It breaks ties.
        is_find: Whether `keypoints` are the first pass's, and so evidence. An earlier look's only
            frame the crop, or a limb that once went wrong would stay so.
    """

    photo: Upright
    keypoints: np.ndarray | None = None
    box: np.ndarray | None = None
    turn: np.ndarray | None = None
    last: np.ndarray | None = None
    is_find: bool = True


class SecondPass(ABC):
    """From regions to keypoints and scores. Each kind of network implements `look`.

    Attributes:
        skeleton: The joints of its results.
        placed: The joints that its network places. Any others stay as the region has them.
        mirror: Whether it also looks at each person's mirror image.
    """

    config = LookConfig()

    def __init__(self, skeleton: Skeleton, placed: Skeleton, mirror: bool) -> None:
        self.skeleton, self.placed, self.mirror = skeleton, placed, mirror

    def __call__(self, regions: Sequence[Region]) -> list[Pose]:
        """A pose for each region, in order. None depends on the others."""
        return share_out(self._pose, regions)

    @abstractmethod
    def look(self, region: Region, known: np.ndarray, turn: np.ndarray) -> tuple[np.ndarray, float]:
        """Keypoints (joints, 3) in `placed`, and the person's score. All scores are from 0 to 1.

        Args:
            known: The region's keypoints in `placed`. They are zeros if there is no find.
        """

    @property
    def places_every_joint(self) -> bool:
        return has_joints(self.placed.names, self.skeleton.names)

    def with_its_joints(self, candidates: Poses) -> Poses:
        """The first pass's people in this skeleton."""
        keypoints = merging.with_added_joints(candidates.keypoints, self.skeleton)
        return candidates.replace(keypoints=keypoints, skeleton=self.skeleton)

    def gathered(self, poses: Sequence[Pose], image_size: tuple[int, int]) -> Poses:
        keypoints, scores = [one.keypoints for one in poses], [one.score for one in poses]
        return Poses(np.array(keypoints), np.array(scores), self.skeleton, image_size)

    def _pose(self, region: Region) -> Pose:
        skeleton, found, turn = self.skeleton, region.keypoints, region.turn
        if found is None:
            found = np.zeros((len(skeleton), 3), np.float32)
        if turn is None:
            turn = framing.upright(found, skeleton.names, self.config)
        known = merging.known_joints(found * region.is_find, skeleton, self.placed)
        refined, score = self.look(region, known, turn)
        size = np.array([region.photo.width, region.photo.height], np.float32)
        keypoints = merging.reported_joints(refined, found, skeleton, self.placed, size)
        return Pose(keypoints, float(score), skeleton)


def distinct(poses: Poses, found_scores: np.ndarray) -> tuple[Poses, np.ndarray]:
    """The people without duplicates, best first by their final scores, and their rows."""
    keypoints, scores, rows = merging.merge(
        poses.keypoints, poses.scores, found_scores, poses.skeleton
    )
    return poses.replace(keypoints=keypoints, scores=scores), rows


class Refiner(NamedTuple):
    """Our refiner, as a function from a crop and its hint to `RefinerOutputs`."""

    network: Callable[..., Sequence[np.ndarray]]
    description: RefinerDescription

    @property
    def skeleton(self) -> Skeleton:
        return self.description.skeleton


class RefinerPass(SecondPass):
    """Ours: the exports' own arithmetic, with the pixels taken by OpenCV."""

    def __init__(self, refiner: Refiner, skeleton: Skeleton, mirror: bool) -> None:
        super().__init__(skeleton, refiner.skeleton, mirror)
        self.refiner, self.config = refiner, refiner.description.config

    def look(self, region: Region, known: np.ndarray, turn: np.ndarray) -> tuple[np.ndarray, float]:
        network, description = self.refiner

        def see(matrix: np.ndarray, hint: np.ndarray) -> RefinerOutputs:
            crop = resize.crop(region.photo, matrix, description.crop_size, OUTSIDE)
            return RefinerOutputs(*network(crop[None], hint[None]))

        last = region.last
        last = last if last is None else merging.known_joints(last, self.skeleton, self.placed)
        looker = Looker(see, description, last=last)
        points = region.keypoints if region.box is None else self._points_in(region.box)
        look = looker.best_look(points, turn, known)
        if self.mirror:
            look = looker.with_mirror_image(look, known)
        return looker.keypoints(look, known), looker.score(look)

    def _points_in(self, box: np.ndarray) -> np.ndarray:
        """Two corners that frame a crop, and the centre as its hint, which beat lines and grids."""
        centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2 * self.config.box_fill
        return np.array([[*centre - half, 0], [*centre + half, 0], [*centre, 1]], np.float32)
