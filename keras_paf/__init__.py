"""Multi-person 2D pose estimation by Part Affinity Fields.

Names load on first use, so that predicting with the bundled model never imports TensorFlow.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from keras_paf.version import __version__

# ONNX Runtime reads this once, when whichever library is first to need it imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from keras_paf import data, fitting, labels, losses, metrics, models, results, skeletons, video
    from keras_paf.drawing import draw
    from keras_paf.errors import InputError
    from keras_paf.exporting import export
    from keras_paf.fitting import train
    from keras_paf.inference import Predictor, predict
    from keras_paf.metrics import evaluate
    from keras_paf.models import load_model
    from keras_paf.poses import Pose, Poses
    from keras_paf.skeleton import Skeleton
    from keras_paf.video import Tracker, track

__all__ = [
    "InputError",
    "Pose",
    "Poses",
    "Predictor",
    "Skeleton",
    "Tracker",
    "__version__",
    "data",
    "draw",
    "evaluate",
    "export",
    "fitting",
    "labels",
    "load_model",
    "losses",
    "metrics",
    "models",
    "predict",
    "results",
    "skeletons",
    "track",
    "train",
    "video",
]

_HOMES = {
    "InputError": "errors",
    "Pose": "poses",
    "Poses": "poses",
    "Predictor": "inference",
    "Skeleton": "skeleton",
    "Tracker": "video",
    "draw": "drawing",
    "evaluate": "metrics",
    "export": "exporting",
    "load_model": "models",
    "predict": "inference",
    "track": "video",
    "train": "fitting",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"keras_paf.{_HOMES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"keras_paf.{name}")
    raise AttributeError(f"module 'keras_paf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
