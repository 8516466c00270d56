"""Losses for stock `compile` and `fit`.

Each gives one value for every cell and channel. Keras multiplies those by the weights from
`data.load`, which are 0 where nothing is known, and takes the mean.
"""

from keras_paf.core.outputs import RefinerOutputs
from keras_paf.pipeline import backend  # noqa: F401

# isort: split
import keras
import tensorflow as tf

from keras_paf.core.outputs import MapPair, output_branches


@keras.saving.register_keras_serializable("keras_paf")
class MaskedL2(keras.losses.Loss):
    """The paper's squared error. It masks only through sample weights, and has no mask of its own.

    So a pipeline of your own must yield `(images, targets, weights)`. For each output, the targets
    and the weights are both (batch, rows, columns, channels), and a weight is 0 where nothing is
    known. Weights of (batch, rows, columns, 1) mask every channel alike.
    """

    def call(self, y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
        return tf.square(y_pred - y_true)


@keras.saving.register_keras_serializable("keras_paf")
class MaskedL1(keras.losses.Loss):
    """Absolute error, which minds wrong labels less."""

    def call(self, y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
        return tf.abs(y_pred - y_true)


@keras.saving.register_keras_serializable("keras_paf")
class FocalL2(keras.losses.Loss):
    """Squared error for heatmaps that discounts easy cells: clear background and sure joints."""

    FOREGROUND = 0.01

    def call(self, y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
        hardness = tf.abs(tf.where(y_true > self.FOREGROUND, 1 - y_pred, y_pred))
        return tf.stop_gradient(hardness) * tf.square(y_pred - y_true)


@keras.saving.register_keras_serializable("keras_paf")
class MaskedBinaryCrossentropy(keras.losses.Loss):
    """Binary cross-entropy of logits, with a weight for each value."""

    def call(self, y_true: tf.Tensor, y_pred: tf.Tensor) -> tf.Tensor:
        return tf.nn.sigmoid_cross_entropy_with_logits(y_true, y_pred)


BY_NAME = {
    "l2": MapPair(heatmaps=MaskedL2, pafs=MaskedL2),
    "l1": MapPair(heatmaps=MaskedL1, pafs=MaskedL1),
    "focal": MapPair(heatmaps=FocalL2, pafs=MaskedL2),
}


def for_outputs(model: keras.Model, name: str) -> list[keras.losses.Loss]:
    """A loss for each of a model's outputs, to pass to `compile`.

    Args:
        model: A model from `keras_paf.models`.
        name: "l2", "l1", or "focal" (with L2 on the fields).

    Returns:
        The losses, in the order of `model.outputs`.
    """
    return [getattr(BY_NAME[name], branch)() for _, branch in output_branches(model)]


def for_refiner() -> dict[str, keras.losses.Loss]:
    """A loss for each of a refiner's outputs, by name, to pass to `compile`."""
    return RefinerOutputs(
        place=keras.losses.CategoricalCrossentropy(from_logits=True),
        shows=MaskedBinaryCrossentropy(),
        person=MaskedBinaryCrossentropy(),
    )._asdict()
