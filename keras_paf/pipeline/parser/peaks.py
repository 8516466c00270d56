"""Step 1: candidate joints."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from keras_paf.pipeline.parser.limits import MAX_PEAKS, TOO_LARGE

# A cell's 3x3 neighbourhood in reading order, as (row, column) steps.
STEPS = np.array([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1)], np.int64)
ABOVE, LEFT, CENTRE, RIGHT, BELOW = 1, 3, 4, 5, 7
LOG_FLOOR = 1e-3
MAX_LOG_GAIN = 0.35  # A parabola through a cliff would promise any height.


class Peaks(NamedTuple):
    """Each joint's peaks, highest first. Unused slots have score 0."""

    xy: tf.Tensor  # (joints, slots, 2), in cells
    scores: tf.Tensor  # (joints, slots)


def find_peaks(heatmaps: tf.Tensor, joints: int, floor: float) -> Peaks:
    """The 3x3 maxima of heatmaps (height, width, channels), placed within their cells."""
    highest = tf.nn.max_pool2d(heatmaps[None], 3, 1, "SAME")
    cells = tf.where(heatmaps >= tf.maximum(tf.squeeze(highest, 0), floor))
    position, joint = tf.split(cells, [2, 1], axis=1)

    last = tf.shape(heatmaps, tf.int64)[:2] - 1
    wanted = position[:, None] + STEPS
    clamped = tf.minimum(tf.maximum(wanted, 0), last)
    flat = (cell_index(clamped, heatmaps) * heatmaps.shape[-1]) + joint
    around = tf.gather(tf.reshape(heatmaps, [-1]), flat)  # (peaks, 9)
    centre = around[:, CENTRE : CENTRE + 1]

    # Of equal neighbours, only the first in reading order is a peak.
    earlier = tf.reduce_all(wanted == clamped, axis=2) & (np.arange(9) < CENTRE)
    valid = (tf.abs(around) < TOO_LARGE) & (around <= centre) & ~(earlier & (around == centre))
    # Dropped rather than masked: ONNX masks by multiplying, which lets NaN through.
    kept = tf.squeeze(tf.where(tf.reduce_all(valid, axis=1)), 1)
    around, position, joint = (tf.gather(rows, kept) for rows in (around, position, joint))
    offset, score = _refine(around)
    xy = tf.cast(tf.gather(position, [1, 0], axis=1), tf.float32) + offset

    owned = tf.squeeze(joint, 1) == np.arange(joints)[:, None]
    return _tabulate(xy, tf.cast(owned, tf.float32), score)


def cell_index(row_column: tf.Tensor, maps: tf.Tensor) -> tf.Tensor:
    row, column = tf.unstack(row_column, num=2, axis=-1)
    return row * tf.shape(maps, tf.int64)[1] + column


def _refine(around: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The top of a parabola through the logarithm, which is exact for a Gaussian."""
    logs = tf.math.log(tf.maximum(around, LOG_FLOOR))
    centre = tf.gather(logs, [CENTRE], axis=1)
    before, after = tf.gather(logs, [LEFT, ABOVE], axis=1), tf.gather(logs, [RIGHT, BELOW], axis=1)
    slope = (after - before) / 2
    offset = slope / tf.maximum(2 * centre - before - after, 1e-6)
    gain = tf.minimum(tf.reduce_sum(slope * offset, axis=1) / 2, MAX_LOG_GAIN)
    return offset, tf.exp(tf.squeeze(centre, 1) + gain)


def _tabulate(xy: tf.Tensor, owned: tf.Tensor, score: tf.Tensor) -> Peaks:
    """Sort a list of peaks into a row for each joint. `owned` is (joints, peaks), 0 or 1."""
    most = tf.reduce_max(tf.reduce_sum(owned, axis=1))
    slots = tf.cast(tf.minimum(tf.maximum(most, 1), MAX_PEAKS), tf.int32)
    # One blank peak keeps the table from being empty.
    scores, order = tf.math.top_k(tf.pad(owned * score, [[0, 0], [0, 1]]), slots)
    return Peaks(tf.gather(tf.pad(xy, [[0, 1], [0, 0]]), order), tf.minimum(scores, 1))
