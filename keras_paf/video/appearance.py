"""What someone looks like: the colour and length of each limb.

An appearance is (limbs, 5): three of colour, the log of the length, and a weight. A limb and its
mirror image share one row, so it does not matter which way round the sides are named.
"""

import functools

import numpy as np
from numpy.typing import ArrayLike

from keras_paf.core.poses import Poses, diagonals
from keras_paf.core.skeleton import Skeleton

# Where a limb is sampled, as shares of its length: along it, and i times across it.
SAMPLES = (np.linspace(0.1, 0.9, 8)[:, None] + 1j * np.linspace(-0.15, 0.15, 5)).ravel()
# From RGB to brightness and two opponent colours, which shade and sun change less.
CHANNELS = np.array([[0.3, 0.59, 0.11], [1.5, -1.5, 0], [0.75, 0.75, -1.5]]).T
DARK = 30  # Levels. Above these, a difference counts as a share of the brightness.
MOST_DIFFERENCE = 1.0  # Of one limb, which may be hidden behind something.
MEMORY = 1.0  # Seconds.


def appearances(poses: Poses, pixels: np.ndarray | None) -> np.ndarray:
    """(people, limbs, 5). With no pixels, everyone has the same colour."""
    ends, pooling = _limbs(poses.skeleton)
    x, y, scores = np.moveaxis(poses.keypoints[:, ends], 3, 0)
    start, end = np.moveaxis(x + 1j * y, 2, 0)
    lengths = np.maximum(np.abs(end - start), 1)
    values = np.zeros((*lengths.shape, 4))
    values[..., 3] = np.log(lengths)
    if pixels is not None:
        places = start[..., None] + (end - start)[..., None] * SAMPLES + (0.5 + 0.5j)
        rows = places.imag.astype(int).clip(0, pixels.shape[0] - 1)
        columns = places.real.astype(int).clip(0, pixels.shape[1] - 1)
        values[..., :3] = pixels[rows, columns].mean(2) @ CHANNELS
    weights = scores.min(2) * lengths / np.maximum(diagonals(poses.boxes), 1)[:, None]
    weights = weights[..., None]
    total = pooling @ weights
    return np.concatenate([pooling @ (weights * values) / np.maximum(total, 1e-9), total], axis=2)


def unlikeness(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(ones, others): 0 for the same colours and size, and about 1 for nothing in common."""
    ones = ones[:, None]
    weights = np.minimum(ones[..., 4], others[..., 4])
    weights /= np.maximum(weights.sum(2, keepdims=True), 1e-9)
    brightness = DARK + (ones[..., 0] + others[..., 0]) / 2
    colour = np.linalg.norm(ones[..., :3] - others[..., :3], axis=3) / brightness
    size = ((ones[..., 3] - others[..., 3]) * weights).sum(2)
    return np.hypot((np.minimum(colour, MOST_DIFFERENCE) * weights).sum(2), size)


def blend(old: np.ndarray, new: np.ndarray, seconds: ArrayLike, count: ArrayLike) -> np.ndarray:
    """A running mean. `old` is of `count` sightings, the last of them `seconds` before `new`."""
    share = np.maximum(np.minimum(seconds, 0.1) / MEMORY, 1 / np.add(count, 1))[..., None, None]
    taken = new[..., 4:] * share
    total = old[..., 4:] * (1 - share) + taken
    values = old[..., :4] + (new - old)[..., :4] * taken / np.maximum(total, 1e-9)
    return np.concatenate([values, total], axis=-1)


@functools.lru_cache(maxsize=8)
def _limbs(skeleton: Skeleton) -> tuple[np.ndarray, np.ndarray]:
    """Each limb's joints (limbs, 2), and the matrix that adds a limb to its mirror image."""
    ends = np.array(skeleton.limbs, int).reshape(-1, 2)
    either_side = np.sort(np.minimum(ends, np.take(skeleton.mirror_order, ends)), axis=1)
    kinds, kind = np.unique(either_side, axis=0, return_inverse=True)
    return ends, np.eye(len(kinds))[:, kind]
