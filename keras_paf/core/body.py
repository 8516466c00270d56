"""People's joints and limbs by their anatomical names, as complex numbers: x + iy, with y down."""

import functools

import numpy as np

from keras_paf.core.coco_person import SIDES
from keras_paf.core.joint_names import match_names

DOWN = 1j
LIMBS = {
    "flank": ("shoulder", "hip"),
    "upper_arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
    "thigh": ("hip", "knee"),
    "shin": ("knee", "ankle"),
    "foot": ("heel", "big_toe"),
}


class Body:
    """Many people at once. Whatever is missing from one of them is NaN.

    Args:
        keypoints: (people, joints, 3).
        names: The joints', in any spelling.
    """

    def __init__(self, keypoints: np.ndarray, names: tuple[str, ...]) -> None:
        self._keypoints, self._names = keypoints, names
        self._pairs: dict[str, np.ndarray] = {}

    def joint(self, name: str) -> np.ndarray:
        if (index := _index(name, self._names)) is None:
            return np.full(len(self._keypoints), np.nan, np.complex64)
        return places(self._keypoints[:, index])

    def pair(self, part: str) -> np.ndarray:
        """(2, people): the left one and the right one."""
        if part not in self._pairs:
            self._pairs[part] = np.array([self.joint(f"{side}_{part}") for side in SIDES])
        return self._pairs[part]

    def limbs(self, name: str) -> np.ndarray:
        """(2, people): the left and the right one of `LIMBS`, from its first joint to its last."""
        return limb(*map(self.pair, LIMBS[name]))

    @functools.cached_property
    def trunk(self) -> np.ndarray:
        """From the shoulders to the hips. Both flanks count, as each alone twists with a stride."""
        return mean_of_known(self.limbs("flank"))


def places(keypoints: np.ndarray) -> np.ndarray:
    """Of keypoints (..., 3), NaN where missing."""
    return np.where(keypoints[..., 2] > 0, keypoints[..., 0] + 1j * keypoints[..., 1], np.nan)


def limb(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """NaN where its joints coincide, as it then has no direction."""
    return np.where(start == end, np.nan, end - start)


def turn(start: np.ndarray, end: np.ndarray | complex) -> np.ndarray:
    """From one direction to another, in degrees counterclockwise as the picture is seen."""
    return np.angle(start * np.conj(end), deg=True)


def mean_of_known(pair: np.ndarray) -> np.ndarray:
    left, right = pair
    return (known_or(left, right) + known_or(right, left)) / 2


def known_or(values: np.ndarray, otherwise: np.ndarray | complex) -> np.ndarray:
    return np.where(np.isnan(values), otherwise, values)


def has_limb(names: tuple[str, ...], name: str, side: str) -> bool:
    return all(_index(f"{side}_{part}", names) is not None for part in LIMBS[name])


@functools.lru_cache(maxsize=256)
def _index(name: str, names: tuple[str, ...]) -> int | None:
    return match_names([name], names)[0]
