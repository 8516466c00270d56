"""Writes the ONNX file. The pipeline is converted around placeholders, which its parts replace.

That way a part can be quantised on its own, and `predict` runs the very graphs that are exported.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import keras
import onnx
import tensorflow as tf

from keras_paf.core.description import Description
from keras_paf.core.files import PathLike, atomic
from keras_paf.core.parts import NETWORK, PARSER
from keras_paf.exporting.onnx_graphs import convert, network_graph, parser_graph
from keras_paf.exporting.quantize import quantize
from keras_paf.inference import onnx_file
from keras_paf.media.images import ImageLike
from keras_paf.pipeline import chain, resize

ONE_PHOTO = tf.TensorSpec([1, None, None, 3], tf.uint8, "pixels")


def write(
    model: keras.Model,
    description: Description,
    out: Path,
    calibrate: PathLike | Sequence[ImageLike] | None,
) -> Path:
    network = network_graph(model)
    if calibrate is not None:
        network = quantize(network, description, calibrate)
    parts = {NETWORK: network, PARSER: parser_graph(description)}
    whole = onnx_file.inline(pipeline_graph(parts, description), parts)
    with atomic(out) as scratch:
        onnx.save(whole, scratch)
    return out


def pipeline_graph(
    parts: Mapping[str, onnx.ModelProto], description: Description
) -> onnx.ModelProto:
    placeholders = {name: _placeholder(name, part) for name, part in parts.items()}

    @tf.function(input_signature=[ONE_PHOTO], autograph=False)
    def pipeline(pixels: tf.Tensor) -> list[tf.Tensor]:
        photo = tf.squeeze(pixels, 0)
        people = chain.find_people(photo, resize.size_of(photo), placeholders, description)
        return [tf.expand_dims(output, 0) for output in people]

    return convert(pipeline, chain.People._fields)


def _placeholder(name: str, part: onnx.ModelProto) -> Callable:
    """A function that traces as one op with this part's outputs."""
    outputs = [value.type.tensor_type for value in part.graph.output]
    types = [onnx.helper.tensor_dtype_to_np_dtype(output.elem_type) for output in outputs]
    shapes = [[side.dim_value or None for side in output.shape.dim] for output in outputs]

    def call(*inputs: tf.Tensor) -> list[tf.Tensor]:
        results = tf.raw_ops.PyFunc(input=inputs, token=name, Tout=types)
        return list(map(tf.ensure_shape, results, shapes))

    return call
