"""Make a model the package's default, by writing every file in keras_paf/assets.

    python training/bundle.py WEIGHTS.keras CALIBRATION_LABELS IMAGES   # new weights
    python training/bundle.py                                           # after a parser change

WEIGHTS.keras needs the layer names of `models.mobilenet_v2`. Calibrate on training photos only.
"""

import argparse
import hashlib
from pathlib import Path

import keras
import onnx

from keras_paf import labels, models
from keras_paf.core.files import atomic
from keras_paf.exporting.onnx_graphs import network_graph, parser_graph
from keras_paf.exporting.quantize import quantize
from keras_paf.inference import bundled
from keras_paf.models.loading import save_model

PACKAGE = Path(__file__).parent.parent / "keras_paf"
SOURCE_KEY = "source_sha256"


def source_fingerprint():
    """Of the code that the bundled graphs are traced from. A test checks the stored one."""
    shared = [PACKAGE / "core" / name for name in ("grid.py", "keypoints.py", "parser_config.py")]
    files = [*sorted((PACKAGE / "pipeline").rglob("*.py")), *shared]
    return hashlib.sha256("".join(path.read_text("utf-8") for path in files).encode()).hexdigest()


def save_graph(graph, path):
    with atomic(path) as scratch:
        onnx.save(graph, scratch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("weights", "labels", "images"):
        parser.add_argument(name, nargs="?")
    args = parser.parse_args()
    if args.weights and not args.images:
        parser.error("new weights need labels and photos to calibrate on")

    if args.weights:
        photos = [photo.path for photo in labels.load(args.labels, args.images).photos]
        source, model = keras.saving.load_model(args.weights), models.mobilenet_v2(weights=None)
        for layer in model.layers:
            if layer.weights:
                layer.set_weights(source.get_layer(layer.name).get_weights())
        network = network_graph(model)
        save_graph(quantize(network, models.describe(model), photos), bundled.NETWORKS["int8"])
        save_graph(network, bundled.NETWORKS["float32"])
        save_model(model, bundled.KERAS_MODEL)
    graph = parser_graph(models.describe(models.load_model()))
    graph.metadata_props.add(key=SOURCE_KEY, value=source_fingerprint())
    save_graph(graph, bundled.PARSER)


if __name__ == "__main__":
    main()
