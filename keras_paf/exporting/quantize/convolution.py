"""An ONNX Conv node as arrays."""

import numpy as np
import onnx
from onnx import numpy_helper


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
