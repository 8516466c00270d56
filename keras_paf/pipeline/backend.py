"""Importing this checks that Keras runs on TensorFlow. Whatever needs Keras imports it first."""

import os

from keras_paf.core.errors import InputError


def _require_tensorflow(backend: str) -> None:
    if backend != "tensorflow":
        raise InputError(
            f"this needs Keras's TensorFlow backend, not {backend!r}; "
            "set KERAS_BACKEND=tensorflow before Keras is imported"
        )


# First without Keras, which would fail on a backend that is not installed.
_require_tensorflow(os.environ.get("KERAS_BACKEND") or "tensorflow")

import keras  # noqa: E402

_require_tensorflow(keras.backend.backend())
