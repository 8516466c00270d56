"""From photos to people. The default path runs on ONNX Runtime and imports no TensorFlow."""

from keras_paf.inference.predictor import Predictor, predict

__all__ = ["Predictor", "predict"]
