"""The part that every network shares: features in, repeated two-branch stages out."""

from collections.abc import Callable

import keras
import tensorflow as tf
from keras import KerasTensor, layers

from keras_paf.core.description import Description
from keras_paf.core.errors import InputError, require_count
from keras_paf.core.outputs import BRANCHES, output_name
from keras_paf.models.batch_norm import fuse_batch_norms
from keras_paf.models.layers import ScalePixels

type Backbone = Callable[[KerasTensor], KerasTensor]
# From a stage's input and its number (from 1) to the last hidden layer of each branch.
type Stage = Callable[[KerasTensor, int], list[KerasTensor]]


def assemble(
    name: str, description: Description, backbone: Backbone, stage: Stage, stages: int
) -> keras.Model:
    """Build a PAF network from a backbone and stages, adding the pixel scaling and the heads.

    Args:
        name: The model's.
        description: Its skeleton, stride, pixel scaling and size.
        backbone: From scaled pixels (batch, height, width, 3) to features at the stride.
        stage: From a stage's input and its number, from 1, to the last hidden layer of the
            heatmaps' branch and of the fields'. `paper_stage` and `light_stage` are two.
        stages: How many times the maps are refined.

    Returns:
        A model with the outputs stage1_heatmaps, stage1_pafs, stage2_heatmaps and so on.

    Raises:
        InputError: The maps are not at the description's stride.
    """
    require_count(stages=stages)
    pixels = keras.Input((None, None, 3), name="pixels")
    features = backbone(ScalePixels(description, name="scale_pixels")(pixels))
    outputs: list[KerasTensor] = []
    maps: list[KerasTensor] = []
    for number in range(1, stages + 1):
        seen = features
        if maps:
            seen = layers.Concatenate(name=f"stage{number}_concat")([features, *maps])
        hidden = zip(BRANCHES, stage(seen, number), strict=True)
        maps = [_head(x, number, branch, description) for branch, x in hidden]
        outputs += maps
    model = fuse_batch_norms(keras.Model(pixels, outputs, name=name))
    _require_stride(model, description)
    return model


def _require_stride(model: keras.Model, description: Description) -> None:
    """Find out now, and not in `predict`, whether the maps have a cell for each stride."""
    # The width is an odd multiple, at which a pyramid that needs a larger one does not line up.
    height, width = 8 * description.multiple, 9 * description.multiple
    try:
        _, rows, columns, _ = model(tf.zeros([1, height, width, 3]), training=False)[-1].shape
    except tf.errors.InvalidArgumentError as error:
        raise InputError(
            f"the model fails on {width}x{height} pixels; set the Description's multiple to the "
            "stride of its deepest features"
        ) from error
    if (rows * description.stride, columns * description.stride) != (height, width):
        raise InputError(
            f"the model's maps are at stride {height / max(rows, 1):g}, and its description says "
            f"{description.stride}; set the Description's stride and multiple to the backbone's"
        )


def _head(hidden: KerasTensor, stage: int, branch: str, description: Description) -> KerasTensor:
    filters = description.heatmap_channels if branch == "heatmaps" else description.paf_channels
    # Maps start near zero, as most targets are, and stay float32 in mixed precision.
    start = keras.initializers.RandomNormal(stddev=1e-3)
    head = layers.Conv2D(
        filters, 1, kernel_initializer=start, dtype="float32", name=output_name(stage, branch)
    )
    maps = head(hidden)
    if branch == "heatmaps" and description.background:
        head.bias.assign([0] * (filters - 1) + [1])
    return maps


def backbone_features(
    application: Callable[..., keras.Model],
    pixels: KerasTensor,
    weights: object,
    *layer_names: str,
) -> list[KerasTensor]:
    """The outputs of some layers of a `keras.applications` network."""
    weights = None if weights is None else str(weights)
    network = application(input_tensor=pixels, include_top=False, weights=weights)
    return [network.get_layer(name).output for name in layer_names]
