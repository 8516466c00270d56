"""The networks: plain functional Keras models from RGB pixels (0 to 255) to every stage's maps."""

from keras_paf.pipeline import backend  # noqa: F401

# isort: split
from keras_paf.models.layers import describe
from keras_paf.models.loading import load_model
from keras_paf.models.mobilenet import light_stage, mobilenet_v2
from keras_paf.models.paper import paper_stage, resnet50, vgg19
from keras_paf.models.published import convert
from keras_paf.models.stages import assemble
from keras_paf.models.transfer import transfer_weights
from keras_paf.models.transformer import refiner

NETWORKS = {"mobilenet_v2": mobilenet_v2, "vgg19": vgg19, "resnet50": resnet50}

__all__ = [
    "NETWORKS",
    "assemble",
    "convert",
    "describe",
    "light_stage",
    "load_model",
    "mobilenet_v2",
    "paper_stage",
    "refiner",
    "resnet50",
    "transfer_weights",
    "vgg19",
]
