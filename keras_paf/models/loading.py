"""Saving .keras files whole, and opening them without running anything from them."""

import json
import zipfile
from typing import Any

import keras

from keras_paf import losses  # noqa: F401  Registers the losses that a compiled model names.
from keras_paf.core.description import Description
from keras_paf.core.errors import MALFORMED, InputError, error_context
from keras_paf.core.files import PathLike, atomic
from keras_paf.inference import bundled


def load_model(path: PathLike | None = None, *, compile: bool = False) -> keras.Model:
    """Open a keras_paf model, by default the bundled one.

    Args:
        path: A .keras file.
        compile: Also restore the loss and the optimiser's state, to go on training.

    Returns:
        The Keras model.

    Raises:
        InputError: The file is damaged, is not one of ours, or would run code.
    """
    path = bundled.KERAS_MODEL if path is None else path
    with error_context(path, zipfile.BadZipFile, *MALFORMED):
        if not str(path).endswith(".keras"):
            raise InputError("a .keras file is needed here")
        _check_layers(path)
        return keras.saving.load_model(path, compile=compile, safe_mode=True)


def save_model(model: keras.Model, path: PathLike) -> None:
    with atomic(path) as scratch:
        model.save(scratch)


def _check_layers(path: PathLike) -> None:
    """Give the real cause of a refusal, which Keras would bury in a dump of the config."""
    descriptions = []

    def check(entry: dict[str, Any]) -> dict[str, Any]:
        if entry.get("class_name") in ("Lambda", "TFSMLayer", "TorchModuleWrapper"):
            raise InputError(f"it has a {entry['class_name']} layer, which would run code")
        if entry.get("class_name") == "ScalePixels":
            descriptions.append(Description.from_json(entry["config"]["description"]))
        return entry

    with zipfile.ZipFile(path) as archive:
        json.loads(archive.read("config.json"), object_hook=check)
    if not descriptions:
        raise InputError("it is a Keras model, but not one built by keras_paf.models")
