"""Batch norm as one op in training. Its module and registered name are part of the .keras format.

Keras spells it out in a dozen ops, which take a third of a step on a CPU, and are slow to trace.
"""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("keras_paf")
class FusedBatchNorm(keras.layers.BatchNormalization):
    """The stock layer's weights and results, but for an unbiased moving variance."""

    def call(self, inputs: tf.Tensor, training: bool | None = None, mask: Any = None) -> tf.Tensor:
        if not (training and self.trainable) or mask is not None:
            return super().call(inputs, training, mask)
        outputs, mean, variance, *_ = tf.raw_ops.FusedBatchNormV3(
            x=tf.cast(inputs, tf.float32),
            scale=self.gamma,
            offset=self.beta,
            mean=self.moving_mean,
            variance=self.moving_variance,
            epsilon=self.epsilon,
            exponential_avg_factor=1 - self.momentum,
        )
        self.moving_mean.assign(mean)
        self.moving_variance.assign(variance)
        return tf.cast(outputs, self.compute_dtype)


def fuse_batch_norms(model: keras.Model) -> keras.Model:
    """Change a model's plain batch norms in place, as `keras.applications` builds its own."""
    for layer in model.layers:
        if type(layer) is keras.layers.BatchNormalization and _is_plain(layer):
            layer.__class__ = FusedBatchNorm
    return model


def _is_plain(layer: keras.layers.BatchNormalization) -> bool:
    on_channels = len(layer.input.shape) == 4 and layer.axis in (-1, 3)
    is_special = layer.synchronized or layer.renorm or layer.variable_dtype != "float32"
    return on_channels and layer.center and layer.scale and not is_special
