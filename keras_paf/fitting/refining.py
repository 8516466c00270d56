"""The end of a run: whether a second pass helps, and training a refiner for it."""

import re
import shutil
from typing import Any

import keras

from keras_paf import data, losses, models
from keras_paf.core.coco_person import has_limb_joints
from keras_paf.core.skeleton import Skeleton
from keras_paf.data import Records
from keras_paf.fitting.callbacks import AveragePrecision, average_precision, best_effort_predictor
from keras_paf.fitting.folder import RunFolder
from keras_paf.fitting.initial_model import compile_with, mixed_precision, schedule
from keras_paf.fitting.loop import fit_in_folder
from keras_paf.fitting.settings import TrainSettings
from keras_paf.fitting.sizing import choose_patches
from keras_paf.inference.model_files import RUN_REFINER
from keras_paf.models.layers import scaling_layer
from keras_paf.models.loading import save_model
from keras_paf.models.optimizer import LayerwiseAdamW

RATE = 1.2e-4
FROZEN_BLOCKS = 4  # On a few thousand crops they gain nothing, and cost a quarter of a step.


def try_bundled_refiner(
    folder: RunFolder, skeleton: Skeleton, val: list[Records], verbose: bool
) -> None:
    """Have the bundled refiner follow a model of people by default, if that helps it."""
    if not has_limb_joints(skeleton.names):
        return
    model = models.load_model(folder.best_model)
    without, with_it = (
        average_precision(best_effort_predictor(model, refine), val)["AP"]
        for refine in (False, True)
    )
    scaling = scaling_layer(model)
    scaling.description = scaling.description.with_refining(by_default=with_it > without)
    save_model(model, folder.best_model)
    if verbose:
        print(_verdict("the bundled refiner", without, with_it))


def add_refiner(
    folder: RunFolder,
    recipe: dict[str, Any],
    skeleton: Skeleton,
    sets: list[Records],
    val: list[Records],
    settings: TrainSettings,
    verbose: bool,
) -> None:
    """Train a refiner in a folder of its own. It joins the run only once it has been judged."""
    own, network = RunFolder(folder.path / "refiner"), folder.best_model

    def new_model() -> keras.Model:
        with mixed_precision(settings.mixed_precision):
            refiner = starting_refiner(skeleton, sets)
        optimizer = LayerwiseAdamW(schedule(RATE, settings), weight_decay=0.05, beta_2=0.98)
        compile_with(refiner, optimizer, losses.for_refiner())
        return refiner

    def batches(refiner: keras.Model, seed: int) -> Any:
        return data.load_crops(
            sets,
            refiner,
            network,
            batch_size=settings.batch_size,
            augment=settings.augmentation,
            seed=seed,
        )

    if verbose:
        print("Training the refiner.")
    with own.claimed(recipe):
        logs = folder.path / "logs/refiner"
        validation = AveragePrecision(val, logs / "validation", network)
        fit_in_folder(own, new_model, batches, validation, logs, settings, verbose)
    without, with_it = (
        average_precision(best_effort_predictor(network, refine), val)["AP"]
        for refine in (None, own.best_model)
    )
    verdict = {"val_AP_without": without, "val_AP_with": with_it, "in_use": with_it > without}
    folder.record(refiner={**verdict, "history": own.history}, export_due=True)
    own.best_model.replace(folder.path / RUN_REFINER)
    shutil.rmtree(own.path)
    if verbose:
        print(_verdict("this refiner", without, with_it))


def starting_refiner(skeleton: Skeleton, sets: list[Records]) -> keras.Model:
    """The bundled refiner's body. People keep its crop, and others get one that fits them."""
    if has_limb_joints(skeleton.names):
        refiner = models.refiner(skeleton)
    else:
        refiner = models.refiner(skeleton, patches=choose_patches(sets))
    for layer in refiner.layers:
        block = re.match(r"block(\d+)_", layer.name)
        layer.trainable = (
            int(block[1]) >= FROZEN_BLOCKS if block else layer.name.startswith("head_")
        )
    return refiner


def _verdict(refiner: str, without: float, with_it: float) -> str:
    outcome = "it is in use" if with_it > without else "it is used only if asked for"
    return f"Validation AP is {with_it:.1%} with {refiner} and {without:.1%} without, so {outcome}."
