"""The package's two layers. Their registered names are part of the .keras format."""

from typing import Any

import keras
import tensorflow as tf

from keras_paf.core import grid
from keras_paf.core.description import Description
from keras_paf.core.errors import InputError


@keras.saving.register_keras_serializable("keras_paf")
class ScalePixels(keras.layers.Layer):
    """Scales and pads RGB pixels for the backbone, and carries the description into the file."""

    def __init__(self, description: Description, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.description = description

    def call(self, pixels: tf.Tensor) -> tf.Tensor:
        image_size = tf.shape(pixels)[1:3]
        below, right = tf.unstack(grid.round_up(image_size, self.description.multiple) - image_size)
        padded = tf.pad(self.scale(pixels), [[0, 0], [0, below], [0, right], [0, 0]])
        return tf.ensure_shape(padded, [None, None, None, 3])

    def scale(self, pixels: tf.Tensor) -> tf.Tensor:
        mean = self.description.pixel_mean
        # Subtracting one number is many times faster than subtracting three in turn.
        scaled = (
            pixels - (mean[0] if len(set(mean)) == 1 else mean)
        ) * self.description.pixel_scale
        return tf.gather(scaled, [2, 1, 0], axis=-1) if self.description.bgr else scaled

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (shape[0], None, None, 3)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "description": self.description.to_json()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> ScalePixels:
        return cls(**{**config, "description": Description.from_json(config["description"])})


@keras.saving.register_keras_serializable("keras_paf")
class Upsample(keras.layers.Layer):
    """Doubles height and width by block copies. UpSampling2D exports as slow per-value ones."""

    def call(self, features: tf.Tensor) -> tf.Tensor:
        wide = tf.concat([features, features], axis=3)
        batch, height, width = tf.unstack(tf.shape(features)[:3])
        doubled = [batch, 2 * height, 2 * width, features.shape[3]]
        return tf.reshape(tf.concat([wide, wide], axis=2), doubled)

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (shape[0], None, None, shape[3])


def scaling_layer(model: keras.Model) -> ScalePixels:
    for layer in getattr(model, "layers", []):
        if isinstance(layer, ScalePixels):
            return layer
    raise InputError("this is not a PAF network of keras_paf's; build one with keras_paf.models")


def describe(model: keras.Model) -> Description:
    """A model's skeleton, stride, pixel scaling and default size.

    Args:
        model: A model from `keras_paf.models` or `load_model`.

    Returns:
        The `Description` that it carries.

    Raises:
        InputError: It is some other Keras model.
    """
    return scaling_layer(model).description
