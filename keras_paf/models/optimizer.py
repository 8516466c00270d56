"""The refiner's optimiser. Its module and registered name are part of the checkpoint format."""

import re
from typing import Any

import keras

from keras_paf.models.transformer import DEPTH

HEAD_FACTOR, BLOCK_DECAY = 8.0, 0.88  # The head learns faster, and each earlier block slower.


@keras.saving.register_keras_serializable("keras_paf")
class LayerwiseAdamW(keras.optimizers.AdamW):
    """AdamW with a rate for each of a refiner's layers."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        path = self._trainable_variables[self._get_variable_index(variable)].path
        factor = HEAD_FACTOR if "head_" in path else 1.0
        if block := re.search(r"block(\d+)_", path):
            factor = BLOCK_DECAY ** (DEPTH - 1 - int(block[1]))
        super().update_step(gradient, variable, factor * learning_rate)
