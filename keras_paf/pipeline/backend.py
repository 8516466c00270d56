"""Importing this checks that Keras is there, on TensorFlow. What needs them imports it first."""

import importlib.util
import os

from keras_paf.core.errors import InputError


def _require_tensorflow(backend: str) -> None:
    if backend != "tensorflow":
        raise InputError(
            f"this needs Keras's TensorFlow backend, not {backend!r}; "
            "set KERAS_BACKEND=tensorflow before Keras is imported"
        )


if not all(map(importlib.util.find_spec, ("keras", "tensorflow"))):
    raise InputError(
        "this needs TensorFlow, which the small install lacks; in the clone of keras_paf, run "
        "pip install . or else use a model's .onnx file"
    )
# First without Keras, which would fail on a backend that is not installed.
_require_tensorflow(os.environ.get("KERAS_BACKEND") or "tensorflow")

import keras  # noqa: E402

_require_tensorflow(keras.backend.backend())
