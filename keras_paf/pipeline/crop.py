"""A crop's pixels: an average over whole blocks, then a bilinear step, as in the resize."""

import numpy as np
import tensorflow as tf

from keras_paf.core.parts import Framing
from keras_paf.core.refiner_description import OUTSIDE
from keras_paf.pipeline import resize


def take(pixels: tf.Tensor, framing: Framing, crop_size: tuple[int, int]) -> tf.Tensor:
    """A batch of one uint8 crop, from pixels (height, width, 3)."""
    left, top, right, bottom = tf.unstack(framing.region, 4)
    pooled = resize.average_blocks(pixels[top:bottom, left:right], framing.block)
    values = tf.pad(tf.cast(pooled, tf.float32) - OUTSIDE, [[1, 1], [1, 1], [0, 0]])
    for axis, xy in ((0, 1), (1, 0)):
        steps = np.arange(crop_size[xy], dtype=np.float32)
        values = _interpolate(
            values, 1 + framing.origin[xy] + framing.pooled_step[xy] * steps, axis
        )
    crop = tf.cast(values + (OUTSIDE + 0.5), tf.uint8)
    return tf.reshape(crop, [1, crop_size[1], crop_size[0], 3])


def _interpolate(values: tf.Tensor, positions: tf.Tensor, axis: int) -> tf.Tensor:
    last = tf.cast(tf.shape(values)[axis] - 1, tf.float32)
    positions = tf.minimum(tf.maximum(positions, 0), last)
    before = tf.minimum(tf.floor(positions), last - 1)
    share = tf.reshape(positions - before, [-1, 1, 1] if axis == 0 else [-1, 1])
    first, second = (tf.gather(values, tf.cast(before, tf.int32) + n, axis=axis) for n in (0, 1))
    return first + share * (second - first)
