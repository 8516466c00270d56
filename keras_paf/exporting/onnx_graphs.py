"""The network and the parser as ONNX graphs, through tf2onnx."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import onnx
import onnxruntime
import tf2onnx

from keras_paf.core.description import Description
from keras_paf.core.outputs import BRANCHES
from keras_paf.core.parts import NETWORK, PARSER
from keras_paf.inference.onnx_engine import DESCRIPTION_KEY, PRECISION_KEY
from keras_paf.inference.onnx_file import PLACEHOLDER
from keras_paf.models import describe, load_model
from keras_paf.models.freezing import frozen_network
from keras_paf.pipeline.parser import parser_function

OPSET = 18  # The first with scatter by minimum, which the parser's grouping needs.


def convert_file(path: Path) -> dict[str, bytes]:
    """The parts of a .keras file, for `predict`."""
    model = load_model(path)
    parts = {NETWORK: network_graph(model), PARSER: parser_graph(describe(model))}
    return {name: part.SerializeToString() for name, part in parts.items()}


def network_graph(model: keras.Model) -> onnx.ModelProto:
    graph = _simplify(convert(frozen_network(model), BRANCHES))
    onnx.helper.set_model_props(graph, {PRECISION_KEY: "float32"})
    return graph


def parser_graph(description: Description) -> onnx.ModelProto:
    graph = convert(parser_function(description), ["keypoints", "scores"])
    onnx.helper.set_model_props(graph, {DESCRIPTION_KEY: description.to_json()})
    return graph


def convert(function: Any, outputs: Sequence[str]) -> onnx.ModelProto:
    """Convert a tf.function that has an input signature, and name its outputs."""
    model, _ = tf2onnx.convert.from_function(
        function, function.input_signature, opset=OPSET, custom_ops={PLACEHOLDER: "keras_paf"}
    )
    rename(
        model, {value.name: name for value, name in zip(model.graph.output, outputs, strict=True)}
    )
    return model


def rename(model: onnx.ModelProto, names: dict[str, str]) -> None:
    graph = model.graph
    for value in (*graph.input, *graph.output, *graph.value_info):
        value.name = names.get(value.name, value.name)
    for node in graph.node:
        for edges in (node.input, node.output):
            edges[:] = [names.get(edge, edge) for edge in edges]


def _simplify(model: onnx.ModelProto) -> onnx.ModelProto:
    """Apply ONNX Runtime's portable rewrites, such as moving padding into convolutions."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(Path(folder, "simplified.onnx"))
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        model.graph.CopyFrom(onnx.load(options.optimized_model_filepath).graph)
    return model
