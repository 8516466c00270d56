"""Saving .keras files whole, and opening them without running anything from them."""

import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras

from keras_paf import losses  # noqa: F401  Registers the losses that a compiled model names.
from keras_paf.core.atomic import atomic
from keras_paf.core.description import Description
from keras_paf.core.errors import MALFORMED, InputError, error_context
from keras_paf.core.files import PathLike
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.inference.model_files import BUNDLED_MODEL, Kind, Source, locate
from keras_paf.models import optimizer  # noqa: F401  Likewise.
from keras_paf.models.batch_norm import fuse_batch_norms
from keras_paf.models.layers import describe
from keras_paf.models.refiner_layers import describe_refiner
from keras_paf.models.transformer import refiner


def load_model(path: PathLike | None = None, *, compile: bool = False) -> keras.Model:
    """Open a keras_paf model, by default the bundled one.

    Args:
        path: A .keras file or unzipped folder of a model or a refiner, a run's folder for its
            model, or an hf:// address.
        compile: Also restore the loss and the optimiser's state, to go on training.

    Returns:
        The Keras model.

    Raises:
        InputError: The file is damaged, is not one of ours, or would run code.
    """
    return _open(locate(path), compile)


def open_network(source: Source) -> keras.Model:
    return _checked(source, describe)


def open_refiner(source: Source) -> keras.Model:
    return refiner() if source.kind is Kind.BUNDLED else _checked(source, describe_refiner)


def _open(source: Source, compile: bool = False) -> keras.Model:
    if source.kind is Kind.LIVE:
        return source.value
    path = source.value or BUNDLED_MODEL
    with error_context(path, zipfile.BadZipFile, *MALFORMED):
        if path.suffix != ".keras" and not (path / "config.json").is_file():
            raise InputError("a .keras file is needed here")
        _check_layers(path)
        return fuse_batch_norms(keras.saving.load_model(path, compile=compile, safe_mode=True))


def _checked(source: Source, check: Callable[[keras.Model], object]) -> keras.Model:
    model = _open(source)
    with error_context("the model" if source.kind is Kind.LIVE else source.value):
        check(model)
    return model


def save_model(model: keras.Model, path: PathLike) -> None:
    with atomic(path) as scratch:
        model.save(scratch)


def without_optimizer(model: keras.Model) -> keras.Model:
    """The same layers, to be saved without the optimiser's state, which would triple the file."""
    return keras.Model(model.input, model.output, name=model.name)


def _check_layers(path: PathLike) -> None:
    """Give the real cause of a refusal, which Keras would bury in a dump of the config."""
    descriptions: list[object] = []

    def check(entry: dict[str, Any]) -> dict[str, Any]:
        if entry.get("class_name") in ("Lambda", "TFSMLayer", "TorchModuleWrapper"):
            raise InputError(f"it has a {entry['class_name']} layer, which would run code")
        if entry.get("class_name") == "ScalePixels":
            descriptions.append(Description.from_json(entry["config"]["description"]))
        if entry.get("class_name") == "CropPatches":
            descriptions.append(RefinerDescription.from_json(entry["config"]["description"]))
        return entry

    if Path(path).is_dir():
        config = Path(path, "config.json").read_bytes()
    else:
        with zipfile.ZipFile(path) as archive:
            config = archive.read("config.json")
    json.loads(config, object_hook=check)
    if not descriptions:
        raise InputError("it is a Keras model, but not one built by keras_paf.models")
