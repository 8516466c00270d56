"""From the refiner's answer to joints in the photo."""

import math

import numpy as np
import tensorflow as tf

from keras_paf.core import grid
from keras_paf.core.parts import Look
from keras_paf.core.refiner_description import CELL, RefinerDescription

BODY_SHARE = 0.453  # The root of a typical body's area, over that of its crop's.
MEAN_SHIFTS = 2
SHOWN_SHARE = 0.3  # A joint frames the next look if it shows this much of what the best one does.


def inputs(description: RefinerDescription) -> list[tf.TensorSpec]:
    joints = len(description.skeleton)
    return [
        tf.TensorSpec([1, joints, math.prod(description.cells)], name="place"),
        tf.TensorSpec([1, joints], name="shows"),
        tf.TensorSpec([1, 1], name="person"),
        tf.TensorSpec([2], name="centre"),
        tf.TensorSpec([2], name="step"),
    ]


def decode(
    description: RefinerDescription,
    place: tf.Tensor,
    shows: tf.Tensor,
    person: tf.Tensor,
    centre: tf.Tensor,
    step: tf.Tensor,
) -> Look:
    """Read one crop's answer. `centre` and `step` are its framing's."""
    joints = len(description.skeleton)
    xy, fit = _likeliest_places(place, description)
    shows = tf.reshape(tf.sigmoid(shows), [joints, 1])
    person = tf.tile(tf.sigmoid(person), [joints, 1])
    table = tf.concat([xy * step + centre, fit, shows, person], axis=1)
    orders = np.array([range(joints), description.skeleton.mirror_order], np.int32)
    table = tf.gather(table, tf.gather(orders, tf.cast(step[0] < 0, tf.int32)))
    return Look(table, _next_keypoints(table))


def _likeliest_places(
    place: tf.Tensor, description: RefinerDescription
) -> tuple[tf.Tensor, tf.Tensor]:
    """Where each joint's expected OKS is highest (joints, 2), and that OKS (joints, 1).

    The best cell under OKS's own blur is the start, and mean shift finds the place within it.
    """
    columns, rows = description.cells
    xs, ys = grid.centred(columns, CELL), grid.centred(rows, CELL)
    body = BODY_SHARE * math.sqrt(math.prod(description.crop_size))
    tolerance = 2 * description.skeleton.oks_sigmas.astype(np.float32)[:, None, None] * body

    # The floors keep products from becoming subnormal, which is very slow.
    def nearness(offsets: tf.Tensor) -> tf.Tensor:
        return tf.exp(tf.maximum(tf.square(offsets) * (-0.5 / tolerance**2), -25))

    chances = tf.reshape(tf.exp(tf.maximum(place, -25)), [-1, rows, columns])
    blurred = nearness(ys[:, None] - ys) @ chances @ nearness(xs[:, None] - xs)
    best = tf.argmax(tf.reshape(blurred, [-1, 1, rows * columns]), axis=2, output_type=tf.int32)
    xy = tf.gather(np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2), best)  # (joints, 1, 2)
    for _ in range(MEAN_SHIFTS):
        x, y = tf.split(xy, 2, axis=2)
        across, down = nearness(xs - x), nearness(ys - y)  # (joints, 1, cells)
        by_column = (down @ chances) * across
        by_row = tf.matmul(across, chances, transpose_b=True) * down
        fit = tf.reduce_sum(by_column, axis=2, keepdims=True)
        xy = tf.concat([by_column @ xs[:, None], by_row @ ys[:, None]], axis=2) / fit
    return tf.squeeze(xy, 1), tf.squeeze(fit, 1)


def _next_keypoints(table: tf.Tensor) -> tf.Tensor:
    """The joints that show, to frame another look by. The rest wait at the middle of those."""
    xy, _, shows, _ = tf.split(table, [2, 1, 1, 1], axis=1)
    shown = tf.cast(shows >= SHOWN_SHARE * tf.reduce_max(shows), tf.float32)
    middle = tf.reduce_sum(xy * shown, axis=0) / tf.reduce_sum(shown)
    return tf.concat([middle + shown * (xy - middle), shown], axis=1)
