"""The model that a run starts from, and how fast it should learn."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from keras_paf import losses, models
from keras_paf.core.errors import InputError, error_context
from keras_paf.core.joint_names import match_names
from keras_paf.core.outputs import stage_count
from keras_paf.core.skeleton import Skeleton
from keras_paf.fitting.settings import TrainSettings
from keras_paf.inference.model_files import is_address, locate
from keras_paf.models.layers import scaling_layer
from keras_paf.models.loading import open_network

REFINING_RATE = 5e-5  # For weights that know every joint and limb already.
LEARNING_RATE = 1e-3
RATE_WITHOUT_NORM = 2e-4  # The paper's stages have no batch norm to steady them.
WARM_UP_SHARE = 0.05


def starting_model(skeleton: Skeleton, settings: TrainSettings) -> tuple[keras.Model, float]:
    """The model, uncompiled, and its peak learning rate."""
    source, network, stages = None, settings.network or "mobilenet_v2", settings.stages
    start = str(settings.start or ("bundled" if network == "mobilenet_v2" else "imagenet"))
    if start == "bundled" or start.endswith(".keras") or Path(start).is_dir() or is_address(start):
        source = open_network(locate(None if start == "bundled" else start))
        network, stages = source.name, stages or stage_count(source)
        if settings.network not in (None, network):
            raise InputError(f"{start}: those weights are {network}'s, not {settings.network}'s")
        if network not in models.NETWORKS:
            raise InputError(f"{start}: it is a network of your own; pass it to train as model=")
    elif start not in ("imagenet", "scratch") and not Path(start).is_file():
        raise InputError(f"{start}: start is bundled, imagenet, scratch, or a file that exists")

    options: dict[str, Any] = {"size": settings.size}
    if stages:
        options["stages"] = stages
    weights = None if source or start == "scratch" else start
    # Keras reports a failed download as a bare Exception.
    with mixed_precision(settings.mixed_precision), error_context(f"{start} weights", Exception):
        model = models.NETWORKS[network](skeleton, weights=weights, **options)
    rate = LEARNING_RATE if network == "mobilenet_v2" else RATE_WITHOUT_NORM
    if source and _inherit(source, model):
        rate = REFINING_RATE
    return model, settings.learning_rate or rate


def own_model(model: keras.Model, settings: TrainSettings) -> tuple[keras.Model, float]:
    """As `starting_model`, for one that the user built. It takes on the run's size."""
    scaling = scaling_layer(model)
    refining = dataclasses.replace(scaling.description.refining, by_default=False, size=None)
    scaling.description = dataclasses.replace(
        scaling.description, size=int(settings.size or 0), refining=refining
    )
    has_norm = any("moving_mean" in weight.path for weight in model.weights)
    return model, settings.learning_rate or (LEARNING_RATE if has_norm else RATE_WITHOUT_NORM)


def compile_for(model: keras.Model, rate: float, settings: TrainSettings) -> None:
    optimizer = keras.optimizers.AdamW(schedule(rate, settings), weight_decay=0.01, beta_2=0.99)
    compile_with(model, optimizer, losses.for_outputs(model, settings.loss))


def schedule(rate: float, settings: TrainSettings) -> keras.optimizers.schedules.CosineDecay:
    """A linear warm-up to `rate`, and then a cosine decay."""
    steps = settings.epochs * int(settings.steps_per_epoch or 0)
    warm_up = max(round(WARM_UP_SHARE * steps), 1)
    return keras.optimizers.schedules.CosineDecay(
        0.0, max(steps - warm_up, 1), alpha=0.01, warmup_target=rate, warmup_steps=warm_up
    )


def compile_with(model: keras.Model, optimizer: keras.Optimizer, loss: list | dict) -> None:
    if any(layer.compute_dtype == "float16" for layer in model.layers):
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
    model.compile(optimizer, loss, jit_compile=False)
    build_state(model)


def build_state(model: keras.Model) -> None:
    """Make the optimiser's and the loss's variables now, which saves tracing the step twice."""
    model.optimizer.build(model.trainable_variables)
    blank = keras.tree.map_structure(
        lambda output: tf.zeros([side or 1 for side in output.shape]), model.output
    )
    model.compute_loss(y=blank, y_pred=blank)


def _inherit(source: keras.Model, model: keras.Model) -> bool:
    """Start `model` from `source`, and say whether every joint and limb was known to it."""
    old, scaling = models.describe(source), scaling_layer(model)
    scaling.description = scaling.description.override(
        pixel_mean=old.pixel_mean, pixel_scale=old.pixel_scale, bgr=old.bgr
    )
    models.transfer_weights(source, model)
    skeleton = scaling.description.skeleton
    joints = match_names(skeleton.names, old.skeleton.names)
    all_known = all(old.skeleton.find_limb(joints[a], joints[b])[1] for a, b in skeleton.limbs)
    if all_known:  # Its maps will be much like the source's, so the same thresholds suit them.
        refining = dataclasses.replace(old.refining, by_default=False, size=None)
        scaling.description = dataclasses.replace(
            scaling.description, parser=old.parser, min_score=old.min_score, refining=refining
        )
    return all_known and stage_count(model) <= stage_count(source)


@contextmanager
def mixed_precision(mixed: bool) -> Iterator[None]:
    before = keras.config.dtype_policy()
    half = "mixed_float16" if tf.config.list_logical_devices("GPU") else "mixed_bfloat16"
    keras.config.set_dtype_policy(half if mixed else "float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
