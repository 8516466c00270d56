"""Writes the ONNX file: resize, network, parser and selection, joined into one graph."""

from collections.abc import Sequence
from pathlib import Path

import keras
import onnx
import tensorflow as tf

from keras_paf.description import Description
from keras_paf.exporting.onnx_graphs import convert, network_graph, parser_graph
from keras_paf.files import PathLike, atomic
from keras_paf.graphs import outputs, resize
from keras_paf.images import ImageLike
from keras_paf.inference import onnx_file
from keras_paf.quantize import quantize


def write(
    model: keras.Model,
    description: Description,
    out: Path,
    calibrate: PathLike | Sequence[ImageLike] | None,
) -> Path:
    network = network_graph(model)
    if calibrate is not None:
        network = quantize(network, description, calibrate)
    whole = onnx_file.join(
        _front(description), network, parser_graph(description), _back(description)
    )
    with atomic(out) as scratch:
        onnx.save(whole, scratch)
    return out


def _front(description: Description) -> onnx.ModelProto:
    @tf.function(
        input_signature=[tf.TensorSpec([1, None, None, 3], tf.uint8, "photo")], autograph=False
    )
    def front(photo: tf.Tensor) -> tuple:
        pixels = tf.squeeze(photo, 0)
        sides = resize.sides_of(pixels)
        fitted, scale = resize.fit(pixels, sides, description.size)
        return resize.pad(fitted, description), scale, tf.cast(sides, tf.float32)

    return convert(front, ["pixels", "scale", "sides"])


def _back(description: Description) -> onnx.ModelProto:
    signature = [
        tf.TensorSpec([None, len(description.skeleton), 3], name="keypoints"),
        tf.TensorSpec([None], name="scores"),
    ]

    @tf.function(input_signature=signature, autograph=False)
    def back(keypoints: tf.Tensor, scores: tf.Tensor) -> list:
        return [tf.expand_dims(part, 0) for part in outputs.select(keypoints, scores, description)]

    return convert(back, [f"kept_{name}" for name in outputs.NAMES])
