"""The paper's stages, on its VGG-19 backbone or on ResNet-50."""

import keras
from keras import KerasTensor, layers

from keras_paf import skeletons
from keras_paf.core.description import DEFAULT_SIZE, Description
from keras_paf.core.files import PathLike
from keras_paf.core.outputs import BRANCHES
from keras_paf.core.skeleton import Skeleton
from keras_paf.models.stages import Backbone, assemble, backbone_features

# What both backbones' ImageNet weights expect: BGR, less the mean colour, unscaled.
IMAGENET_SCALING = {"pixel_mean": (123.68, 116.779, 103.939), "pixel_scale": 1.0, "bgr": True}

# (filters, kernel) of the hidden layers of a branch.
FIRST_STAGE = [(128, 3)] * 3 + [(512, 1)]
LATER_STAGE = [(128, 7)] * 5 + [(128, 1)]


def vgg19(
    skeleton: Skeleton = skeletons.COCO,
    stages: int = 6,
    weights: PathLike | None = "imagenet",
    *,
    size: int = DEFAULT_SIZE,
    background: bool = True,
    backbone: Backbone | None = None,
) -> keras.Model:
    """The paper's network.

    Args:
        skeleton: The joints and limbs to find.
        stages: How many times the maps are refined.
        weights: For the backbone, as in `keras.applications`: "imagenet" (a download), a file of
            the same weights, or None for random ones.
        size: The long side at which `predict` will show photos to this model.
        background: Whether the heatmaps end with a channel for "no joint".
        backbone: One to use in place of VGG-19's layers, from pixels of -1 to 1 to features at
            stride 8. `weights` is then not used.

    Returns:
        A model from RGB pixels (batch, height, width, 3), 0 to 255, to each stage's heatmaps
        (batch, rows, columns, joints) and fields (batch, rows, columns, 2 * limbs).
    """
    if backbone is not None:
        description = _description(skeleton, None, size, background)
        return assemble("paper", description, lambda x: _reduce(backbone(x)), paper_stage, stages)
    return vgg19_from(_description(skeleton, weights, size, background), stages, weights)


def vgg19_from(description: Description, stages: int, weights: PathLike | None) -> keras.Model:
    def backbone(pixels: KerasTensor) -> KerasTensor:
        (features,) = backbone_features(keras.applications.VGG19, pixels, weights, "block4_conv2")
        # With no batch norm, ImageNet's VGG-19 gives features in the hundreds.
        return _reduce(features, gain=1 if weights is None else 1 / 256)

    return assemble("vgg19", description, backbone, paper_stage, stages)


def resnet50(
    skeleton: Skeleton = skeletons.COCO,
    stages: int = 6,
    weights: PathLike | None = "imagenet",
    *,
    size: int = DEFAULT_SIZE,
    background: bool = True,
) -> keras.Model:
    """The paper's stages on ResNet-50's layers down to stride 8.

    Its arguments and its result are those of `vgg19`, but for `backbone`.
    """

    def backbone(pixels: KerasTensor) -> KerasTensor:
        return _reduce(
            *backbone_features(keras.applications.ResNet50, pixels, weights, "conv3_block4_out")
        )

    description = _description(skeleton, weights, size, background)
    return assemble("resnet50", description, backbone, paper_stage, stages)


def _description(
    skeleton: Skeleton, weights: PathLike | None, size: int, background: bool
) -> Description:
    description = Description(skeletons.resolve(skeleton), size, background=background)
    return description if weights is None else description.override(**IMAGENET_SCALING)


def _conv(x: KerasTensor, name: str, filters: int, kernel: int, gain: float = 1) -> KerasTensor:
    start = keras.initializers.VarianceScaling(2 * gain**2)
    return layers.Conv2D(
        filters, kernel, padding="same", activation="relu", kernel_initializer=start, name=name
    )(x)


def _reduce(features: KerasTensor, gain: float = 1) -> KerasTensor:
    return _conv(_conv(features, "features_conv1", 256, 3, gain), "features_conv2", 128, 3)


def paper_stage(seen: KerasTensor, number: int) -> list[KerasTensor]:
    """The paper's two branches of plain convolutions, for `assemble`."""
    hidden = []
    for branch in BRANCHES:
        x = seen
        for depth, shape in enumerate(FIRST_STAGE if number == 1 else LATER_STAGE, 1):
            x = _conv(x, f"stage{number}_{branch}_conv{depth}", *shape)
        hidden.append(x)
    return hidden
