"""The TensorFlow path: live Keras models, SavedModels and GPUs."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from keras_paf.core.description import Description
from keras_paf.core.errors import InputError
from keras_paf.core.parts import NETWORK, PARSER
from keras_paf.exporting.saved_model_reader import read_network
from keras_paf.models import describe, load_model
from keras_paf.models.freezing import frozen_network, live_network
from keras_paf.pipeline.parser import parser_function


class TensorFlowEngine:
    precision = "float32"

    def __init__(self, network: Callable, description: Description, device: str | None) -> None:
        self.description = description
        self._parts = {NETWORK: network, PARSER: parser_function(description)}
        self._device = device

    @classmethod
    def load(cls, model: keras.Model | Path | None, device: str) -> "TensorFlowEngine":
        if device == "gpu" and not tf.config.list_logical_devices("GPU"):
            raise InputError("TensorFlow sees no GPU; pip install 'tensorflow[and-cuda]'")
        if isinstance(model, Path) and model.is_dir():
            return cls(*read_network(model), device)
        if isinstance(model, Path | None):
            model = load_model(model)
            return cls(frozen_network(model), describe(model), device)
        # A live model runs where its weights are, and its results follow further training.
        return cls(live_network(model), describe(model), device=None)

    def run(self, part: str, *inputs: np.ndarray) -> list[np.ndarray]:
        # The parser's many small steps are slower on a GPU.
        with tf.device(self._device if part == NETWORK else "cpu"):
            return [output.numpy() for output in self._parts[part](*map(tf.constant, inputs))]

    def one_core(self) -> AbstractContextManager:
        return nullcontext()  # TensorFlow shares one pool between all callers.
