"""Which engine runs which kind of model."""

import functools
import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from keras_paf import bundled
from keras_paf.description import Description
from keras_paf.errors import InputError, blame
from keras_paf.files import version_numbers
from keras_paf.inference import cache
from keras_paf.inference.onnx_engine import OnnxEngine

Model = Any  # None, a path or a keras.Model, which can't be named without importing Keras.


class Engine(Protocol):
    """A network and its parser, as two functions on NumPy arrays."""

    description: Description
    precision: str

    def network(self, pixels: np.ndarray) -> list[np.ndarray]:
        """See `graphs.network.frozen_network`."""

    def parser(
        self, heatmaps: np.ndarray, pafs: np.ndarray, scale: np.ndarray, sides: np.ndarray
    ) -> list[np.ndarray]:
        """See `parser.parser_function`."""

    def one_core(self) -> AbstractContextManager:
        """Within this, the calling thread's work should leave the other cores alone."""


def load_engine(model: Model, device: str, precision: str | None) -> Engine:
    if device not in ("cpu", "gpu"):
        raise InputError(f"device must be 'cpu' or 'gpu', not {device!r}")
    if precision not in (None, *bundled.NETWORKS):
        raise InputError(f"precision must be 'float32' or 'int8', not {precision!r}")
    revision = None
    if isinstance(model, str | os.PathLike):
        with blame(model):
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
        with blame(model, Exception):  # ONNX Runtime's errors share no other base.
            return OnnxEngine(*split(model))
    if device == "cpu" and model is None:
        return OnnxEngine(bundled.NETWORKS[str(precision)], bundled.PARSER)
    if device == "cpu" and isinstance(model, Path) and model.is_file():
        return OnnxEngine(*cache.converted(model))

    from keras_paf.inference.tensorflow_engine import TensorFlowEngine

    return TensorFlowEngine.load(model, device)
