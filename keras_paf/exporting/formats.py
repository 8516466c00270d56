"""`export`: checks the options, and chooses the format by the output's name."""

from collections.abc import Sequence
from pathlib import Path

import onnx

from keras_paf.core.errors import InputError, require_count
from keras_paf.core.files import PathLike
from keras_paf.core.overwriting import protect_inputs, require_replaceable
from keras_paf.core.suffixes import require_file_name, require_folder_name
from keras_paf.exporting import onnx_export
from keras_paf.inference import onnx_file
from keras_paf.inference.engines import Precision
from keras_paf.inference.model_files import (
    BUNDLED,
    BUNDLED_PARSER,
    Kind,
    Model,
    Refine,
    bundled_refiner_description,
    refined_skeleton,
    resolve,
)
from keras_paf.inference.onnx_engine import DESCRIPTION_KEY
from keras_paf.media.images import ImageLike

MAX_PIXELS = 64_000_000
LITERT_ROWS = 100
FILE_KINDS = {".onnx": "ONNX", ".tflite": "LiteRT"}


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
    precision: Precision | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a model, with its resize, its parser and its second pass, as one graph.

    Args:
        model: A Keras model, a .keras file, a run's folder, or None for the bundled model.
        out: A name that ends in .onnx or .tflite, or a serving folder, which gets a new version.
        refine, size, max_people, min_score: As for `Predictor`. They are fixed in the graph.
            A LiteRT file always has `max_people` rows, by default 100.
        max_pixels: A SavedModel refuses a larger image before decoding it. 64 million by default.
        calibrate: A folder or list of typical photos, to put an ONNX file's PAF network in 8 bits.
        precision: By default, an ONNX file's refiner is in 8 bits, and all else in float32.
            "int8" is for LiteRT files, and for the bundled model's ONNX file.
        overwrite: Replace a file that is not an earlier export.

    Returns:
        The file, or the new version's folder.

    Raises:
        InputError: The model, the output's name or an option can't be used.
    """
    out, choice = Path(out), resolve(model, refine)
    kind, is_bundled = FILE_KINDS.get(out.suffix.lower(), "SavedModel"), choice.network == BUNDLED
    _check_options(out, kind, max_pixels, calibrate is not None, precision, is_bundled)
    if choice.refiner and choice.refiner.kind is Kind.ONNX:
        raise InputError(
            f"{choice.refiner.value}: an export holds only a .keras refiner. A published model is "
            "for predict, track and evaluate"
        )
    sources = filter(None, (choice.network, choice.refiner))
    protect_inputs([one.value for one in sources if isinstance(one.value, Path)], [out])
    require_replaceable(
        out, overwrite, _is_litert_export if kind == "LiteRT" else onnx_file.is_export
    )

    # The bundled files are ONNX already, and None stands for them. All else needs TensorFlow.
    network = refiner = None
    if is_bundled and kind == "ONNX":
        description = onnx_file.description_of(onnx.load(BUNDLED_PARSER))
    else:
        from keras_paf.models import describe, loading

        network = loading.open_network(choice.network)
        description = describe(network)
    source = choice.refiner_after(description)
    its_description = bundled_refiner_description() if source else None
    if source and (source != BUNDLED or kind != "ONNX"):
        from keras_paf.models import loading, refiner_layers

        refiner = loading.open_refiner(source)
        its_description = refiner_layers.describe_refiner(refiner)
    if its_description:
        joints = refined_skeleton(description.skeleton, its_description.skeleton, choice.is_named)
        if joints != description.skeleton:
            description = description.override(reported=joints)
    if kind == "LiteRT" and max_people is None:
        max_people = description.max_people or LITERT_ROWS
    description = description.override(size=size, max_people=max_people, min_score=min_score)
    description = description.with_refining(by_default=False)  # An export brings its own refiner.
    if kind == "ONNX":
        return onnx_export.write(
            out, network, description, refiner, its_description, precision, calibrate
        )

    from keras_paf.exporting import litert, saved_model
    from keras_paf.models.freezing import frozen_pipeline

    pipeline = frozen_pipeline(network, description, refiner)
    if kind == "LiteRT":
        return litert.write(out, pipeline, precision or "float32")
    return saved_model.write(out, pipeline, max_pixels or MAX_PIXELS)


def _check_options(
    out: Path,
    kind: str,
    max_pixels: int | None,
    calibrated: bool,
    precision: object,
    is_bundled: bool,
) -> None:
    require_count(max_pixels=max_pixels)
    if precision not in (None, "float32", "int8"):
        raise InputError(f"precision must be 'float32' or 'int8', not {precision!r}")
    if calibrated and (kind != "ONNX" or precision):
        raise InputError(
            f"{out}: only an .onnx export is calibrated, and it then takes no precision"
        )
    if precision == "int8" and kind != "LiteRT" and not (kind == "ONNX" and is_bundled):
        raise InputError(f"{out}: for 8 bits, export a .tflite file, or calibrate an .onnx one")
    if max_pixels is not None and kind != "SavedModel":
        raise InputError(f"{out}: it decodes nothing, so it has no pixel limit")
    if kind == "SavedModel":
        require_folder_name(out, "an .onnx or .tflite file, or a serving folder")
    else:
        require_file_name(out, out.suffix.lower())


def _is_litert_export(path: Path) -> bool:
    content = path.read_bytes()
    return content[4:8] == b"TFL3" and DESCRIPTION_KEY.encode() in content
