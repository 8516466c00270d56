"""Poses in the formats that other tools read."""

from keras_paf.results.controlnet import controlnet_image
from keras_paf.results.formats import to_dict, to_openpose
from keras_paf.results.repetitions import Repetition
from keras_paf.results.writers import TABLES, open_repetitions, open_table

__all__ = [
    "TABLES",
    "Repetition",
    "controlnet_image",
    "open_repetitions",
    "open_table",
    "to_dict",
    "to_openpose",
]
