"""The part that every network shares: features in, repeated two-branch stages out."""

from collections.abc import Callable

import keras
from keras import KerasTensor, layers

from keras_paf.description import Description
from keras_paf.errors import require_positive
from keras_paf.models.layers import ScalePixels

BRANCHES = ("heatmaps", "pafs")

Base = Callable[[KerasTensor], KerasTensor]
# From a stage's input and its number (from 1) to the last hidden layer of each branch.
Stage = Callable[[KerasTensor, int], list[KerasTensor]]


def assemble(
    name: str, description: Description, base: Base, stage: Stage, stages: int
) -> keras.Model:
    """A model with the outputs stage1_heatmaps, stage1_pafs, stage2_heatmaps and so on."""
    require_positive(stages=stages)
    pixels = keras.Input((None, None, 3), name="pixels")
    features = seen = base(ScalePixels(description, name="scale_pixels")(pixels))
    channels = (description.heatmap_channels, description.paf_channels)
    outputs: list[KerasTensor] = []
    for number in range(1, stages + 1):
        if outputs:
            seen = layers.Concatenate(name=f"stage{number}_concat")([features, *outputs[-2:]])
        for branch, filters, hidden in zip(BRANCHES, channels, stage(seen, number), strict=True):
            # Maps start near zero, as most targets are, and stay float32 in mixed precision.
            start = keras.initializers.RandomNormal(stddev=1e-3)
            head = layers.Conv2D(
                filters,
                1,
                kernel_initializer=start,
                dtype="float32",
                name=f"stage{number}_{branch}",
            )
            outputs.append(head(hidden))
            if branch == "heatmaps" and description.background:
                head.bias.assign([0] * (filters - 1) + [1])
    return keras.Model(pixels, outputs, name=name)


def tap(
    application: Callable[..., keras.Model],
    pixels: KerasTensor,
    weights: object,
    *layer_names: str,
) -> list[KerasTensor]:
    """The outputs of some layers of a `keras.applications` network."""
    weights = None if weights is None else str(weights)
    network = application(input_tensor=pixels, include_top=False, weights=weights)
    return [network.get_layer(name).output for name in layer_names]
