"""Arithmetic on keypoints (people, joints, 3), written once for NumPy and for TensorFlow.

`xp` is the array module: NumPy, or `pipeline.arrays` inside a graph.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_paf.core.joint_names import joint_sources


def boxes_around(keypoints: Any, xp: Any = np) -> Any:
    """(people, 4): the extent of the joints whose score is above 0, or zeros if there are none."""
    found, xy = keypoints[:, :, 2:] > 0, keypoints[:, :, :2]
    low, high = xp.min(xp.where(found, xy, np.inf), 1), xp.max(xp.where(found, xy, -np.inf), 1)
    return xp.where(xp.any(found, 1), xp.concatenate([low, high], 1), 0.0)


def rename_joints(keypoints: Any, given: Sequence[str], wanted: Sequence[str], xp: Any = np) -> Any:
    """Reorder the joints by name. A joint with no source is all zeros."""
    return remap_joints(keypoints, np.array(joint_sources(wanted, given)), xp)


def remap_joints(keypoints: Any, sources: Any, xp: Any = np) -> Any:
    """Each new joint is the midpoint of its two `sources` (joints, 2). -1 stands for none."""
    padded = xp.pad(keypoints, [[0, 0], [1, 0], [0, 0]])
    pairs = xp.take(padded, sources + 1, axis=1)
    return xp.concatenate([xp.mean(pairs[:, :, :, :2], 2), xp.min(pairs[:, :, :, 2:], 2)], 2)


def select(keypoints: Any, scores: Any, min_score: Any, max_people: Any, xp: Any = np) -> tuple:
    """From people sorted best first: the keypoints and scores to report, and if any were cut."""
    sure = xp.sum(xp.where(scores >= min_score, 1, 0))
    count = xp.minimum(sure, max_people)
    return keypoints[:count], scores[:count], sure > count
