"""Writes the LiteRT file: builtin ops only, with the ONNX file's input and outputs."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools import flatbuffer_utils

from keras_paf.core.atomic import atomic
from keras_paf.core.outputs import People
from keras_paf.inference.onnx_engine import DESCRIPTION_KEY
from keras_paf.pipeline import resize
from keras_paf.pipeline.chain import ONE_PHOTO, Pipeline, padded


def write(out: Path, pipeline: Pipeline, precision: str) -> Path:
    rows, joints = pipeline.description.people_limit, len(pipeline.description.output_skeleton)
    shapes = People([rows, joints, 3], [rows], [rows, 4], [], [])

    @tf.function(input_signature=[ONE_PHOTO], autograph=False)
    def whole(pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        photo = tf.squeeze(pixels, 0)
        people = pipeline.find_people(photo, resize.size_of(photo))
        # LiteRT takes what follows from a shape alone for a constant, and CompiledModel then
        # returns the previous photo's. A comparison hides where the count came from.
        count = tf.reduce_sum(tf.cast(tf.range(rows) < people.num_people, tf.int32))
        people = people._replace(num_people=count)
        # CompiledModel allocates the outputs before it runs, so their shapes must be constants.
        outputs = zip(People._fields, padded(people, rows), shapes, strict=True)
        return {name: tf.reshape(output, [1, *shape]) for name, output, shape in outputs}

    holder = tf.Module()
    holder.whole = whole
    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [whole.get_concrete_function()], holder
    )
    if precision == "int8":  # Of the weights. Activations are scaled as they come.
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    model = flatbuffer_utils.convert_bytearray_to_object(converter.convert())
    _add_metadata(model, DESCRIPTION_KEY, pipeline.description.to_json())
    with atomic(out) as scratch:
        scratch.write_bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    return out


def _add_metadata(model: schema.ModelT, name: str, text: str) -> None:
    buffer, entry = schema.BufferT(), schema.MetadataT()
    buffer.data = np.frombuffer(text.encode(), np.uint8)
    entry.name, entry.buffer = name, len(model.buffers)
    model.buffers.append(buffer)
    model.metadata = [*(model.metadata or []), entry]
