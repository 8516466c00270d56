"""The one composition of the pipeline, which every export wraps: resize, network, parse, select."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import tensorflow as tf

from keras_paf.core.description import Description
from keras_paf.core.keypoints import boxes_around, select
from keras_paf.core.outputs import MapPair
from keras_paf.core.parts import NETWORK, PARSER
from keras_paf.pipeline import arrays, resize

PIXELS = tf.TensorSpec([None, None, None, 3], tf.uint8, name="pixels")

# The functions of `core.parts`, by name.
Parts = Mapping[str, Callable]


class People(NamedTuple):
    """What every export returns for a photo, under these names."""

    keypoints: tf.Tensor  # (people, joints, 3)
    scores: tf.Tensor  # (people,)
    boxes: tf.Tensor  # (people, 4)
    num_people: tf.Tensor


def find_maps(
    pixels: tf.Tensor, image_size: tf.Tensor, parts: Parts, description: Description
) -> tuple[MapPair, tf.Tensor]:
    """A photo's maps as a batch of one, and how many photo pixels a network pixel spans."""
    fitted, scale = resize.fit(pixels, image_size, description.size)
    return MapPair(*parts[NETWORK](resize.pad(fitted, description))), scale


def find_people(
    pixels: tf.Tensor, image_size: tf.Tensor, parts: Parts, description: Description
) -> People:
    """The people in one photo.

    Args:
        pixels: (height, width, 3), uint8.
        image_size: The photo's width and height, which exceed the pixels' after a reduced decode.
    """
    maps, scale = find_maps(pixels, image_size, parts, description)
    config = tf.constant(description.parser, tf.float32)
    keypoints, scores = parts[PARSER](*maps, scale, tf.cast(image_size, tf.float32), config)
    keypoints, scores = select(
        keypoints, scores, description.min_score, description.max_people, arrays
    )
    return People(keypoints, scores, boxes_around(keypoints, arrays), tf.size(scores))
