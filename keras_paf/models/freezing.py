"""A model as it is deployed: its last stage only, batch norm folded, weights as constants."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from keras_paf.core.description import Description
from keras_paf.core.outputs import NETWORK, PARSER, REFINER, MapPair, RefinerOutputs, last_stage
from keras_paf.models.layers import scaling_layer
from keras_paf.models.refiner_layers import describe_refiner
from keras_paf.models.transformer import weight_names
from keras_paf.pipeline.chain import PIXELS, Pipeline, refiner_inputs
from keras_paf.pipeline.parser import parser_function

_INLINING = threading.RLock()  # The switch for that is the whole process's.


def frozen_pipeline(
    network: keras.Model, description: Description, refiner: keras.Model | None
) -> Pipeline:
    """What the SavedModel and LiteRT exports wrap."""
    parts = {NETWORK: frozen_network(network), PARSER: parser_function(description)}
    if refiner is None:
        return Pipeline(parts, description)
    parts[REFINER] = frozen_refiner(refiner)
    return Pipeline(parts, description, describe_refiner(refiner))


def frozen_network(model: keras.Model) -> Callable:
    """A function from padded uint8 pixels (batch, height, width, 3) to (heatmaps, pafs)."""
    scaling = scaling_layer(model)
    folded = fold_batch_norm(keras.Model(scaling.output, list(last_stage(model))))
    trainable = [variable.numpy() for variable in folded.trainable_variables]
    fixed = [variable.numpy() for variable in folded.non_trainable_variables]

    @tf.function(input_signature=[PIXELS], autograph=False)
    def network(pixels: tf.Tensor) -> MapPair:
        scaled = scaling.scale(tf.cast(pixels, tf.float32))
        with _functions_inlined():
            maps, _ = folded.stateless_call(trainable, fixed, scaled)
        return MapPair(*maps)

    return network


@contextmanager
def _functions_inlined() -> Iterator[None]:
    """Keras wraps a grouped convolution in an XLA function, which no export can carry."""
    with _INLINING:
        before = tf.config.functions_run_eagerly()
        tf.config.run_functions_eagerly(True)
        try:
            yield
        finally:
            tf.config.run_functions_eagerly(before)


def live_network(model: keras.Model) -> Callable:
    """The same function on the model's own variables."""
    deployed = keras.Model(model.input, list(last_stage(model)))
    return tf.function(
        lambda pixels: MapPair(*deployed(tf.cast(pixels, tf.float32), training=False)),
        input_signature=[PIXELS],
        autograph=False,
    )


def frozen_refiner(model: keras.Model) -> Callable:
    """A function from one uint8 crop and its hint to `RefinerOutputs`."""
    weights = dict(zip(weight_names(model), model.get_weights(), strict=True))
    copy = keras.models.clone_model(
        model, clone_function=lambda layer: type(layer).from_config(float32_config(layer))
    )
    return tf.function(
        lambda crops, hints: refiner_with_weights(copy, weights, crops, hints),
        input_signature=refiner_inputs(describe_refiner(model)),
        autograph=False,
    )


def live_refiner(model: keras.Model) -> Callable:
    """The same function on the model's own variables."""
    return tf.function(
        lambda crops, hints: RefinerOutputs(**model(_named(crops, hints), training=False)),
        input_signature=refiner_inputs(describe_refiner(model)),
        autograph=False,
    )


def refiner_with_weights(
    model: keras.Model, weights: Mapping[str, Any], crops: tf.Tensor, hints: tf.Tensor
) -> RefinerOutputs:
    """Call a refiner with these values, by `weight_names`, in place of its variables."""
    values = [weights[name] for name in weight_names(model)]
    with keras.StatelessScope(list(zip(model.weights, values, strict=True))):
        return RefinerOutputs(**model(_named(crops, hints), training=False))


def _named(crops: tf.Tensor, hints: tf.Tensor) -> dict[str, tf.Tensor]:
    return {"crops": tf.cast(crops, tf.float32), "hints": hints}


def float32_config(layer: keras.Layer) -> dict[str, Any]:
    return {**layer.get_config(), "dtype": "float32"}


def fold_batch_norm(model: keras.Model) -> keras.Model:
    """A float32 copy in which each convolution has absorbed the batch norm that follows it."""
    norm_after = _foldable_norms(model)
    absorbed = {norm.name for norm in norm_after.values()}

    def clone(layer: keras.Operation) -> keras.Operation:
        # A backbone that was called whole is left as it is. A bare op, as in x + 3, has no dtype.
        if isinstance(layer, keras.Model) or not isinstance(layer, keras.Layer):
            return layer
        config = float32_config(layer)
        if layer.name in norm_after:
            config["use_bias"] = True
        return type(layer).from_config(config)

    def call(layer: keras.Layer, *args: Any, **kwargs: Any) -> Any:
        return args[0] if layer.name in absorbed else layer(*args, **kwargs)

    folded = keras.models.clone_model(model, clone_function=clone, call_function=call)
    for layer in folded.layers:
        if layer.weights:
            original, norm = model.get_layer(layer.name), norm_after.get(layer.name)
            layer.set_weights(_fold(original, norm) if norm else original.get_weights())
    return folded


def _foldable_norms(model: keras.Model) -> dict[str, layers.BatchNormalization]:
    """By the name of each linear convolution that feeds only a batch norm, that batch norm."""
    readers = Counter(id(x) for step in model.operations for x in keras.tree.flatten(step.input))
    convolutions = {
        id(layer.output): layer.name
        for layer in model.layers
        if isinstance(layer, layers.Conv2D | layers.DepthwiseConv2D)
        and layer.activation is keras.activations.linear
        and readers[id(layer.output)] == 1
    }
    return {
        convolutions[id(layer.input)]: layer
        for layer in model.layers
        if isinstance(layer, layers.BatchNormalization)
        and layer.center
        and layer.scale
        and id(layer.input) in convolutions
    }


def _fold(conv: keras.Layer, norm: layers.BatchNormalization) -> list[np.ndarray]:
    gamma, beta, mean, variance = norm.get_weights()
    gain = gamma / np.sqrt(variance + norm.epsilon)
    kernel, *bias = conv.get_weights()
    depthwise = isinstance(conv, layers.DepthwiseConv2D)
    kernel = kernel * (gain.reshape(kernel.shape[2:]) if depthwise else gain)
    return [kernel, beta + (sum(bias) - mean) * gain]
