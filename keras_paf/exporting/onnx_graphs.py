"""The network and the parser as ONNX graphs, through tf2onnx."""

from keras_paf.pipeline import backend  # noqa: F401

# isort: split
import tempfile
from pathlib import Path

import keras
import onnx
import onnxruntime

from keras_paf.core.description import Description
from keras_paf.core.outputs import BRANCHES
from keras_paf.core.parts import NETWORK, PARSER, REFINER
from keras_paf.exporting.onnx_convert import convert
from keras_paf.exporting.onnx_refiner import refiner_parts
from keras_paf.inference.onnx_engine import DESCRIPTION_KEY, PRECISION_KEY
from keras_paf.models import describe
from keras_paf.models.freezing import frozen_network
from keras_paf.models.loading import open_network, open_refiner
from keras_paf.pipeline.parser import parser_function


def convert_file(path: Path, kind: str) -> dict[str, bytes]:
    """The parts of a .keras file, for `predict`. `kind` is NETWORK or REFINER."""
    if kind == REFINER:
        parts = refiner_parts(open_refiner(path))
    else:
        model = open_network(path)
        parts = {NETWORK: network_graph(model), PARSER: parser_graph(describe(model))}
    return {name: part.SerializeToString() for name, part in parts.items()}


def network_graph(model: keras.Model) -> onnx.ModelProto:
    graph = _simplify(convert(frozen_network(model), BRANCHES))
    onnx.helper.set_model_props(graph, {PRECISION_KEY: "float32"})
    return graph


def parser_graph(description: Description) -> onnx.ModelProto:
    graph = convert(parser_function(description), ["keypoints", "scores", "overfull"])
    onnx.helper.set_model_props(graph, {DESCRIPTION_KEY: description.to_json()})
    return graph


def _simplify(model: onnx.ModelProto) -> onnx.ModelProto:
    """Apply ONNX Runtime's portable rewrites, such as moving padding into convolutions."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(Path(folder, "simplified.onnx"))
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        model.graph.CopyFrom(onnx.load(options.optimized_model_filepath).graph)
    return model
