"""A TensorFlow function as an ONNX graph, through tf2onnx."""

import logging
from collections.abc import Sequence
from typing import Any

import onnx
import tensorflow as tf
import tf2onnx

from keras_paf.inference.onnx_file import PLACEHOLDER

OPSET = 18  # The first with scatter by minimum, which the parser's grouping needs.

# It would warn of each placeholder that it can't infer its shape, which the next op states.
logging.getLogger("tf2onnx.shape_inference").setLevel(logging.ERROR)


def convert(function: Any, outputs: Sequence[str] = ()) -> onnx.ModelProto:
    """Convert a tf.function that has an input signature, and name its outputs if asked."""
    signature = function.input_signature
    # The converter takes a result's field names for its outputs', which may clash with inputs'.
    flat = tf.function(
        lambda *inputs: tf.nest.flatten(function.python_function(*inputs)),
        signature,
        autograph=False,
    )
    model, _ = tf2onnx.convert.from_function(
        flat, signature, opset=OPSET, custom_ops={PLACEHOLDER: "keras_paf"}
    )
    graph = model.graph
    names = {value.name: name for value, name in zip(graph.output, outputs, strict=False)}
    for value in (*graph.input, *graph.output, *graph.value_info):
        value.name = names.get(value.name, value.name)
    for node in graph.node:
        for edges in (node.input, node.output):
            edges[:] = [names.get(edge, edge) for edge in edges]
    return model
