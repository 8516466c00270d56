"""The `fit` that both networks of a run go through: validation, logs, checkpoints and resuming."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import keras
import tensorflow as tf

from keras_paf.fitting.callbacks import AveragePrecision, StopOnNaN
from keras_paf.fitting.folder import RunFolder
from keras_paf.fitting.settings import TrainSettings


def fit_in_folder(
    folder: RunFolder,
    new_model: Callable[[], keras.Model],
    batches: Callable[[keras.Model, int], tf.data.Dataset],
    validation: AveragePrecision,
    logs: Path,
    settings: TrainSettings,
    verbose: bool,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> None:
    """Run the epochs that the folder lacks.

    Args:
        new_model: Gives the compiled model, if there is no checkpoint.
        batches: Gives endless batches for a model and a seed.
        callbacks: The user's. They see each epoch's validation scores.
    """
    done = len(folder.history)
    if done >= settings.epochs:
        return
    keras.utils.set_random_seed(settings.seed)
    with _strategy().scope():
        model = folder.resumed_model() or new_model()
    if verbose and done:
        print(f"Resuming after step {int(model.optimizer.iterations)}.")
    tensorboard = keras.callbacks.TensorBoard(logs, write_graph=False)
    model.fit(
        batches(model, settings.seed + done),  # A resumed run should not see its first ones again.
        epochs=settings.epochs,
        initial_epoch=done,
        steps_per_epoch=settings.steps_per_epoch,
        callbacks=[StopOnNaN(), validation, *callbacks, tensorboard, folder],
        shuffle=False,
        verbose=_verbosity(verbose),
    )


def _strategy() -> tf.distribute.Strategy:
    several_gpus = len(tf.config.list_logical_devices("GPU")) > 1
    if several_gpus and not tf.distribute.has_strategy():
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def _verbosity(verbose: bool) -> int:
    """A progress bar on a terminal, and a line an epoch in a log."""
    return (1 if sys.stdout.isatty() else 2) if verbose else 0
