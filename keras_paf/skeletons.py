"""The preset skeletons."""

from keras_paf.core import coco_person
from keras_paf.core.files import PathLike
from keras_paf.core.skeleton import Skeleton


def _limbs(text: str) -> list[list[str]]:
    return [limb.split("-") for limb in text.split()]


def _preset(names: str, limbs: str) -> Skeleton:
    return Skeleton(names.split(), _limbs(limbs))


COCO = Skeleton(coco_person.NAMES, coco_person.LIMBS)

# In the channel order of the weights published in 2017.
OPENPOSE = _preset(
    """nose neck right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist
    right_hip right_knee right_ankle left_hip left_knee left_ankle
    right_eye left_eye right_ear left_ear""",
    """neck-right_hip right_hip-right_knee right_knee-right_ankle neck-left_hip
    left_hip-left_knee left_knee-left_ankle neck-right_shoulder right_shoulder-right_elbow
    right_elbow-right_wrist right_shoulder-right_ear neck-left_shoulder
    left_shoulder-left_elbow left_elbow-left_wrist left_shoulder-left_ear neck-nose
    nose-right_eye nose-left_eye right_eye-right_ear left_eye-left_ear""",
)

MPII = _preset(
    """right_ankle right_knee right_hip left_hip left_knee left_ankle pelvis thorax
    upper_neck head_top right_wrist right_elbow right_shoulder
    left_shoulder left_elbow left_wrist""",
    """head_top-upper_neck upper_neck-thorax thorax-pelvis thorax-right_shoulder
    right_shoulder-right_elbow right_elbow-right_wrist thorax-left_shoulder
    left_shoulder-left_elbow left_elbow-left_wrist pelvis-right_hip right_hip-right_knee
    right_knee-right_ankle pelvis-left_hip left_hip-left_knee left_knee-left_ankle""",
)

PRESETS = {"coco": COCO, "openpose": OPENPOSE, "mpii": MPII}


def resolve(skeleton: Skeleton | PathLike) -> Skeleton:
    """A skeleton from itself, a preset's name or a file."""
    if isinstance(skeleton, Skeleton):
        return skeleton
    return PRESETS.get(str(skeleton).lower()) or Skeleton.load(skeleton)
