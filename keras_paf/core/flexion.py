"""Signed angles, as a clinician states them: 0 when standing straight, and extension negative."""

import functools
from typing import NamedTuple

import numpy as np

from keras_paf.core.body import DOWN, Body, has_limb, turn
from keras_paf.core.coco_person import SIDES
from keras_paf.core.errors import InputError

LOWEST = -120  # Angles run from here to 240, so that an arm overhead does not wrap round.


class Hinge(NamedTuple):
    """Flexion turns `moving` from `fixed`, and is 0 where they stand at `straight` degrees."""

    fixed: str
    moving: str
    sign: int = 1  # 1 if it takes a hanging limb forwards.
    straight: int = 0


HINGES = {
    "knee": Hinge("thigh", "shin", sign=-1),
    "hip": Hinge("flank", "thigh"),
    "ankle": Hinge("shin", "foot", straight=90),
    "shoulder": Hinge("flank", "upper_arm"),
    "elbow": Hinge("upper_arm", "forearm"),
}


@functools.lru_cache(maxsize=16)
def flexion_names(joints: tuple[str, ...]) -> tuple[str, ...]:
    """Those that a skeleton with these joints has."""
    names = [
        f"{side}_{part}"
        for part, hinge in HINGES.items()
        for side in SIDES
        if has_limb(joints, hinge.fixed, side) and has_limb(joints, hinge.moving, side)
    ]
    has_trunk = any(has_limb(joints, "flank", side) for side in SIDES)
    return (*names, "trunk") if has_trunk else tuple(names)


def require_flexion_names(joints: tuple[str, ...]) -> tuple[str, ...]:
    if not (names := flexion_names(joints)):
        raise InputError(
            "flexion needs a person's joints, such as left_hip, left_knee and left_ankle; "
            "Tracks.angles takes any skeleton"
        )
    return names


def directions(body: Body, name: str) -> tuple[np.ndarray, np.ndarray]:
    """(people,) twice: the limb that the angle is measured from, and the one that moves."""
    if name == "trunk":
        return -DOWN * np.abs(body.trunk), -body.trunk
    side, _, part = name.partition("_")
    fixed, moving = (
        body.trunk if limb == "flank" else body.limbs(limb)[SIDES.index(side)]
        for limb in HINGES[part][:2]
    )
    return fixed, moving


def flexion_of(body: Body, name: str, facing: np.ndarray) -> np.ndarray:
    """(people,), in degrees. NaN where a joint is missing or the facing is unknown."""
    sign, straight = (-1, 0) if name == "trunk" else HINGES[name.partition("_")[2]][2:]
    angle = sign * facing * turn(*directions(body, name)) - straight
    return (angle - LOWEST) % 360 + LOWEST
