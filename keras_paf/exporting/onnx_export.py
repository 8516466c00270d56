"""Writes the ONNX file. The pipeline is converted around placeholders, which its parts replace.

That way a part can be quantised on its own, and `predict` runs the very graphs that are exported.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import keras
import onnx
import tensorflow as tf

from keras_paf.core.atomic import atomic
from keras_paf.core.description import Description
from keras_paf.core.files import PathLike
from keras_paf.core.parts import FRAMING, NETWORK, PARSER, REFINER
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.exporting.onnx_convert import convert
from keras_paf.exporting.onnx_graphs import network_graph, parser_graph
from keras_paf.exporting.onnx_refiner import refiner_parts
from keras_paf.exporting.quantize import quantize
from keras_paf.inference import bundled, dense_weights, onnx_file
from keras_paf.inference.onnx_engine import REFINER_DESCRIPTION_KEY
from keras_paf.inference.pairing import Model, require_shared_joints
from keras_paf.media.images import ImageLike
from keras_paf.models.loading import open_refiner
from keras_paf.pipeline import chain, resize

ONE_PHOTO = tf.TensorSpec([1, None, None, 3], tf.uint8, "pixels")


def write(
    model: keras.Model,
    description: Description,
    second_pass: Mapping[str, onnx.ModelProto],
    out: Path,
    calibrate: PathLike | Sequence[ImageLike] | None,
) -> Path:
    network = network_graph(model)
    if calibrate is not None:
        network = quantize(network, description, calibrate)
    parts = {NETWORK: network, PARSER: parser_graph(description), **second_pass}
    whole = onnx_file.inline(pipeline_graph(parts, description), parts)
    with atomic(out) as scratch:
        onnx.save(whole, scratch)
    return out


def second_pass_parts(refiner: Model, precision: str) -> dict[str, onnx.ModelProto]:
    """Those of a live refiner, of a file, or of the bundled one for None."""
    if refiner is not None:
        return refiner_parts(open_refiner(refiner), precision)
    parts = {name: onnx.load(path) for name, path in bundled.REFINER_PARTS.items()}
    if precision == "float32":
        dense_weights.to_float(parts[REFINER])
    return parts


def pipeline_graph(
    parts: Mapping[str, onnx.ModelProto], description: Description
) -> onnx.ModelProto:
    refiner = None
    if FRAMING in parts:
        metadata = {entry.key: entry.value for entry in parts[FRAMING].metadata_props}
        refiner = RefinerDescription.from_json(metadata[REFINER_DESCRIPTION_KEY])
        require_shared_joints(description.skeleton, refiner.skeleton)
    placeholders = {name: _placeholder(name, part) for name, part in parts.items()}
    pipeline = chain.Pipeline(placeholders, description, refiner)

    @tf.function(input_signature=[ONE_PHOTO], autograph=False)
    def whole(pixels: tf.Tensor) -> list[tf.Tensor]:
        photo = tf.squeeze(pixels, 0)
        people = pipeline.find_people(photo, resize.size_of(photo))
        return [tf.expand_dims(output, 0) for output in _outputs(people, description)]

    return convert(whole, chain.People._fields)


def _outputs(people: chain.People, description: Description) -> tuple[tf.Tensor, ...]:
    """With no `max_people`, nobody is cut off: past the limit, it fails as `predict` does."""
    if description.max_people:
        return people
    *rows, count, cut_off = people
    # ONNX has no assertion. An index out of range stops the run, and the error names its node.
    return *rows, tf.gather(tf.expand_dims(count, 0), cut_off, name="more_people_than_the_limit")


def _placeholder(name: str, part: onnx.ModelProto) -> Callable:
    """A function that traces as one op with this part's outputs."""
    outputs = [value.type.tensor_type for value in part.graph.output]
    types = [onnx.helper.tensor_dtype_to_np_dtype(output.elem_type) for output in outputs]
    shapes = [[side.dim_value or None for side in output.shape.dim] for output in outputs]

    def call(*inputs: tf.Tensor) -> list[tf.Tensor]:
        results = tf.raw_ops.PyFunc(input=inputs, token=name, Tout=types)
        return list(map(tf.ensure_shape, results, shapes))

    return call
