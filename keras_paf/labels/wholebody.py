"""COCO-WholeBody keeps 116 more points beside COCO's 17, in fields of their own and unnamed."""

from typing import Any

from keras_paf.core import coco_person
from keras_paf.core.joint_names import match_names
from keras_paf.core.skeleton import Skeleton

_SIDES = ("left", "right")
_FINGERS = ("thumb", "forefinger", "middle_finger", "ring_finger", "pinky_finger")

# By each part's field, without its "_kpts" or "_valid".
PARTS = {
    "foot": [f"{side}_{part}" for side in _SIDES for part in ("big_toe", "small_toe", "heel")],
    "face": [f"face_{point}" for point in range(68)],
    **{
        f"{side}hand": [
            f"{side}_hand_root",
            *(f"{side}_{finger}{point}" for finger in _FINGERS for point in range(1, 5)),
        ]
        for side in _SIDES
    },
}
EXTRA_NAMES = tuple(name for names in PARTS.values() for name in names)
NOTE = (
    "Left out: COCO-WholeBody's 116 points of the feet, face and hands. To use them, give "
    "--skeleton all 133 joints in order, or names such as left_heel, face_30 and right_thumb4."
)


def is_wholebody(annotations: list[Any]) -> bool:
    return any(f"{part}_kpts" in annotation for annotation in annotations for part in PARTS)


def names_for(skeleton: Skeleton | None) -> tuple[str, ...] | None:
    """The names of all 133 points, if the skeleton asks for any of the further ones."""
    if skeleton is None:
        return None
    names = (*coco_person.NAMES, *EXTRA_NAMES)
    if len(skeleton) == len(names) and None in match_names(names, skeleton.names):
        return skeleton.names
    return names if set(match_names(EXTRA_NAMES, skeleton.names)) != {None} else None


def extra_values(annotation: Any) -> list[float]:
    values: list[float] = []
    for part, names in PARTS.items():
        valid = annotation.get(f"{part}_valid", True) and annotation.get(f"{part}_kpts")
        values += valid or [0] * 3 * len(names)
    return values
