"""PCK, PCKh and its AUC, PDJ, PCP, and MPII's multi-person mAP.

A score is None where the skeleton or the labels lack what it is measured against.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from keras_paf import skeletons
from keras_paf.core.joint_names import match_names
from keras_paf.core.poses import Poses
from keras_paf.core.skeleton import Skeleton
from keras_paf.labels import Labels
from keras_paf.labels.types import HEAD_SHARE, Individual
from keras_paf.metrics.matching import distances, match

PCK_SHARE = 0.2  # Of the longer side of the box.
PCKH_SHARE = 0.5  # Of the head size.
PDJ_SHARE = 0.2  # Of the torso's diagonal.
PCP_SHARE = 0.5  # Of the limb's length.
AUC_SHARES = np.linspace(0, PCKH_SHARE, 51)

HEADS = (("head_top", "upper_neck"), ("head_top", "head_bottom"), ("head", "neck"))
TORSOS = (("left_shoulder", "right_hip"), ("right_shoulder", "left_hip"))
# A head box is about as wide as this joint pair is long, so its diagonal is root 2 of that.
HEAD_SEGMENT_SHARE = HEAD_SHARE * 2**0.5


def keypoint_scores(labels: Labels, predictions: Sequence[Poses]) -> dict[str, Any]:
    """The overall scores from 0 to 1, and under "joints" those of each joint."""
    skeleton = labels.skeleton
    found = [poses.to_skeleton(skeleton) for poses in predictions]
    by_photo = [photo.labelled for photo in labels.photos]
    truths = [one for photo in by_photo for one in photo]
    errors = np.concatenate([match(*pair)[0] for pair in zip(by_photo, found, strict=True)])
    box_lengths = np.array([(one.box[2:] - one.box[:2]).max() for one in truths])
    heads = head_sizes(truths, skeleton)

    hits = {
        "PCK": _within(errors, PCK_SHARE, box_lengths[:, None]),
        "PCKh": _within(errors, PCKH_SHARE, heads[:, None]),
        "PCKh_AUC": np.mean([_within(errors, s, heads[:, None]) for s in AUC_SHARES], axis=0),
        "PDJ": _within(errors, PDJ_SHARE, _first_length(truths, skeleton, TORSOS)[:, None]),
    }
    limb_errors = errors[:, skeleton.limb_ends].max(axis=2)
    precisions = joint_average_precisions(by_photo, found, skeleton)
    counted = _counted_by_mpii(skeleton)
    return {
        **{
            name: _mean(values[:, counted] if name.startswith("PCKh") else values)
            for name, values in hits.items()
        },
        "PCP": _mean(_within(limb_errors, PCP_SHARE, _lengths(truths, skeleton.limb_ends))),
        "MPII_mAP": _mean(precisions[counted]),
        "joints": {
            name: {
                "labelled": int((~np.isnan(errors[:, joint])).sum()),
                **{score: _mean(hits[score][:, joint]) for score in ("PCK", "PCKh", "PDJ")},
                "MPII_AP": _mean(precisions[joint]),
            }
            for joint, name in enumerate(skeleton.names)
        },
    }


def _counted_by_mpii(skeleton: Skeleton) -> np.ndarray:
    """MPII's own scripts leave its pelvis and thorax out of their means."""
    counted = np.ones(len(skeleton), bool)
    if None not in match_names(skeletons.MPII.names, skeleton.names):
        counted[np.array(match_names(["pelvis", "thorax"], skeleton.names))] = False
    return counted


def head_sizes(truths: list[Individual], skeleton: Skeleton) -> np.ndarray:
    """From the labels' head boxes, else estimated from the top of the head and the neck."""
    stated = np.array([one.head_size for one in truths])
    estimated = HEAD_SEGMENT_SHARE * _first_length(truths, skeleton, HEADS)
    return np.where(np.isnan(stated), estimated, stated)


def joint_average_precisions(
    by_photo: list[list[Individual]], found: list[Poses], skeleton: Skeleton
) -> np.ndarray:
    """MPII's protocol: each prediction goes to the person with whom it has the highest PCKh,
    each person keeps the best of those, and every other predicted joint is a false positive.
    """
    scores, correct = [np.zeros((0, len(skeleton)))], [np.zeros((0, len(skeleton)), bool)]
    labelled = np.zeros(len(skeleton))
    for truths, poses in zip(by_photo, found, strict=True):
        heads = head_sizes(truths, skeleton)
        if not (heads > 0).all() or not truths:  # Nothing can be judged near such a person.
            continue
        hits = _within(distances(truths, poses), PCKH_SHARE, heads[:, None, None])
        pckh = np.nanmean(hits, axis=2)
        right = np.zeros((len(poses), len(skeleton)), bool)
        for truth in range(len(truths)):
            claims = np.where(pckh.argmax(axis=0) == truth, pckh[truth], 0)
            if claims.any():
                right[claims.argmax()] = hits[truth, claims.argmax()] == 1
        scores.append(poses.keypoints[..., 2])
        correct.append(right)
        labelled += sum(one.keypoints[:, 2] > 0 for one in truths)
    columns = zip(np.concatenate(scores).T, np.concatenate(correct).T, labelled, strict=True)
    return np.array([_average_precision(*column) for column in columns])


def _average_precision(scores: np.ndarray, correct: np.ndarray, labelled: float) -> float:
    """The area under the precision's envelope, as in PASCAL VOC."""
    ranked = correct[scores > 0][np.argsort(-scores[scores > 0], kind="stable")]
    precision = ranked.cumsum() / np.arange(1, len(ranked) + 1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return envelope[ranked].sum() / labelled if labelled else np.nan


def _within(errors: np.ndarray, share: float, sizes: np.ndarray) -> np.ndarray:
    """1 or 0, and NaN where there is no label or no size."""
    return np.where(np.isnan(errors) | ~(sizes > 0), np.nan, errors <= share * sizes)


def _lengths(truths: list[Individual], pairs: np.ndarray) -> np.ndarray:
    """(truths, pairs), NaN unless both joints are labelled."""
    ends = np.array([one.keypoints[pairs] for one in truths]).reshape(len(truths), len(pairs), 2, 3)
    lengths = np.linalg.norm(ends[:, :, 0, :2] - ends[:, :, 1, :2], axis=-1)
    return np.where((ends[..., 2] > 0).all(axis=2), lengths, np.nan)


def _first_length(truths: list[Individual], skeleton: Skeleton, choices: Sequence) -> np.ndarray:
    """For each truth, the length of the first pair of named joints that it has."""
    lengths = np.full(len(truths), np.nan)
    for names in choices:
        if None not in (pair := match_names(names, skeleton.names)):
            lengths = np.where(np.isnan(lengths), _lengths(truths, np.array([pair]))[:, 0], lengths)
    return lengths


def _mean(values: np.ndarray) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))
