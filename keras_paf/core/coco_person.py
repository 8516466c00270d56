"""COCO's person as plain facts, by which a label file's skeleton is recognised and completed."""

from collections.abc import Sequence

from keras_paf.core.joint_names import match_names, sides_and_parts

NAMES = tuple(
    """nose left_eye right_eye left_ear right_ear left_shoulder right_shoulder
    left_elbow right_elbow left_wrist right_wrist left_hip right_hip
    left_knee right_knee left_ankle right_ankle""".split()
)
LIMB_JOINTS = NAMES[5:]  # The twelve that most human skeletons share.

# COCO's own edges, then nose to each shoulder, which holds a head on when its ears are hidden.
_LIMBS = """left_ankle-left_knee left_knee-left_hip right_ankle-right_knee right_knee-right_hip
    left_hip-right_hip left_shoulder-left_hip right_shoulder-right_hip
    left_shoulder-right_shoulder left_shoulder-left_elbow right_shoulder-right_elbow
    left_elbow-left_wrist right_elbow-right_wrist left_eye-right_eye nose-left_eye
    nose-right_eye left_eye-left_ear right_eye-right_ear left_ear-left_shoulder
    right_ear-right_shoulder nose-left_shoulder nose-right_shoulder"""
LIMBS = [(NAMES.index(a), NAMES.index(b)) for a, b in (limb.split("-") for limb in _LIMBS.split())]

SIGMA_BY_PART = {
    "nose": 0.026,
    "eye": 0.025,
    "ear": 0.035,
    "neck": 0.079,  # COCO has no neck; it takes the shoulders' value.
    "shoulder": 0.079,
    "elbow": 0.072,
    "wrist": 0.062,
    "hip": 0.107,
    "knee": 0.087,
    "ankle": 0.089,
}


def sigmas_for(names: Sequence[str]) -> list[float] | None:
    """COCO's sigmas, if these are all its joints in any spelling and order, and at most a neck."""
    parts = [part for _, part in sides_and_parts(names)]
    if None in match_names(NAMES, names) or not set(parts) <= SIGMA_BY_PART.keys():
        return None
    return [SIGMA_BY_PART[part] for part in parts]
