"""The pipeline with its networks as constants, which the SavedModel and LiteRT exports wrap."""

import keras

from keras_paf.core.description import Description
from keras_paf.core.parts import NETWORK, PARSER, REFINER
from keras_paf.inference.pairing import Model, require_shared_joints
from keras_paf.models.freezing import frozen_network, frozen_refiner
from keras_paf.models.loading import open_refiner
from keras_paf.models.refiner_layers import describe_refiner
from keras_paf.pipeline import second_pass
from keras_paf.pipeline.chain import Pipeline
from keras_paf.pipeline.parser import parser_function


def frozen_pipeline(
    network: keras.Model, description: Description, refined: bool, refiner: Model
) -> Pipeline:
    """A refiner of None is the bundled one."""
    parts = {NETWORK: frozen_network(network), PARSER: parser_function(description)}
    if not refined:
        return Pipeline(parts, description)
    model = open_refiner(refiner)
    its_description = describe_refiner(model)
    require_shared_joints(description.skeleton, its_description.skeleton)
    parts |= {REFINER: frozen_refiner(model), **second_pass.functions(its_description)}
    return Pipeline(parts, description, its_description)
