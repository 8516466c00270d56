"""The files of the default model. `training/bundle.py` writes them all from one model."""

from pathlib import Path

FOLDER = Path(__file__).parent.parent / "assets"
KERAS_MODEL = FOLDER / "mobilenet_v2_coco.keras"
NETWORKS = {"float32": FOLDER / "network.float32.onnx", "int8": FOLDER / "network.int8.onnx"}
PARSER = FOLDER / "parser.onnx"
