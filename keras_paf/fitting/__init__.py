"""A whole training run: defaults from the labels, validation, checkpoints and resuming."""

from keras_paf.pipeline import backend  # noqa: F401

# isort: split
from keras_paf.fitting.callbacks import AveragePrecision, StopOnNaN
from keras_paf.fitting.run import train
from keras_paf.fitting.settings import TrainSettings

__all__ = ["AveragePrecision", "StopOnNaN", "TrainSettings", "train"]
