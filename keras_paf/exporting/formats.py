"""`export`: checks the options, and chooses the format by the output's name."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from keras_paf.core.errors import InputError, require_count
from keras_paf.core.files import PathLike
from keras_paf.core.overwriting import protect_inputs, require_replaceable
from keras_paf.exporting import onnx_export, saved_model
from keras_paf.inference import onnx_file
from keras_paf.inference.pairing import Model, Refine, from_run_folder, is_refined
from keras_paf.media.images import ImageLike
from keras_paf.models import describe
from keras_paf.models.loading import open_network, open_refiner

MAX_PIXELS = 64_000_000


def export(
    model: Model,
    out: PathLike,
    *,
    refine: Refine = None,
    size: int | None = None,
    max_people: int | None = None,
    min_score: float | None = None,
    max_pixels: int | None = None,
    calibrate: PathLike | Sequence[ImageLike] | None = None,
    precision: Literal["float32"] | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a model, with its resize, its parser and its second pass, as one graph.

    Args:
        model: A Keras model, a .keras file, a run's folder, or None for the bundled model.
        out: A name that ends in .onnx, or a serving folder, which gets its next version.
        refine, size, max_people, min_score: As for `Predictor`. They are fixed in the graph.
        max_pixels: A SavedModel refuses a larger image before decoding it. 64 million by default.
        calibrate: A folder or list of typical photos, to put an ONNX file's PAF network in 8 bits.
        precision: "float32" keeps an ONNX file's refiner from being stored in 8 bits.
        overwrite: Replace a file that is not an earlier export.

    Returns:
        The .onnx file, or the new version's folder.

    Raises:
        InputError: The model, the output's name or an option can't be used.
    """
    out = Path(out)
    is_onnx = out.suffix.lower() == ".onnx"
    require_count(max_pixels=max_pixels)
    if calibrate is not None and not is_onnx:
        raise InputError(f"{out}: only an .onnx export can be calibrated to 8 bits")
    if precision not in (None, "float32") or (precision and calibrate is not None):
        raise InputError("precision can only be 'float32', and not along with calibrate")
    if max_pixels is not None and is_onnx:
        raise InputError(f"{out}: an .onnx export decodes nothing, so it has no pixel limit")
    if not is_onnx and (out.is_file() or out.suffix.lower() in (".keras", ".h5", ".tflite", ".pb")):
        raise InputError(f"{out}: the output must be an .onnx file or a serving folder")

    model, refine = from_run_folder(model, refine)
    protect_inputs([one for one in (model, refine) if isinstance(one, str | os.PathLike)], [out])
    require_replaceable(out, onnx_file.is_export, overwrite)
    network = open_network(model)
    refined = is_refined(refine, describe(network))
    refiner = None if isinstance(refine, bool) else refine
    description = describe(network).override(size=size, max_people=max_people, min_score=min_score)
    description = description.with_refining(by_default=False)  # An export brings its own refiner.
    if is_onnx:
        parts = onnx_export.second_pass_parts(refiner, precision or "int8") if refined else {}
        return onnx_export.write(network, description, parts, out, calibrate)
    refiner = open_refiner(refiner) if refined else None
    return saved_model.write(network, description, refiner, out, max_pixels or MAX_PIXELS)
