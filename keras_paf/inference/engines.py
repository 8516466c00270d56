"""Which engine runs which kind of model."""

import functools
import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

import numpy as np

from keras_paf.core.description import Description
from keras_paf.core.errors import InputError, error_context
from keras_paf.core.files import PathLike, version_numbers
from keras_paf.core.parts import NETWORK, PARSER
from keras_paf.inference import bundled, cache
from keras_paf.inference.onnx_engine import OnnxEngine

if TYPE_CHECKING:
    import keras

Model: TypeAlias = "PathLike | keras.Model | None"
Device = Literal["cpu", "gpu"]
Precision = Literal["float32", "int8"]


class Engine(Protocol):
    """Runs the parts of the pipeline on NumPy arrays."""

    description: Description
    precision: str

    def run(self, part: str, *inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs of one of `core.parts`."""

    def one_core(self) -> AbstractContextManager:
        """Within this, the calling thread's work should leave the other cores alone."""


def load_engine(model: Model, device: str, precision: str | None) -> Engine:
    if device not in ("cpu", "gpu"):
        raise InputError(f"device must be 'cpu' or 'gpu', not {device!r}")
    if precision not in (None, *bundled.NETWORKS):
        raise InputError(f"precision must be 'float32' or 'int8', not {precision!r}")
    revision = None
    if isinstance(model, str | os.PathLike):
        with error_context(model):
            model = latest_version(Path(model).absolute())
            status = model.stat()
        revision = status.st_ino, status.st_mtime_ns, status.st_size
    elif model is None and device == "cpu":
        precision = precision or "int8"
    engine = _load(model, revision, device, precision if model is None else None)
    if precision not in (None, engine.precision):
        raise InputError(
            f"this model runs in {engine.precision} on the {device}, not in {precision}; "
            "`keras-paf export OUT.onnx` makes float32, or int8 when given --calibrate"
        )
    return engine


def latest_version(path: Path) -> Path:
    """The newest SavedModel of a serving folder, or else the path itself."""
    numbers = version_numbers(path)
    return path / str(max(numbers)) if numbers else path


@functools.lru_cache(maxsize=4)
def _load(model: Model, revision: object, device: str, precision: str | None) -> Engine:
    """`revision` is only for the cache, so that a file that has changed is read again."""
    if isinstance(model, Path) and model.suffix.lower() == ".onnx":
        from keras_paf.inference.onnx_file import split

        if device == "gpu":
            raise InputError(f"{model}: ONNX files run on the CPU; use the .keras file on a GPU")
        with error_context(model, Exception):  # ONNX Runtime's errors share no other base.
            return OnnxEngine(split(model))
    if device == "cpu" and model is None:
        return OnnxEngine({NETWORK: bundled.NETWORKS[str(precision)], PARSER: bundled.PARSER})
    if device == "cpu" and isinstance(model, Path) and model.is_file():
        return OnnxEngine(cache.converted(model))

    from keras_paf.exporting.tensorflow_engine import TensorFlowEngine

    return TensorFlowEngine.load(model, device)
