"""`train`: the three-command path, on stock `compile` and `fit`."""

import dataclasses
import hashlib
import sys
from pathlib import Path
from typing import Any, Unpack

import keras
import numpy as np
import tensorflow as tf

from keras_paf import data, skeletons
from keras_paf.core.description import Description
from keras_paf.core.files import PathLike
from keras_paf.core.skeleton import Skeleton
from keras_paf.data.pipeline import Sources, known_joints, open_all, samples
from keras_paf.data.records import MANIFEST
from keras_paf.fitting.callbacks import AveragePrecision, StopOnNaN
from keras_paf.fitting.folder import RunFolder
from keras_paf.fitting.settings import TrainOptions, TrainSettings
from keras_paf.fitting.sizing import choose_size_and_crop
from keras_paf.fitting.starts import compile_for, starting_model

FEWEST_STEPS = 80  # An epoch's. A pass over a small set is too short to be worth validating.


def train(
    records: Sources,
    out: PathLike,
    val: Sources | None = None,
    *,
    skeleton: Skeleton | PathLike | None = None,
    verbose: bool = True,
    **options: Unpack[TrainOptions],
) -> Path:
    """Train a model.

    If `out` holds this same run, cut short, it goes on from its last epoch.

    Args:
        records: One or more record folders.
        out: The run's folder.
        val: Records to validate on. By default, a seeded tenth of `records` is held out.
        skeleton: The model's skeleton. By default, that of the first records.
        verbose: Print the settings and the progress.
        **options: The fields of `TrainSettings`.

    Returns:
        The path of the best model by validation AP.

    Raises:
        InputError: The records or an option can't be used, or `out` holds something else.
        TrainingDiverged: The loss stopped being finite.
    """
    settings, sets = TrainSettings(**options), open_all(records)
    skeleton = sets[0].skeleton if skeleton is None else skeletons.resolve(skeleton)
    if val is None:
        parts = [part.hold_out(seed=settings.seed) for part in sets]
        sets, val = [kept for kept, _ in parts], [held for _, held in parts]
    val_sets = open_all(val)
    for part in (*sets, *val_sets):
        known_joints(part, skeleton)
    settings = fill_defaults(settings, sets)
    mirrored = settings.augmentation.mirrors(skeleton)
    recipe = {
        **vars(settings),
        "skeleton": skeleton.to_dict(),
        "records": _marks(sets),
        "val": _marks(val_sets),
    }

    folder = RunFolder(Path(out))
    with folder.claimed(recipe):
        done, steps = len(folder.history), int(settings.steps_per_epoch or 0)
        keras.utils.set_random_seed(settings.seed)
        with _strategy().scope():
            model = folder.resumed_model()
            if model is None:
                model, rate = starting_model(skeleton, settings)
                compile_for(model, rate, settings.epochs * steps, settings.loss)
        if verbose:
            print(
                f"{sum(map(len, sets))} photos, {sum(map(len, val_sets))} more to validate on. "
                f"Size {settings.size}, crops of {settings.crop}, mirrored: {mirrored}."
                + (f" No partner for {', '.join(skeleton.unpaired)}." if skeleton.unpaired else "")
                + (f" Resuming after step {int(model.optimizer.iterations)}." if done else "")
            )
        # A resumed run should not see its first samples again.
        batches = _batches(sets, model, settings, settings.seed + done)
        logs = folder.path / "logs"
        callbacks = [
            StopOnNaN(),
            AveragePrecision(val_sets, logs / "validation"),
            keras.callbacks.TensorBoard(logs, write_graph=False),
            folder,
        ]
        model.fit(
            batches,
            epochs=settings.epochs,
            initial_epoch=done,
            steps_per_epoch=steps,
            callbacks=callbacks,
            shuffle=False,
            verbose=_verbosity(verbose),
        )
    return folder.best_model


def preview(records: Sources, **options: Unpack[TrainOptions]) -> np.ndarray:
    """A sheet of the samples that `train` would see with these options."""
    sets = open_all(records)
    settings = fill_defaults(TrainSettings(**options), sets)
    description = Description(sets[0].skeleton).override(size=settings.size)
    crop, augmentation = int(settings.crop or 0), settings.augmentation
    dataset = samples(sets, description, crop, augmentation, seed=settings.seed, repeat=True)
    return data.sample_sheet(dataset, description)


def _batches(
    sets: list[data.Records], model: keras.Model, settings: TrainSettings, seed: int
) -> tf.data.Dataset:
    options: dict[str, Any] = {
        "batch_size": settings.batch_size,
        "crop": settings.crop,
        "seed": seed,
    }
    return data.load(sets, model, augment=settings.augmentation, repeat=True, **options)


def fill_defaults(settings: TrainSettings, sets: list[data.Records]) -> TrainSettings:
    """Fill in the settings that depend on the labels."""
    labelled = [part for part in sets if any(part.joint_counts)] or sets
    size, crop = max(choose_size_and_crop(part, settings.size) for part in labelled)
    steps = max(sum(map(len, sets)) // settings.batch_size, FEWEST_STEPS)
    return dataclasses.replace(
        settings,
        start=settings.start and str(settings.start),
        size=size,
        crop=settings.crop or crop,
        steps_per_epoch=settings.steps_per_epoch or steps,
    )


def _strategy() -> tf.distribute.Strategy:
    several_gpus = len(tf.config.list_logical_devices("GPU")) > 1
    if several_gpus and not tf.distribute.has_strategy():
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def _marks(sets: list[data.Records]) -> list[str]:
    """What tells these records from others, wherever their folder is moved."""
    contents = ((part.folder / MANIFEST).read_bytes() + part.chosen.tobytes() for part in sets)
    return [hashlib.sha256(content).hexdigest()[:16] for content in contents]


def _verbosity(verbose: bool) -> int:
    """A progress bar on a terminal, and a line an epoch in a log."""
    return (1 if sys.stdout.isatty() else 2) if verbose else 0
