"""A TensorFlow function as an ONNX graph, through tf2onnx."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from keras_paf.core.errors import InputError, abbreviate
from keras_paf.inference.onnx_file import PLACEHOLDER, rename_edges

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
        flat,
        signature,
        opset=OPSET,
        custom_ops={PLACEHOLDER: "keras_paf"},
        custom_op_handlers={"UnsortedSegmentMin": (_segment_min, []), "Erfc": (_erfc, [])},
    )
    graph = model.graph
    # The converter only logs an op that it does not know, and leaves a file that can't be opened.
    ops = {node.op_type for node in graph.node if not node.domain}
    if unknown := sorted(op for op in ops if not onnx.defs.has(op)):
        raise InputError(f"the model uses {abbreviate(unknown)}, which ONNX lacks")
    names = {value.name: name for value, name in zip(graph.output, outputs, strict=False)}
    for value in (*graph.input, *graph.output, *graph.value_info):
        value.name = names.get(value.name, value.name)
    rename_edges(graph, names)
    return model


def _segment_min(graph: Any, node: Any, name: str, args: list) -> None:
    """The parser's minimum of int32 vectors as one scatter. The converter's own is far slower."""
    values, segments, count = node.input
    length = graph.make_node("Cast", [count], {"to": onnx.TensorProto.INT64}).output[0]
    one = graph.make_const(tf2onnx.utils.make_name("one"), np.ones(1, np.int64)).output[0]
    shape = graph.make_node("Reshape", [length, one]).output[0]
    highest = onnx.numpy_helper.from_array(np.array([np.iinfo(np.int32).max], np.int32))
    start = graph.make_node("ConstantOfShape", [shape], {"value": highest}).output[0]
    node.type = "ScatterElements"
    node.set_attr("reduction", "min")
    graph.replace_inputs(node, [start, segments, values])


def _erfc(graph: Any, node: Any, name: str, args: list) -> None:
    """GELU uses it, and ONNX has only erf."""
    one = graph.make_const(tf2onnx.utils.make_name("one"), np.float32(1)).output[0]
    erf = graph.make_node("Erf", node.input).output[0]
    node.type = "Sub"
    graph.replace_inputs(node, [one, erf])
