"""An ONNX Conv node as arrays, and what it sees on the calibration photos."""

from collections.abc import Sequence

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import numpy_helper

from keras_paf.core.threads import CORES
from keras_paf.inference.onnx_engine import open_session

PATCHES_A_PHOTO = 256
WIDEST_PATCH = 1024  # A wider kernel's covariance costs too much, and its errors average out.


class Convolution:
    """A node's kernel (outputs, inputs, height, width) and bias, which `store` writes back."""

    def __init__(self, node: onnx.NodeProto, graph: onnx.GraphProto) -> None:
        self.node = node
        tensors = {tensor.name: tensor for tensor in graph.initializer}
        self._tensors = [tensors[name] for name in node.input[1:]]
        self.kernel, self.bias = (numpy_helper.to_array(tensor).copy() for tensor in self._tensors)
        self.depthwise = self.kernel.shape[1] == 1

    def store(self) -> None:
        for tensor, value in zip(self._tensors, (self.kernel, self.bias), strict=True):
            tensor.CopyFrom(numpy_helper.from_array(value.astype(np.float32), tensor.name))


class InputStatistics:
    """Each input channel's highest value, and the moments of the patches that a kernel covers."""

    def __init__(self, conv: Convolution) -> None:
        self._window = conv.kernel.shape[2:]
        self._groups = len(conv.kernel) if conv.depthwise else 1
        width = conv.kernel[0].size
        self._count, self._sum = 0, np.zeros((self._groups, width))
        self._products = np.zeros((self._groups, width, width)) if width <= WIDEST_PATCH else None
        self.highest = np.zeros(1)

    def add(self, values: np.ndarray, random: np.random.Generator) -> None:
        """Take in one photo's (channels, height, width)."""
        self.highest = np.maximum(self.highest, values.max(axis=(1, 2)))
        margins = [(0, 0), *((side // 2, (side - 1) // 2) for side in self._window)]
        windows = sliding_window_view(np.pad(values, margins), self._window, axis=(1, 2))
        rows, columns = (random.integers(side, size=PATCHES_A_PHOTO) for side in values.shape[1:])
        patches = windows[:, rows, columns].swapaxes(0, 1).reshape(len(rows), self._groups, -1)
        self._count += len(patches)
        self._sum += patches.sum(0)
        if self._products is not None:
            self._products += patches.transpose(1, 2, 0) @ patches.transpose(1, 0, 2)

    @property
    def mean(self) -> np.ndarray:
        """(groups, patch)"""
        return self._sum / self._count

    @property
    def covariance(self) -> np.ndarray | None:
        """(groups, patch, patch)"""
        if self._products is None:
            return None
        return self._products / self._count - self.mean[:, :, None] * self.mean[:, None]


def convolutions(model: onnx.ModelProto) -> list[Convolution]:
    return [Convolution(node, model.graph) for node in model.graph.node if node.op_type == "Conv"]


def give_own_biases(model: onnx.ModelProto) -> None:
    """The converter drops a bias of zeros, and shares equal ones."""
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv":
            kernel, *stored = (numpy_helper.to_array(tensors[name]) for name in node.input[1:])
            bias = stored[0] if stored else np.zeros(len(kernel), np.float32)
            node.input[2:] = [f"{node.output[0]}/bias"]
            model.graph.initializer.append(numpy_helper.from_array(bias, node.input[2]))
    used = {edge for node in model.graph.node for edge in node.input}
    for name in tensors.keys() - used:
        model.graph.initializer.remove(tensors[name])


def measure(
    model: onnx.ModelProto, convs: Sequence[Convolution], batches: Sequence[np.ndarray]
) -> list[InputStatistics]:
    edges = [conv.node.input[0] for conv in convs]
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=edge) for edge in sorted(set(edges)))
    session = open_session(probe.SerializeToString(), CORES)
    statistics, random = [InputStatistics(conv) for conv in convs], np.random.default_rng(0)
    for batch in batches:
        for seen, values in zip(statistics, session.run(edges, {"pixels": batch}), strict=False):
            seen.add(values[0], random)
    return statistics
