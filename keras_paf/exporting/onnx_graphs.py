"""The network, the parser and the pipeline as ONNX graphs, through tf2onnx."""

from keras_paf.pipeline import backend  # noqa: F401

# isort: split
import functools
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import keras
import onnx
import onnxruntime
import tensorflow as tf

from keras_paf.core.description import Description, Limits
from keras_paf.core.outputs import BRANCHES, NETWORK, PARSER, REFINER, People
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.core.skeleton import Skeleton
from keras_paf.exporting.onnx_convert import convert
from keras_paf.exporting.onnx_refiner import refiner_graph
from keras_paf.inference.model_files import Kind, Source
from keras_paf.inference.onnx_engine import DESCRIPTION_KEY, PRECISION_KEY
from keras_paf.inference.onnx_file import CHECKED_COUNT
from keras_paf.models import describe
from keras_paf.models.freezing import frozen_network
from keras_paf.models.loading import open_network, open_refiner
from keras_paf.pipeline import chain, resize
from keras_paf.pipeline.parser import parser_function

LIMIT_TYPES = Limits(tf.int32, tf.float32, tf.int32)


def convert_file(path: Path, kind: str) -> dict[str, bytes]:
    """The parts of a .keras file, for `predict`. `kind` is NETWORK or REFINER."""
    if kind == REFINER:
        parts = {REFINER: refiner_graph(open_refiner(Source(Kind.KERAS, path)))}
    else:
        model = open_network(Source(Kind.KERAS, path))
        parts = {NETWORK: network_graph(model), PARSER: parser_graph(describe(model))}
    return {name: part.SerializeToString() for name, part in parts.items()}


def network_graph(model: keras.Model) -> onnx.ModelProto:
    graph = _simplify(convert(frozen_network(model), BRANCHES))
    onnx.helper.set_model_props(graph, {PRECISION_KEY: "float32"})
    return graph


def parser_graph(description: Description) -> onnx.ModelProto:
    parser = _parser(description.skeleton, description.stride, description.background)
    graph = onnx.load_from_string(parser)
    onnx.helper.set_model_props(graph, {DESCRIPTION_KEY: description.to_json()})
    return graph


@functools.lru_cache(maxsize=8)  # It takes seconds, and a training run asks several times.
def _parser(skeleton: Skeleton, stride: int, background: bool) -> bytes:
    """Its thresholds are inputs, so nothing else of a description is in it."""
    function = parser_function(Description(skeleton, stride=stride, background=background))
    return convert(function, ["keypoints", "scores", "overfull"]).SerializeToString()


def pipeline_graph(
    parts: Mapping[str, onnx.ModelProto],
    description: Description,
    refiner: RefinerDescription | None,
) -> onnx.ModelProto:
    """The pipeline with a placeholder for each part, and its limits as inputs.

    That way a part can be quantised on its own, and `predict` runs the graphs that are exported.
    """
    placeholders = {name: _placeholder(name, part) for name, part in parts.items()}

    def whole(pixels: tf.Tensor, *limits: tf.Tensor) -> list[tf.Tensor]:
        pipeline = chain.Pipeline(placeholders, description, refiner, Limits(*limits))
        photo = tf.squeeze(pixels, 0)
        people = pipeline.find_people(photo, resize.size_of(photo))
        batch = People(*(tf.expand_dims(output, 0) for output in people))
        # ONNX has no assertion. An index out of range stops the run, and the error names its node.
        checked = tf.gather(batch.num_people, batch.cut_off, name="more_people_than_the_limit")
        return [*batch, checked]

    limits = [tf.TensorSpec([], kind, name) for name, kind in LIMIT_TYPES._asdict().items()]
    function = tf.function(whole, input_signature=[chain.ONE_PHOTO, *limits], autograph=False)
    return convert(function, [*People._fields, CHECKED_COUNT])


def _placeholder(name: str, part: onnx.ModelProto) -> Callable:
    """A function that traces as one op with this part's outputs."""
    outputs = [value.type.tensor_type for value in part.graph.output]
    types = [onnx.helper.tensor_dtype_to_np_dtype(output.elem_type) for output in outputs]
    shapes = [[side.dim_value or None for side in output.shape.dim] for output in outputs]

    def call(*inputs: tf.Tensor) -> list[tf.Tensor]:
        results = tf.raw_ops.PyFunc(input=inputs, token=name, Tout=types)
        return list(map(tf.ensure_shape, results, shapes, strict=True))

    return call


def _simplify(model: onnx.ModelProto) -> onnx.ModelProto:
    """Apply ONNX Runtime's portable rewrites, such as moving padding into convolutions."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(Path(folder, "simplified.onnx"))
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        model.graph.CopyFrom(onnx.load(options.optimized_model_filepath).graph)
    return model
