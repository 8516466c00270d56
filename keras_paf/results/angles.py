"""Joint angles in the picture's plane.

An angle is that between the two limbs that meet at a joint, in degrees from 0 to 180. So a straight
knee is at 180, and its flexion is 180 less that.
"""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from keras_paf.core.body import limb, places, turn
from keras_paf.core.errors import InputError
from keras_paf.core.joint_names import match_names
from keras_paf.core.skeleton import Skeleton

# By an angle's name, three joints, with the vertex in the middle.
type Triples = Mapping[str, Sequence[str | int]]

HUMAN = {
    f"{side}_{parts[1]}": [f"{side}_{part}" for part in parts]
    for parts in map(
        str.split,
        ("hip shoulder elbow", "shoulder elbow wrist", "shoulder hip knee", "hip knee ankle"),
    )
    for side in ("left", "right")
}


def resolve(skeleton: Skeleton, triples: Triples | None = None) -> dict[str, list[int]]:
    """As indices. By default a person's usual angles, or else that of each two limbs that meet."""
    if triples is None:
        human = {name: match_names(joints, skeleton.names) for name, joints in HUMAN.items()}
        known = {name: [j for j in joints if j is not None] for name, joints in human.items()}
        return {name: joints for name, joints in known.items() if len(joints) == 3} or _all(
            skeleton
        )
    for name, joints in triples.items():
        if isinstance(joints, str) or len(joints) != 3:
            raise InputError(f"angle {name!r} must be three joints, not {joints!r}")
    return {name: list(map(skeleton.index, joints)) for name, joints in triples.items()}


def require_known(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise InputError(
                f"there is no angle {name!r}; they are {', '.join(known)}. Give your own "
                "as triples="
            )


def measure(keypoints: np.ndarray, joints: list[int] | np.ndarray) -> np.ndarray:
    """(people, ...) for triples (..., 3) of keypoints (people, joints, 3). NaN where missing."""
    start, vertex, end = np.moveaxis(places(keypoints[:, joints]), -1, 0)
    return np.abs(turn(limb(vertex, start), limb(vertex, end)))


def _all(skeleton: Skeleton) -> dict[str, list[int]]:
    triples = [
        [start, vertex, end]
        for vertex, hops in enumerate(skeleton.hops)
        for start, end in itertools.combinations(np.flatnonzero(hops == 1).tolist(), 2)
    ]
    return {"-".join(skeleton.names[joint] for joint in triple): triple for triple in triples}
