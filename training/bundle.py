"""Write the files in keras_paf/assets, which are the package's default model and refiner.

    python training/bundle.py            # after a change to the pipeline, or to the settings below
    python training/bundle.py --network WEIGHTS.keras CALIBRATION_LABELS IMAGES
    python training/bundle.py --refiner REFINER.keras

WEIGHTS.keras needs the layer names of `models.mobilenet_v2`. Calibrate on training photos only.
"""

import argparse
import dataclasses
import hashlib
from pathlib import Path

import keras
import onnx

from keras_paf import labels, models
from keras_paf.core.atomic import atomic
from keras_paf.core.description import RefiningConfig
from keras_paf.core.parser_config import ParserConfig
from keras_paf.core.parts import NETWORK, PARSER, REFINER
from keras_paf.core.refiner_description import RefinerDescription
from keras_paf.exporting.onnx_graphs import network_graph, parser_graph
from keras_paf.exporting.onnx_pipeline import pipeline_graph
from keras_paf.exporting.onnx_refiner import refiner_parts, second_pass_graphs
from keras_paf.exporting.quantize import quantize
from keras_paf.inference import bundled
from keras_paf.models.layers import scaling_layer
from keras_paf.models.loading import open_refiner, save_model

PACKAGE = Path(__file__).parent.parent / "keras_paf"
SOURCE_KEY = "source_sha256"

# From benchmarks/tune_parser.py.
SETTINGS = {
    "size": 512,
    "max_people": None,
    "min_score": 0.25,
    "parser": ParserConfig(peak_floor=0.045, reach=3.0, taken_cost=0.75),
    "refining": RefiningConfig(
        by_default=True,
        min_score=0.2,
        candidate_score=0.1,
        parser=ParserConfig(
            peak_floor=0.045, near_score=0.5, peak_power=0.8, reach=0.75, joint_floor=0.4
        ),
    ),
}


def source_fingerprint():
    """Of the code that the bundled graphs are traced from. A test checks the stored one."""
    shared = [
        PACKAGE / "core" / name
        for name in ("grid.py", "keypoints.py", "parser_config.py", "refiner_description.py")
    ]
    files = [*sorted((PACKAGE / "pipeline").rglob("*.py")), *shared]
    return hashlib.sha256("".join(path.read_text("utf-8") for path in files).encode()).hexdigest()


def save_graph(graph, path):
    with atomic(path) as scratch:
        onnx.save(graph, scratch)


def bundle_network(weights, label_file, folder):
    source, model = keras.saving.load_model(weights), models.mobilenet_v2(weights=None)
    for layer in model.layers:
        if layer.weights:
            layer.set_weights(source.get_layer(layer.name).get_weights())
    photos, network = (
        [photo.path for photo in labels.load(label_file, folder).photos],
        network_graph(model),
    )
    save_graph(quantize(network, models.describe(model), photos), bundled.NETWORKS["int8"])
    save_graph(network, bundled.NETWORKS["float32"])
    save_model(model, bundled.KERAS_MODEL)


def bundle_pipeline():
    model = models.load_model()
    description = dataclasses.replace(models.describe(model), **SETTINGS)
    if description != models.describe(model):  # The file is large, so it is not rewritten idly.
        scaling_layer(model).description = description
        save_model(model, bundled.KERAS_MODEL)
    graph = parser_graph(description)
    graph.metadata_props.add(key=SOURCE_KEY, value=source_fingerprint())
    save_graph(graph, bundled.PARSER)
    for name, graph in second_pass_graphs(RefinerDescription(description.skeleton)).items():
        save_graph(graph, bundled.REFINER_PARTS[name])
    first_pass = {NETWORK: bundled.NETWORKS["int8"], PARSER: bundled.PARSER}
    for refined, files in ((False, first_pass), (True, first_pass | bundled.REFINER_PARTS)):
        parts = {name: onnx.load(file) for name, file in files.items()}
        save_graph(pipeline_graph(parts, description), bundled.PIPELINES[refined])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", nargs=3, metavar=("WEIGHTS", "LABELS", "IMAGES"))
    parser.add_argument("--refiner")
    args = parser.parse_args()
    if args.network:
        bundle_network(*args.network)
    if args.refiner:
        save_graph(
            refiner_parts(open_refiner(args.refiner))[REFINER], bundled.REFINER_PARTS[REFINER]
        )
    bundle_pipeline()


if __name__ == "__main__":
    main()
