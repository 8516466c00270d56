"""Changes to the float weights after which rounding to integers costs little."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import onnx

from keras_paf.exporting.quantize.convolution import (
    Convolution,
    InputStatistics,
    convolutions,
    measure,
)

MOST_GAIN = 32  # A channel that is silent on the calibration photos may not be on others.
DAMPING = 0.003

# Without VNNI, x86 sums two 8-bit products in 16 bits, and 255 * 127 * 2 overflows. With
# kernels of 7 bits it can't. Depthwise kernels take another path, which does not overflow.
DENSE_LEVELS, DEPTHWISE_LEVELS = 64, 127


def equalise_channels(model: onnx.ModelProto, batches: Sequence[np.ndarray]) -> None:
    """Stretch each channel between two convolutions to fill the range that they all share.

    In a MobileNet their ranges differ a hundredfold. ReLU6 then clips each at its own top.
    """
    readers = defaultdict(list)
    for node in model.graph.node:
        for edge in node.input:
            readers[edge].append(node)

    def only_reader(edge: str | None, *kinds: str) -> str | None:
        nodes = readers[edge]
        return nodes[0].output[0] if len(nodes) == 1 and nodes[0].op_type in kinds else None

    convs = {conv.node.output[0]: conv for conv in convolutions(model)}
    chains = [
        (before, convs[following])
        for edge, before in convs.items()
        if (following := only_reader(only_reader(edge, "Relu", "Clip"), "Conv")) in convs
    ]
    statistics = measure(model, [after for _, after in chains], batches)
    for (before, after), between in zip(chains, statistics, strict=True):
        top = max(between.highest.max(), 1e-6)
        gain = top / np.maximum(between.highest, top / MOST_GAIN)
        before.kernel *= gain.reshape(-1, 1, 1, 1)
        before.bias *= gain
        after.kernel /= gain.reshape((-1, 1, 1, 1) if after.depthwise else (1, -1, 1, 1))
        before.store()
        after.store()


def round_kernels(model: onnx.ModelProto, batches: Sequence[np.ndarray]) -> None:
    convs = convolutions(model)
    for conv, statistics in zip(convs, measure(model, convs, batches), strict=True):
        _round_kernel(conv, statistics)
        conv.store()


def _round_kernel(conv: Convolution, seen: InputStatistics) -> None:
    """Round one input's weights at a time, and let the later ones make up for the error.

    That is the method of GPTQ (Frantar et al., 2023). The bias absorbs what is left on average.
    """
    levels = DEPTHWISE_LEVELS if conv.depthwise else DENSE_LEVELS
    groups, width = seen.mean.shape
    exact = conv.kernel.reshape(groups, -1, width).astype(float)
    largest = np.abs(exact) == np.abs(exact).max(axis=2, keepdims=True)
    step = np.maximum(np.abs(exact).max(axis=2), 1e-12) / levels
    weights, shares = exact.copy(), _error_shares(seen.covariance)
    for at in range(width):
        # The largest weight stays put, so that the quantiser derives the same step from it.
        wanted = np.where(largest[..., at], exact[..., at], weights[..., at])
        rounded = np.round(wanted / step).clip(-levels, levels) * step
        if shares is not None:
            weights[..., at:] -= (weights[..., at] - rounded)[..., None] * shares[:, None, at, at:]
        weights[..., at] = rounded
    conv.kernel = weights.reshape(conv.kernel.shape)
    conv.bias -= ((weights - exact) * seen.mean[:, None]).sum(2).ravel()


def _error_shares(covariance: np.ndarray | None) -> np.ndarray | None:
    """(groups, patch, patch): how much of each weight's error each later weight takes on."""
    if covariance is None:
        return None
    power = np.einsum("gii->gi", covariance).clip(0).mean(1)[:, None, None]
    damped = covariance + (DAMPING * power + 1e-4) * np.eye(covariance.shape[1])
    factor = np.linalg.cholesky(np.linalg.inv(damped)).swapaxes(1, 2)
    return factor / np.einsum("gii->gi", factor)[..., None]
