"""The requests that the server runs before it takes traffic.

They are encoded here by field number, which spares every user the tensorflow-serving-api package.
"""

from pathlib import Path

import tensorflow as tf

FILE = Path("assets.extra", "tf_serving_warmup_requests")

PREDICTION_LOG_PREDICT_LOG = 6
PREDICT_LOG_REQUEST = 1
REQUEST_MODEL_SPEC, REQUEST_INPUTS = 1, 2
MODEL_SPEC_SIGNATURE_NAME = 3
MAP_KEY, MAP_VALUE = 1, 2


def write(version: Path, side: int) -> None:
    grey = tf.fill([side, side, 3], tf.constant(128, tf.uint8))
    files = [tf.io.encode_jpeg(grey).numpy(), tf.io.encode_png(grey).numpy()]
    # One value and a shape stand for the whole grey image.
    pixels = tf.make_tensor_proto(128, tf.uint8, [1, side, side, 3])
    with tf.io.TFRecordWriter(str(version / FILE)) as writer:
        writer.write(
            _log("serving_default", "images", tf.make_tensor_proto(files).SerializeToString())
        )
        writer.write(_log("pixels", "pixels", pixels.SerializeToString()))


def _log(signature: str, input_name: str, tensor: bytes) -> bytes:
    spec = _field(MODEL_SPEC_SIGNATURE_NAME, signature.encode())
    entry = _field(MAP_KEY, input_name.encode()) + _field(MAP_VALUE, tensor)
    request = _field(REQUEST_MODEL_SPEC, spec) + _field(REQUEST_INPUTS, entry)
    return _field(PREDICTION_LOG_PREDICT_LOG, _field(PREDICT_LOG_REQUEST, request))


def _field(number: int, content: bytes) -> bytes:
    """A length-delimited protobuf field."""
    head, length = [number << 3 | 2], len(content)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + content
