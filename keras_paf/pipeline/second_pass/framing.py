"""Which part of the photo a crop shows, and the hint that says who in it is meant."""

import numpy as np
import tensorflow as tf

from keras_paf.core import grid
from keras_paf.core.parts import Framing
from keras_paf.core.refiner_description import PATCH, RefinerDescription

LEAST_SIDE = 32.0  # Photo pixels.
POOL_EARLY = 0.35  # Blocks are averaged from this far short of a whole step, as in training.


def inputs() -> list[tf.TensorSpec]:
    return [
        tf.TensorSpec([None, 3], name="keypoints"),
        tf.TensorSpec([2], name="direction"),
        tf.TensorSpec([2], name="image_size"),
        tf.TensorSpec([2], name="decoded_size"),
    ]


def frame(
    description: RefinerDescription,
    keypoints: tf.Tensor,
    direction: tf.Tensor,
    image_size: tf.Tensor,
    decoded_size: tf.Tensor,
) -> Framing:
    """Frame one person. Guessed joints help to frame the crop, but make no hint.

    Args:
        keypoints: (joints, 3), of any skeleton.
        direction: (1, 1), or (-1, 1) for a mirrored crop.
        image_size, decoded_size: The width and height of the photo, and of its pixels at hand.
    """
    xy, scores = tf.split(keypoints, [2, 1], axis=1)
    centre, step = window(xy, description)
    step *= direction
    hints = hint((xy - centre) / step, tf.cast(scores > 0, tf.float32), description)
    scale = decoded_size / image_size
    sampling = _sampling(grid.rescale(centre, scale), step * scale, decoded_size, description)
    return Framing(centre, step, tf.expand_dims(hints, 0), *sampling)


def window(xy: tf.Tensor, description: RefinerDescription) -> tuple[tf.Tensor, tf.Tensor]:
    """The centre of a crop around points (points, 2), and its photo pixels to a crop pixel."""
    low, high = tf.reduce_min(xy, axis=0), tf.reduce_max(xy, axis=0)
    extent = tf.maximum(high - low + description.margin * tf.reduce_max(high - low), LEAST_SIDE)
    step = extent / np.array(description.crop_size, np.float32)
    return (low + high) / 2, tf.maximum(step, tf.reduce_max(step) / description.stretch)


def hint(xy: tf.Tensor, found: tf.Tensor, description: RefinerDescription) -> tf.Tensor:
    """(rows, columns): each patch's nearness to any found joint. It does not say which is which.

    Args:
        xy: (joints, 2), in crop pixels from the crop's middle.
        found: (joints, 1), 0 or 1.
    """
    across, down = (
        tf.exp(tf.maximum(tf.square(grid.centred(count, PATCH) - at) / (-2 * PATCH**2), -30))
        for count, at in zip(description.patches, tf.split(xy, 2, axis=1), strict=True)
    )
    return tf.reduce_max(tf.expand_dims(down * found, 2) * tf.expand_dims(across, 1), axis=0)


def _sampling(
    centre: tf.Tensor, step: tf.Tensor, decoded_size: tf.Tensor, description: RefinerDescription
) -> tuple[tf.Tensor, ...]:
    """The last fields of `Framing`. Only the region under the crop has its blocks averaged."""
    block = tf.minimum(tf.maximum(tf.floor(tf.abs(step) + POOL_EARLY), 1), decoded_size)
    # Not `1 / block`, which ONNX Runtime rewrites wrongly here.
    centre, step = grid.rescale(centre, tf.math.reciprocal(block)), step / block
    half = (np.array(description.crop_size, np.float32) - 1) / 2 * step
    blocks = tf.floor(decoded_size / block)
    low = tf.minimum(tf.maximum(tf.floor(centre - tf.abs(half)), 0), blocks - 1)
    high = tf.minimum(tf.maximum(tf.floor(centre + tf.abs(half)) + 2, low + 1), blocks)
    region = tf.cast(tf.concat([low * block, high * block], axis=0), tf.int32)
    return region, tf.cast(block, tf.int32), centre - half - low, step
