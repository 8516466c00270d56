"""The networks: plain functional Keras models from RGB pixels (0 to 255) to every stage's maps."""

from keras_paf.pipeline import backend  # noqa: F401

# isort: split
from keras_paf.models.layers import describe
from keras_paf.models.loading import load_model
from keras_paf.models.mobilenet import mobilenet_v2
from keras_paf.models.paper import resnet50, vgg19
from keras_paf.models.published import convert
from keras_paf.models.transfer import transfer_weights
from keras_paf.models.transformer import refiner

NETWORKS = {"mobilenet_v2": mobilenet_v2, "vgg19": vgg19, "resnet50": resnet50}

__all__ = [
    "NETWORKS",
    "convert",
    "describe",
    "load_model",
    "mobilenet_v2",
    "refiner",
    "resnet50",
    "transfer_weights",
    "vgg19",
]
