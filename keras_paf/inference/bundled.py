"""The files of the default model and its refiner. `training/bundle.py` writes them."""

from pathlib import Path

from keras_paf.core.parts import SECOND_PASS

FOLDER = Path(__file__).parent.parent / "assets"
KERAS_MODEL = FOLDER / "mobilenet_v2_coco.keras"
NETWORKS = {"float32": FOLDER / "network.float32.onnx", "int8": FOLDER / "network.int8.onnx"}
PARSER = FOLDER / "parser.onnx"
# The refiner's weights are here alone, at 8 bits. Its other forms are derived in memory.
REFINER_PARTS = {part: FOLDER / f"{part}.onnx" for part in SECOND_PASS}
# What chains those in an ONNX export, by whether it has a second pass.
PIPELINES = {True: FOLDER / "pipeline.onnx", False: FOLDER / "pipeline.fast.onnx"}
