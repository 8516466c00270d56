"""From a float ONNX network to an 8-bit one that is about twice as fast on a CPU."""

from keras_paf.exporting.quantize.network import quantize

__all__ = ["quantize"]
