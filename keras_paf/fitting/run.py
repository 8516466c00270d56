"""`train`: the three-command path, on stock `compile` and `fit`."""

import dataclasses
import hashlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import keras
import numpy as np
import tensorflow as tf

from keras_paf import data, models, skeletons
from keras_paf.core.description import Description
from keras_paf.core.errors import InputError, print_text, require_flag
from keras_paf.core.files import PathLike
from keras_paf.core.skeleton import Skeleton
from keras_paf.data.pipeline import Sources, known_joints, open_all, samples
from keras_paf.data.records import MANIFEST
from keras_paf.exporting import export
from keras_paf.fitting.callbacks import AveragePrecision
from keras_paf.fitting.folder import RunFolder
from keras_paf.fitting.initial_model import compile_for, own_model, starting_model
from keras_paf.fitting.loop import fit_in_folder
from keras_paf.fitting.refining import add_refiner, try_bundled_refiner
from keras_paf.fitting.settings import TrainOptions, TrainSettings
from keras_paf.fitting.sizing import choose_size_and_crop
from keras_paf.inference.model_files import RUN_ONNX, RUN_REFINER

FEWEST_STEPS = 80  # An epoch's. A pass over a small set is too short to be worth validating.


def train(
    records: Sources,
    out: PathLike,
    val: Sources | None = None,
    *,
    skeleton: Skeleton | PathLike | None = None,
    model: keras.Model | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    refine: bool = False,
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
        model: A network of your own to train, from `models.assemble`, in place of `network`,
            `start` and `stages`. It is compiled anew, with the run's optimiser and schedule.
        callbacks: Further ones for the PAF network's `fit`.
        refine: Then train a refiner, for as many steps. A finished run can be given one.
        verbose: Print the settings and the progress.
        **options: The fields of `TrainSettings`.

    Returns:
        What to pass as `model`: the best model's file by validation AP, or the run's folder
        if its refiner helps.

    Raises:
        InputError: The records or an option can't be used, or `out` holds something else.
        TrainingDiverged: The loss stopped being finite.
    """
    require_flag(refine=refine, verbose=verbose)
    settings, sets = TrainSettings(**options), open_all(records)
    if model is not None:
        if (
            skeleton
            or settings.network
            or settings.start
            or settings.stages
            or settings.mixed_precision
        ):
            raise InputError(
                "a model brings its own skeleton, network, start, stages and precision"
            )
        skeleton = models.describe(model).skeleton
        settings = dataclasses.replace(settings, size=settings.size or models.describe(model).size)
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
        "model": None if model is None else [model.name, model.count_params()],
        "records": _marks(sets),
        "val": _marks(val_sets),
    }

    def new_model() -> keras.Model:
        start, rate = (
            starting_model(skeleton, settings) if model is None else own_model(model, settings)
        )
        compile_for(start, rate, settings)
        return start

    def batches(model: keras.Model, seed: int) -> tf.data.Dataset:
        crop, augment = int(settings.crop or 0), settings.augmentation
        return data.load(
            sets,
            model,
            batch_size=settings.batch_size,
            crop=crop,
            augment=augment,
            seed=seed,
            repeat=True,
        )

    folder = RunFolder(Path(out))
    with folder.claimed(recipe, refine):
        if verbose:
            print_text(
                f"{sum(map(len, sets))} photos, {sum(map(len, val_sets))} more to validate on. "
                f"Size {settings.size}, crops of {settings.crop}, mirrored: {mirrored}. "
                + skeleton.describe_pairs()
            )
        if not folder.state["finished"]:
            logs = folder.path / "logs"
            validation = AveragePrecision(val_sets, logs / "validation")
            fit_in_folder(
                folder, new_model, batches, validation, logs, settings, verbose, callbacks
            )
            try_bundled_refiner(folder, skeleton, val_sets, verbose)
            folder.record(finished=True, export_due=True)
        if refine and not (folder.path / RUN_REFINER).exists():
            add_refiner(folder, recipe, skeleton, sets, val_sets, settings, verbose)
        _leave_onnx(folder.path)
        folder.record(export_due=False)
    return folder.path if refine and folder.state["refiner"]["in_use"] else folder.best_model


def _leave_onnx(run: Path) -> None:
    """For machines without TensorFlow. The run is whole without it, so a failure only warns."""
    try:
        export(run, run / RUN_ONNX)
    except Exception as error:  # The converter's errors share no base.
        warnings.warn(f"{run / RUN_ONNX} was not written: {error}", stacklevel=3)


def preview(records: Sources, **options: Unpack[TrainOptions]) -> np.ndarray:
    """A sheet of the samples that `train` would see with these options."""
    sets = open_all(records)
    settings = fill_defaults(TrainSettings(**options), sets)
    description = Description(sets[0].skeleton).override(size=settings.size)
    crop, augmentation = int(settings.crop or 0), settings.augmentation
    dataset = samples(sets, description, crop, augmentation, seed=settings.seed, repeat=True)
    return data.sample_sheet(dataset, description)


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


def _marks(sets: list[data.Records]) -> list[str]:
    """What tells these records from others, wherever their folder is moved."""
    contents = ((part.folder / MANIFEST).read_bytes() + part.chosen.tobytes() for part in sets)
    return [hashlib.sha256(content).hexdigest()[:16] for content in contents]
