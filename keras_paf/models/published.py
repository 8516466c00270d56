"""Reads the COCO weights published in 2017, as their PyTorch and Keras ports store them."""

import pickle
import re
from collections.abc import Iterator

import h5py
import keras
import numpy as np

from keras_paf import skeletons
from keras_paf.core.description import Description, ParserConfig, RefiningConfig
from keras_paf.core.errors import MALFORMED, InputError, error_context, how_to_install
from keras_paf.core.files import PathLike
from keras_paf.core.overwriting import protect_inputs, require_replaceable
from keras_paf.inference.model_files import local
from keras_paf.models.loading import save_model
from keras_paf.models.paper import FIRST_STAGE, LATER_STAGE, vgg19_from

CMU_PARSER = ParserConfig(peak_floor=0.1, agreement=0.8, link_floor=0.05)
DESCRIPTION = Description(
    skeletons.OPENPOSE,
    size=496,  # The demos see a 4:3 photo 368 pixels high.
    pixel_mean=(128.0, 128.0, 128.0),
    pixel_scale=1 / 256,
    bgr=True,
    background=True,
    # Near CMU's own. These weights' maps are weaker than the bundled model's.
    min_score=0.1,
    parser=CMU_PARSER,
    refining=RefiningConfig(candidate_score=0.1, parser=CMU_PARSER),
)
STAGES = 6

# By Caffe's layer name, then "kernel" (HWIO) or "bias".
type Tensors = dict[tuple[str, str], np.ndarray]


def convert(path: PathLike, out: PathLike | None = None, overwrite: bool = False) -> keras.Model:
    """Read the weights published in 2017 into `vgg19`.

    Args:
        path: body_pose_model.pth, which needs PyTorch, or the Keras port's model.h5. It may be
            an hf:// address.
        out: A .keras file to save the model to.
        overwrite: Replace `out` if it exists.

    Returns:
        The model, with OpenPose's 18 joints.

    Raises:
        InputError: The file is damaged, or lacks a layer of that model.
    """
    path = local(path)
    protect_inputs([path], [out])
    require_replaceable(out, overwrite)  # It may have been trained further.
    if out is not None and not str(out).endswith(".keras"):
        raise InputError(f"{out}: the output's name must end in .keras")
    with error_context(path, *MALFORMED):
        tensors = _read_keras(path) if h5py.is_hdf5(path) else _read_torch(path)
        model = vgg19_from(DESCRIPTION, STAGES, weights=None)
        for ours, theirs in caffe_names():
            _fill(model.get_layer(ours), theirs, tensors)
    if out is not None:
        save_model(model, out)
    return model


def caffe_names() -> Iterator[tuple[str, str]]:
    """Each layer's name here, and in the published Caffe model."""
    for block, convs in enumerate((2, 2, 4, 2), 1):
        yield from ((f"block{block}_conv{n}", f"conv{block}_{n}") for n in range(1, convs + 1))
    yield from (("features_conv1", "conv4_3_CPM"), ("features_conv2", "conv4_4_CPM"))
    for stage in range(1, STAGES + 1):
        last = len(FIRST_STAGE if stage == 1 else LATER_STAGE) + 1
        for branch, side in (("pafs", "L1"), ("heatmaps", "L2")):
            for n in range(1, last + 1):
                ours = f"stage{stage}_{branch}" + ("" if n == last else f"_conv{n}")
                yield (
                    ours,
                    f"conv5_{n}_CPM_{side}" if stage == 1 else f"Mconv{n}_stage{stage}_{side}",
                )


def _fill(layer: keras.Layer, name: str, tensors: Tensors) -> None:
    for part in ("kernel", "bias"):
        variable = getattr(layer, part)
        if (name, part) not in tensors:
            raise InputError(f"it has no {part} for layer {name}; is it the 2017 COCO model?")
        value = tensors[name, part]
        if value.shape != variable.shape:
            raise InputError(f"the {part} of {name} has shape {value.shape}, not {variable.shape}")
        if part == "kernel" and name.startswith("Mconv1_"):
            # Their stages see fields, heatmaps, features. Ours see the reverse.
            cuts = np.cumsum([DESCRIPTION.paf_channels, DESCRIPTION.heatmap_channels])
            value = np.concatenate(np.split(value, cuts, axis=2)[::-1], axis=2)
        variable.assign(value)


def _read_keras(path: PathLike) -> Tensors:
    tensors = {}

    def collect(key: str, item: object) -> None:
        if isinstance(item, h5py.Dataset) and "/" in key:
            layer = key.removeprefix("model_weights/").split("/")[0]
            layer = re.sub(r"^Mconv(\d)_stage1_", r"conv5_\1_CPM_", layer)
            tensors[layer, key.split("/")[-1].partition(":")[0]] = item[()]

    with error_context(path, RuntimeError), h5py.File(path) as file:  # How h5py reports damage.
        file.visititems(collect)
    return tensors


def _read_torch(path: PathLike) -> Tensors:
    with open(path, "rb"):  # noqa: PTH123  A missing file should not be blamed on PyTorch.
        try:
            import torch
        except ImportError:
            raise InputError(
                f"it is not HDF5, and reading .pth files needs PyTorch; {how_to_install('torch')}"
            ) from None
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise InputError("it is neither HDF5 nor a PyTorch file of plain weights") from error
    tensors = {}
    for key, tensor in state.items():
        layer, _, part = re.sub(r"^model\d(_\d)?\.", "", key).rpartition(".")
        value = tensor.detach().float().numpy()
        if part == "weight" and value.ndim == 4:
            part, value = "kernel", value.transpose(2, 3, 1, 0)
        tensors[layer, part] = value
    return tensors
