"""The TensorFlow path: live Keras models, SavedModels and GPUs."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from keras_paf.description import Description
from keras_paf.errors import InputError
from keras_paf.graphs.network import frozen_network, live_network
from keras_paf.inference.saved_model_reader import read_network
from keras_paf.models import describe, load_model
from keras_paf.parser import parser_function


class TensorFlowEngine:
    precision = "float32"

    def __init__(self, network: Callable, description: Description, device: str | None) -> None:
        self.description = description
        self._network, self._parser, self._device = network, parser_function(description), device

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

    def network(self, pixels: np.ndarray) -> list[np.ndarray]:
        with tf.device(self._device):
            return [maps.numpy() for maps in self._network(tf.constant(pixels))]

    def parser(
        self, heatmaps: np.ndarray, pafs: np.ndarray, scale: np.ndarray, sides: np.ndarray
    ) -> list[np.ndarray]:
        with tf.device("cpu"):  # Its many small steps are slower on a GPU.
            return [result.numpy() for result in self._parser(heatmaps, pafs, scale, sides)]

    def one_core(self) -> AbstractContextManager:
        return nullcontext()  # TensorFlow shares one pool between all callers.
