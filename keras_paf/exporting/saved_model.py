"""Writes the SavedModel that tensorflow_model_server loads."""

from collections.abc import Callable
from pathlib import Path

import keras
import tensorflow as tf

from keras_paf.description import Description
from keras_paf.errors import InputError
from keras_paf.exporting import warmup
from keras_paf.files import atomic, version_numbers
from keras_paf.graphs import decode, outputs, resize
from keras_paf.graphs.network import PIXELS, frozen_network
from keras_paf.inference.saved_model_reader import DESCRIPTION_FILE
from keras_paf.parser import parser_function

IMAGES = tf.TensorSpec([None], tf.string, name="images")
PHOTOS_AT_ONCE = 4


def write(model: keras.Model, description: Description, folder: Path, max_pixels: int) -> Path:
    if (folder / "saved_model.pb").exists():
        raise InputError(f"{folder}: it is one version; name the serving folder above it")
    module = Served(model, description, max_pixels)
    signatures = {
        "serving_default": module.from_files,
        "pixels": module.from_pixels,
        "maps": module.maps,
        "skeleton": module.skeleton,
    }
    version = folder / str(max(version_numbers(folder), default=0) + 1)
    with atomic(version) as scratch:
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(module, str(scratch), signatures, options)
        (scratch / DESCRIPTION_FILE).parent.mkdir()
        (scratch / DESCRIPTION_FILE).write_text(description.to_json())
        warmup.write(scratch, min(description.size, int(max_pixels**0.5)))
    return version


class Served(tf.Module):
    """The signatures. All call one network function, so the weights are stored once."""

    def __init__(self, model: keras.Model, description: Description, max_pixels: int) -> None:
        super().__init__()
        self.network = frozen_network(model)
        self._parser = parser_function(description)
        self._description, self._max_pixels = description, max_pixels

    @tf.function(input_signature=[IMAGES], autograph=False)
    def from_files(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        size = self._description.size
        return self._people(
            images, lambda file: decode.decode_upright(file, size, self._max_pixels)
        )

    @tf.function(input_signature=[PIXELS], autograph=False)
    def from_pixels(self, pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        return self._people(pixels, self._with_sides)

    @tf.function(input_signature=[PIXELS], autograph=False)
    def maps(self, pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        def one(photo: tf.Tensor) -> list[tf.Tensor]:
            heatmaps, pafs, scale = self._run(*self._with_sides(photo))
            return [heatmaps[0], pafs[0], scale * self._description.stride]

        results = tf.map_fn(one, pixels, fn_output_signature=[tf.float32] * 3)
        return dict(zip(("heatmaps", "pafs", "cell_size"), results, strict=True))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32, name="unused")], autograph=False)
    def skeleton(self, unused: tf.Tensor) -> dict[str, tf.Tensor]:
        """The skeleton's JSON for each row. The server refuses a request with no input."""
        text = tf.constant(self._description.skeleton.to_json())
        return {"skeleton": tf.fill(tf.shape(unused), text)}

    def _with_sides(self, pixels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return pixels, decode.checked_sides(resize.sides_of(pixels), self._max_pixels)

    def _run(self, pixels: tf.Tensor, sides: tf.Tensor) -> tuple[tf.Tensor, ...]:
        fitted, scale = resize.fit(pixels, sides, self._description.size)
        return *self.network(resize.pad(fitted, self._description)), scale

    def _people(self, batch: tf.Tensor, read: Callable) -> dict[str, tf.Tensor]:
        """Each photo goes through alone, so its people don't depend on its batch."""
        description = self._description

        def one(item: tf.Tensor) -> list[tf.Tensor]:
            pixels, sides = read(item)
            keypoints, scores = self._parser(*self._run(pixels, sides), tf.cast(sides, tf.float32))
            *people, count = outputs.select(keypoints, scores, description)
            spare = [[0, description.max_people - count]]
            return [tf.pad(part, spare + [[0, 0]] * (part.shape.rank - 1)) for part in people] + [
                count
            ]

        types = [tf.float32] * len(outputs.PER_PERSON) + [tf.int32]
        *people, counts = tf.map_fn(
            one, batch, fn_output_signature=types, parallel_iterations=PHOTOS_AT_ONCE
        )
        most = tf.maximum(tf.reduce_max(counts), 1)  # JSON can't show the shape of an empty array.
        return dict(zip(outputs.NAMES, [*(part[:, :most] for part in people), counts], strict=True))
