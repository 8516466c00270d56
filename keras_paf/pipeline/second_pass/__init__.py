"""The second pass: a crop around each person whom the parser found goes through the refiner.

`framing` chooses the crop and draws the hint, `pipeline.crop` takes the pixels, `decoding` reads
the refiner's answer, and `merging` turns all the answers into people.
"""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from keras_paf.core.parts import DECODING, FRAMING, MERGING
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.pipeline.second_pass import decoding, framing, merging


def refiner_inputs(description: RefinerDescription) -> list[tf.TensorSpec]:
    """One crop at a time, so that nobody's result depends on who else is in the photo."""
    width, height = description.crop_size
    return [
        tf.TensorSpec([1, height, width, 3], tf.uint8, "crops"),
        tf.TensorSpec([1, *description.patches[::-1]], name="hints"),
    ]


def functions(description: RefinerDescription) -> dict[str, Callable]:
    """The parts around the refiner, as graphs."""
    parts: dict[str, tuple[Callable, list[tf.TensorSpec]]] = {
        FRAMING: (framing.frame, framing.inputs()),
        DECODING: (decoding.decode, decoding.inputs(description)),
        MERGING: (merging.merge, merging.inputs(description)),
    }
    return {
        name: tf.function(partial(part, description), input_signature=inputs, autograph=False)
        for name, (part, inputs) in parts.items()
    }
