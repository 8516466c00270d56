"""Signed angles, as a clinician states them: 0 when standing straight, and extension negative."""

import functools
from typing import NamedTuple

import numpy as np

from keras_paf.core.body import DOWN, Body, has_limb, mean_of_known, turn
from keras_paf.core.coco_person import SIDES
from keras_paf.core.errors import InputError

LOWEST = -120  # Angles run from here to 240, so that an arm overhead does not wrap round.


class Hinge(NamedTuple):
    """Flexion turns the limb `moving` away from the limb `fixed`."""

    fixed: str
    moving: str
    sign: int = 1  # 1 if it takes a hanging limb forwards.
    is_square: bool = False  # At 0 degrees it points forwards, rather than straight on.


HINGES = {
    "knee": Hinge("thigh", "shin", sign=-1),
    "hip": Hinge("flank", "thigh"),
    "ankle": Hinge("shin", "foot", is_square=True),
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


def flexion_of(body: Body, name: str, facing: np.ndarray) -> np.ndarray:
    """(people,), in degrees. NaN where a joint is missing or the facing is unknown."""
    sign = -1 if name == "trunk" else HINGES[name.partition("_")[2]].sign
    return (sign * facing * turn(*directions(body, name, facing)) - LOWEST) % 360 + LOWEST


def directions(body: Body, name: str, facing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(people,) twice: where the moving limb would point at 0 degrees, and where it does."""
    if name == "trunk":
        return -DOWN * np.abs(body.trunk), -body.trunk
    side, _, part = name.partition("_")
    hinge = HINGES[part]
    fixed, moving = (
        body.trunk if limb == "flank" else body.limbs(limb)[SIDES.index(side)] for limb in hinge[:2]
    )
    return fixed * facing / DOWN if hinge.is_square else fixed, moving


def vertex_of(body: Body, name: str) -> np.ndarray:
    return mean_of_known(body.pair("hip")) if name == "trunk" else body.joint(name)
