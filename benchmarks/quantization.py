"""What each step of `exporting.quantize` buys, against a plain call of `quantize_static`.

python -m benchmarks.quantization
"""

import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest import mock

import onnx
from onnxruntime import quantization

from benchmarks.common import coco, race, three_people
from keras_paf import Predictor
from keras_paf.core.parts import NETWORK, PARSER
from keras_paf.exporting.quantize import network as steps
from keras_paf.exporting.quantize import quantize, stem, weights
from keras_paf.inference import bundled
from keras_paf.inference.onnx_engine import OnnxEngine
from keras_paf.metrics.coco import coco_scores

VARIANTS = {
    "Every step": nullcontext(),
    "Without channel equalisation": mock.patch.object(weights, "equalise_channels"),
    "Without rounding by error feedback": mock.patch.object(weights, "round_kernels"),
    "Without the packed stem": mock.patch.object(stem, "can_pack", return_value=False),
    "Without a float last layer": mock.patch.object(steps, "float_nodes", return_value=[]),
}


def plain(network, description, photos):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "plain.onnx")
        quantization.quantize_static(
            network,
            path,
            steps.Photos(steps.calibration_batches(photos, description)),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return onnx.load(path)


def main():
    description, val = Predictor().description, coco()
    photos = [photo.path for photo in coco("train").photos]
    load = partial(onnx.load, bundled.NETWORKS["float32"])
    networks = {"float32": load(), "Plain `quantize_static`": plain(load(), description, photos)}
    for name, change in VARIANTS.items():
        with change:
            networks[name] = quantize(load(), description, photos)

    predictors = {name: Predictor() for name in networks}
    for name, network in networks.items():
        parts = {NETWORK: network.SerializeToString(), PARSER: bundled.PARSER}
        predictors[name].engine = OnnxEngine(parts)
    photo = three_people()
    times = race({name: partial(predictor, photo) for name, predictor in predictors.items()})
    for name, predictor in predictors.items():
        ap = coco_scores(val, predictor([photo.path for photo in val.photos]))["AP"]
        print(f"| {name} | {100 * ap:.1f} | {times[name]:.1f} |")


if __name__ == "__main__":
    main()
