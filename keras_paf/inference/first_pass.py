"""The first pass: from a photo to its maps, and from those to people."""

import math
from collections.abc import Sequence
from numbers import Real

import cv2
import numpy as np

from keras_paf.core import keypoints, maps
from keras_paf.core.coco_person import has_limb_joints
from keras_paf.core.description import MAX_SIZE, MOST_PEOPLE, Description
from keras_paf.core.errors import InputError
from keras_paf.core.maps import Maps
from keras_paf.core.poses import Poses
from keras_paf.inference import resize
from keras_paf.inference.engines import Engine
from keras_paf.media.images import Upright


class FirstPass:
    """An engine, and the sizes at which it sees each photo."""

    def __init__(self, engine: Engine, size: int, scales: Sequence[float], mirror: bool) -> None:
        listed = list(scales) if np.iterable(scales) else []
        if not listed or not all(
            isinstance(scale, Real) and 0 < float(scale) * size <= MAX_SIZE for scale in listed
        ):
            raise InputError(
                f"scales must be a list that gives sizes up to {MAX_SIZE}, not {scales}"
            )
        self.engine, self._mirror = engine, mirror
        self.sizes = [math.ceil(scale * size) for scale in listed]

    def maps(self, photo: Upright) -> Maps:
        passes = [self._run(photo, size) for size in self.sizes]
        if not self._mirror:
            return maps.average(passes)
        mirrored = photo._replace(pixels=cv2.flip(photo.pixels, 1))
        return maps.average(passes, [self._run(mirrored, size) for size in self.sizes])

    def parse(self, maps: Maps, description: Description, candidates: bool = False) -> Poses:
        """The people to report, or with `candidates`, everyone who is worth a second look."""
        settings = description.for_candidates() if candidates else description
        image_size, config = (
            np.array(maps.image_size, np.float32),
            np.array(settings.parser, np.float32),
        )
        inputs = maps.heatmaps[None], maps.pafs[None], maps.scale, image_size, config
        found, scores, *overfull = self.engine.parser(*inputs)  # Version 1 gives two.
        found, scores, cut = keypoints.select(
            found, scores, settings.min_score, settings.people_limit
        )
        _refuse_if(cut or any(overfull), description)
        return Poses(found, scores, description.skeleton, maps.image_size)

    def _run(self, photo: Upright, size: int) -> Maps:
        description = self.engine.description
        pixels, scale = resize.fit(photo, size)
        heatmaps, pafs = self.engine.network(resize.pad(pixels, description))
        return Maps(heatmaps[0], pafs[0], scale, (photo.width, photo.height), description)


def select_refined(poses: Poses, description: Description) -> Poses:
    """Those to report, out of the people from a second pass."""
    limits = description.refining.min_score, description.people_limit
    _, scores, cut = keypoints.select(poses.keypoints, poses.scores, *limits)
    _refuse_if(cut, description)
    return poses[: len(scores)]


def _refuse_if(too_many: bool, description: Description) -> None:
    if too_many and description.max_people is None:
        subjects = "people" if has_limb_joints(description.skeleton.names) else "individuals"
        raise InputError(
            f"it shows more than {MOST_PEOPLE} {subjects}; cut it into tiles, or set max_people "
            "to get only the best"
        )
