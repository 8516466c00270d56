"""Pairing each labelled individual with a prediction."""

import numpy as np

from keras_paf.core.assignment import best_pairs
from keras_paf.core.poses import Poses
from keras_paf.labels.types import Individual, LabelledPhoto

GHOST_OVERLAP = 0.2  # The share of a ghost's joints that may lie in someone's box.


def distances(truths: list[Individual], poses: Poses) -> np.ndarray:
    """(truths, people, joints) in pixels. NaN where unlabelled, and infinite where not found."""
    labelled = np.array([one.keypoints for one in truths]).reshape(-1, 1, len(poses.skeleton), 3)
    apart = np.linalg.norm(labelled[..., :2] - poses.keypoints[..., :2], axis=-1)
    return np.where(
        labelled[..., 2] > 0, np.where(poses.keypoints[..., 2] > 0, apart, np.inf), np.nan
    )


def match(truths: list[Individual], poses: Poses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair them for the most total OKS. Someone left unpaired has missed every joint.

    Returns:
        Each truth's errors (truths, joints) as `distances` gives them, its OKS (truths,), and the
        index of its prediction (truths,), or -1.
    """
    apart = distances(truths, poses)
    areas = np.array([max(one.area, 1e-6) for one in truths]).reshape(-1, 1, 1)
    similarity = np.nanmean(
        np.exp(-(apart**2) / (8 * areas * poses.skeleton.oks_sigmas**2)), axis=2
    )
    # Far from a small animal every OKS is 0, and then the nearer prediction is its own.
    rows, people = best_pairs(similarity + 1e-9 * np.nanmean(1 / (1 + apart), axis=2))
    labelled = np.array([one.keypoints[:, 2] > 0 for one in truths]).reshape(
        -1, len(poses.skeleton)
    )
    errors, oks = np.where(labelled, np.inf, np.nan), np.zeros(len(truths))
    errors[rows], oks[rows] = apart[rows, people], similarity[rows, people]
    partners = np.full(len(truths), -1)
    partners[rows] = people
    return errors, oks, partners


def is_ghost(keypoints: np.ndarray, photo: LabelledPhoto) -> bool:
    """Whether a find (joints, 3) lies clear of everyone who is marked, crowds too."""
    return all(overlap(keypoints, one) <= GHOST_OVERLAP for one in photo.individuals)


def overlap(keypoints: np.ndarray, one: Individual) -> float:
    """The share of a find's joints that lie in someone's box."""
    xy = keypoints[keypoints[:, 2] > 0, :2]
    return float(((xy >= one.box[:2]) & (xy <= one.box[2:])).all(1).mean())
