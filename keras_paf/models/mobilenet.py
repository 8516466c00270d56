"""The light network: MobileNetV2, a feature pyramid down to stride 8, and depthwise stages."""

import warnings

import keras
from keras import KerasTensor, layers

from keras_paf import skeletons
from keras_paf.core.description import DEFAULT_SIZE, Description
from keras_paf.core.files import PathLike
from keras_paf.core.outputs import BRANCHES
from keras_paf.core.skeleton import Skeleton
from keras_paf.models.layers import Upsample
from keras_paf.models.loading import load_model
from keras_paf.models.stages import assemble, backbone_features
from keras_paf.models.transfer import transfer_weights

WIDTH = 96
# Keras's default for MobileNetV2, 0.999, needs thousands of steps to forget its start.
BATCH_NORM_MOMENTUM = 0.9


def mobilenet_v2(
    skeleton: Skeleton = skeletons.COCO,
    stages: int = 2,
    weights: PathLike | None = "coco",
    *,
    size: int = DEFAULT_SIZE,
) -> keras.Model:
    """The light network, which runs in real time on a CPU.

    Args:
        skeleton: The joints and limbs to find.
        stages: How many times the maps are refined.
        weights: "coco" starts from the bundled model, with fresh channels for the joints and
            limbs that it lacks. Otherwise they are for the backbone, as in `keras.applications`:
            "imagenet" (a download), a file of the same weights, or None for random ones.
        size: The long side at which `predict` will show photos to this model.

    Returns:
        A model from RGB pixels (batch, height, width, 3), 0 to 255, to each stage's heatmaps
        (batch, rows, columns, joints) and fields (batch, rows, columns, 2 * limbs).
    """
    backbone_weights = None if weights == "coco" else weights
    description = Description(skeletons.resolve(skeleton), size, multiple=32)
    model = assemble(
        "mobilenet_v2", description, lambda x: _backbone(x, backbone_weights), light_stage, stages
    )
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = BATCH_NORM_MOMENTUM
    if weights == "coco":
        transfer_weights(load_model(), model)
    return model


def _backbone(pixels: KerasTensor, weights: PathLike | None) -> KerasTensor:
    layer_names = ("block_2_add", "block_5_add", "block_12_add", "block_16_project_BN")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "`input_shape` is undefined")  # It is meant to be.
        by4, by8, by16, by32 = backbone_features(
            keras.applications.MobileNetV2, pixels, weights, *layer_names
        )
    x = _blocks(_conv(by32, "neck32_in", 192), "neck32_block", count=2, grow=2)
    x = _merge("neck16_merge", _conv(x, "neck32_out", 128), _conv(by16, "neck16_in", 128))
    x = _conv(_blocks(x, "neck16_block", count=2, grow=3), "neck16_out", WIDTH)
    fine = (
        _conv(by8, "neck8_in", WIDTH, kernel=3),
        _conv(by4, "neck4_in", WIDTH, kernel=3, stride=2),
    )
    return _blocks(_merge("neck8_merge", x, *fine), "neck8_block", count=1, grow=2)


def light_stage(seen: KerasTensor, number: int) -> list[KerasTensor]:
    """A shared depthwise trunk, for `assemble`. The description's `multiple` must be 16 or 32."""
    name = f"stage{number}"
    x = _conv(seen, f"{name}_mix", WIDTH)
    context = _depthwise(x, f"{name}_down", kernel=3, stride=2)
    context = _blocks(context, f"{name}_context", count=2, grow=3)
    x = _blocks(_merge(f"{name}_merge", context, x), f"{name}_refine", count=2, grow=2)
    return [_conv(x, f"{name}_{branch}_hidden", WIDTH, relu=True) for branch in BRANCHES]


def _blocks(x: KerasTensor, prefix: str, count: int, grow: int) -> KerasTensor:
    """Inverted residual blocks with 5x5 kernels."""
    width = x.shape[-1]
    for number in range(1, count + 1):
        name = f"{prefix}{number}"
        y = _conv(x, f"{name}_expand", width * grow, relu=True)
        y = _depthwise(y, f"{name}_depthwise", kernel=5, relu=True)
        x = layers.Add(name=f"{name}_add")([x, _conv(y, f"{name}_project", width)])
    return x


def _merge(name: str, coarse: KerasTensor, *fine: KerasTensor) -> KerasTensor:
    return layers.Add(name=name)([*fine, Upsample(name=f"{name}_up")(coarse)])


def _conv(
    x: KerasTensor, name: str, filters: int, kernel: int = 1, stride: int = 1, relu: bool = False
) -> KerasTensor:
    conv = layers.Conv2D(filters, kernel, stride, "same", use_bias=False, name=name)
    return _normalise(conv(x), name, relu)


def _depthwise(
    x: KerasTensor, name: str, kernel: int, stride: int = 1, relu: bool = False
) -> KerasTensor:
    conv = layers.DepthwiseConv2D(kernel, stride, "same", use_bias=False, name=name)
    return _normalise(conv(x), name, relu)


def _normalise(x: KerasTensor, name: str, relu: bool) -> KerasTensor:
    x = layers.BatchNormalization(name=f"{name}_bn")(x)
    return layers.ReLU(name=f"{name}_relu")(x) if relu else x
