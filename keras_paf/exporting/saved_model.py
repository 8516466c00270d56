"""Writes the SavedModel that tensorflow_model_server loads."""

from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from keras_paf.core.atomic import scratch_in
from keras_paf.core.errors import InputError, error_context
from keras_paf.core.files import serving_versions
from keras_paf.core.outputs import BRANCHES, NETWORK, REFINER, People
from keras_paf.exporting.saved_model_reader import DESCRIPTION_FILE, REFINER_DESCRIPTION_FILE
from keras_paf.pipeline import chain, decode, resize
from keras_paf.pipeline.chain import PIXELS

IMAGES = tf.TensorSpec([None], tf.string, name="images")
PHOTOS_AT_ONCE = 4

WARMUP_FILE = Path("assets.extra", "tf_serving_warmup_requests")

PREDICTION_LOG_PREDICT_LOG = 6
PREDICT_LOG_REQUEST = 1
REQUEST_MODEL_SPEC, REQUEST_INPUTS = 1, 2
MODEL_SPEC_SIGNATURE_NAME = 3
MAP_KEY, MAP_VALUE = 1, 2


def write(folder: Path, pipeline: chain.Pipeline, max_pixels: int) -> Path:
    if (folder / "saved_model.pb").exists():
        raise InputError(f"{folder}: it is one version; name the serving folder above it")
    module, description = Served(pipeline, max_pixels), pipeline.description
    signatures = {
        "serving_default": module.from_files,
        "pixels": module.from_pixels,
        "maps": module.maps,
        "skeleton": module.skeleton,
    }
    with error_context(folder, tf.errors.OpError), scratch_in(folder, folder) as scratch:
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(module, str(scratch), signatures, options)
        (scratch / DESCRIPTION_FILE).parent.mkdir()
        (scratch / DESCRIPTION_FILE).write_text(description.to_json())
        if pipeline.refiner:
            (scratch / REFINER_DESCRIPTION_FILE).write_text(pipeline.refiner.to_json())
        _write_warmup(scratch, min(description.size, int(max_pixels**0.5)))
        return _publish(scratch, folder)


def _publish(scratch: Path, folder: Path) -> Path:
    """Rename to the next version. If another export takes that first, try the one after."""
    while True:
        version = folder / str(max(serving_versions(folder), default=0) + 1)
        try:
            return scratch.rename(version)
        except OSError:
            if not version.exists():
                raise


class Served(tf.Module):
    """The signatures. All call the same functions, so the weights are stored once."""

    def __init__(self, pipeline: chain.Pipeline, max_pixels: int) -> None:
        super().__init__()
        # `saved_model_reader` finds the two networks by these attributes' names.
        self.network, self.refiner = pipeline.parts[NETWORK], pipeline.parts.get(REFINER)
        self._pipeline, self._description = pipeline, pipeline.description
        self._max_pixels = max_pixels

    @tf.function(input_signature=[IMAGES], autograph=False)
    def from_files(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        size = self._pipeline.least_decoded
        return self._people(
            images, lambda file: decode.decode_upright(file, size, self._max_pixels)
        )

    @tf.function(input_signature=[PIXELS], autograph=False)
    def from_pixels(self, pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        return self._people(pixels, self._with_size)

    @tf.function(input_signature=[PIXELS], autograph=False)
    def maps(self, pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        def one(photo: tf.Tensor) -> list[tf.Tensor]:
            maps, scale = self._pipeline.find_maps(*self._with_size(photo))
            return [maps.heatmaps[0], maps.pafs[0], scale * self._description.stride]

        results = tf.map_fn(one, pixels, fn_output_signature=[tf.float32] * 3)
        return dict(zip((*BRANCHES, "cell_size"), results, strict=True))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32, name="unused")], autograph=False)
    def skeleton(self, unused: tf.Tensor) -> dict[str, tf.Tensor]:
        """The skeleton's JSON for each row. The server refuses a request with no input."""
        text = tf.constant(self._description.output_skeleton.to_json())
        return {"skeleton": tf.fill(tf.shape(unused), text)}

    def _with_size(self, pixels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return pixels, decode.checked_size(resize.size_of(pixels), self._max_pixels)

    def _people(self, batch: tf.Tensor, read: Callable) -> dict[str, tf.Tensor]:
        """Each photo goes through alone, so its people don't depend on its batch."""

        def one(item: tf.Tensor) -> People:
            people = self._pipeline.find_people(*read(item))
            return chain.padded(people, self._description.people_limit)

        types = People(tf.float32, tf.float32, tf.float32, tf.int32, tf.int32)
        people = tf.map_fn(
            one, batch, fn_output_signature=types, parallel_iterations=PHOTOS_AT_ONCE
        )
        # JSON can't show the shape of an empty array.
        most = tf.maximum(tf.reduce_max(people.num_people), 1)
        return people.with_rows(lambda rows: rows[:, :most])._asdict()


def _write_warmup(version: Path, side: int) -> None:
    """The requests that the server runs before it takes traffic.

    They are encoded by field number, which spares every user the tensorflow-serving-api package.
    """
    grey = tf.fill([side, side, 3], tf.constant(128, tf.uint8))
    files = [tf.io.encode_jpeg(grey).numpy(), tf.io.encode_png(grey).numpy()]
    # One value and a shape stand for the whole grey image.
    pixels = tf.make_tensor_proto(128, tf.uint8, [1, side, side, 3])
    with tf.io.TFRecordWriter(str(version / WARMUP_FILE)) as writer:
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
