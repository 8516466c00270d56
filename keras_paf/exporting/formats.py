"""`export`: checks the options, and chooses the format by the output's name."""

import os
from collections.abc import Sequence
from pathlib import Path

from keras_paf.core.errors import InputError, require_positive
from keras_paf.core.files import PathLike, protect_inputs
from keras_paf.exporting import onnx_export, saved_model
from keras_paf.inference.engines import Model
from keras_paf.media.images import ImageLike
from keras_paf.models import describe, load_model

MAX_PIXELS = 64_000_000


def export(
    model: Model,
    out: PathLike,
    *,
    size: int | None = None,
    max_people: int | None = None,
    min_score: float | None = None,
    max_pixels: int | None = None,
    calibrate: PathLike | Sequence[ImageLike] | None = None,
) -> Path:
    """Write a model, with its resize and parser, as one graph.

    Args:
        model: A Keras model, a .keras file, or None for the bundled model.
        out: A name that ends in .onnx, or a serving folder, which gets its next version.
        size, max_people, min_score: As for `Predictor`. They are fixed in the graph.
        max_pixels: A SavedModel refuses a larger image before decoding it. 64 million by default.
        calibrate: Typical photos, as a folder or a list, for an 8-bit ONNX file.

    Returns:
        The .onnx file, or the new version's folder.

    Raises:
        InputError: The model, the output's name or an option can't be used.
    """
    out = Path(out)
    is_onnx = out.suffix.lower() == ".onnx"
    require_positive(max_pixels=max_pixels)
    if calibrate is not None and not is_onnx:
        raise InputError(f"{out}: only an .onnx export can be calibrated to 8 bits")
    if max_pixels is not None and is_onnx:
        raise InputError(f"{out}: an .onnx export decodes nothing, so it has no pixel limit")
    if not is_onnx and (out.is_file() or out.suffix.lower() in (".keras", ".h5", ".tflite", ".pb")):
        raise InputError(f"{out}: the output must be an .onnx file or a serving folder")

    if model is None or isinstance(model, str | os.PathLike):
        protect_inputs([model] if model else [], [out])
        model = load_model(model)
    description = describe(model).override(size=size, max_people=max_people, min_score=min_score)
    if is_onnx:
        return onnx_export.write(model, description, out, calibrate)
    return saved_model.write(model, description, out, max_pixels or MAX_PIXELS)
